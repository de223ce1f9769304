"""Oxygen solubility and percent saturation."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from measurements.aggregation import DAY, Days

INPUT_PARAMETERS = ("DO", "T", "Sal", "EC")  # the series that saturation is computed from
_EMPTY_SERIES = np.empty(0, DAY)


def compute_saturation(
    temperature: ArrayLike, salinity: ArrayLike = 0, elevation: float = 0
) -> NDArray[np.float64]:
    """Oxygen in water at equilibrium with the air, in mg/L (Benson and Krause 1984).

    Temperature is in °C, salinity in g/kg and elevation in metres, under the standard atmosphere.
    """
    celsius = np.asarray(temperature, dtype=float)
    inverse = 1 / (celsius + 273.15)
    freshwater_term = np.polyval([-8.621949e11, 1.243800e10, -6.642308e7, 1.575701e5, -139.34411], inverse)
    salinity_term = np.asarray(salinity) * np.polyval([2140.7, -10.754, 0.017674], inverse)
    vapour = np.exp(np.polyval([-216961, -3840.70, 11.8571], inverse))
    theta = np.polyval([6.436e-8, -1.426e-5, 0.000975], celsius)
    pressure = (1 - 2.25577e-5 * elevation) ** 5.25588
    return (
        np.exp(freshwater_term - salinity_term)
        * (pressure - vapour)
        * (1 - theta * pressure)
        / ((1 - vapour) * (1 - theta))
    )


def estimate_salinity(days: NDArray[np.integer], series_by_code: Mapping[str, Days]) -> NDArray[np.float64]:
    """The day's salinity, or that of its conductivity, or else the station's median, or else 0."""
    measured, conductivity = series_by_code.get("Sal", _EMPTY_SERIES), series_by_code.get("EC", _EMPTY_SERIES)
    # The US Geological Survey's conversion, for µS/cm at 25 °C.
    converted = np.polyval([2.02e-9, 5.572e-4, 0], conductivity["mean"])
    sampled_days, first_indices = np.unique(np.r_[measured["day"], conductivity["day"]], return_index=True)
    if not len(sampled_days):
        return np.zeros(len(days))
    values = np.r_[measured["mean"], converted][first_indices]
    indices = sampled_days.searchsorted(days).clip(max=len(sampled_days) - 1)
    same_day = sampled_days[indices] == days
    return values[indices] if same_day.all() else np.where(same_day, values[indices], np.median(values))


def compute_daily_saturation(
    series_by_code: Mapping[str, Days], elevation: float
) -> tuple[Days, NDArray[np.float64]]:
    """The days of oxygen that also have a temperature, and the concentration at saturation on each."""
    oxygen, temperature = series_by_code.get("DO", _EMPTY_SERIES), series_by_code.get("T", _EMPTY_SERIES)
    days, oxygen_indices, temperature_indices = np.intersect1d(
        oxygen["day"], temperature["day"], True, return_indices=True
    )
    return oxygen[oxygen_indices], compute_saturation(
        temperature["mean"][temperature_indices], estimate_salinity(days, series_by_code), elevation
    )


def compute_percent_saturation(series_by_code: Mapping[str, Days], elevation: float) -> Days:
    days, saturation = compute_daily_saturation(series_by_code, elevation)
    for field in ("mean", "low", "high", "slack"):
        days[field] *= 100 / saturation
    return days
