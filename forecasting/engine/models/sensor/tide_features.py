"""Tidal features of an hourly series, by complex demodulation."""

import math

import numpy as np
from numpy.typing import NDArray

from forecasting.engine.models.sensor.daily_cycle import FilteredHours, build_phases, compute_hourly_sums
from forecasting.engine.models.sensor.filters import (
    Floats,
    Ints,
    compute_complete_ewma,
    compute_decayed_sum_at,
    fill_gaps,
    shift_series,
)
from forecasting.engine.periods import HOURS_PER_DAY as DAY

M2_HOURS = 12.4206012  # the principal lunar tide
# Period in hours and half-lives in days of each demodulated constituent. MK3 and O1 are also the sum and
# difference frequencies of M2 and the daily cycle.
CONSTITUENTS = {
    "M2": (M2_HOURS, (1, 4, 30)),
    "M4": (M2_HOURS / 2, (10,)),
    "O1": (25.8193, (10,)),
    "MK3": (8.1771, (10,)),
    "N2": (12.6583, (30,)),
}
# Harmonic of M2 and half-life in days of the tide's amplitudes by hour of the day.
HOURLY_TIDES = ((1, 25), (1, 250), (2, 120))
TIDE_PRIOR_HOURS, TIDE_PRIOR_DAYS = 12, 15  # shrink the amplitudes of a short record to 0
MAX_STANDARDIZED_DEPARTURE = 6.0  # no single hour moves a tidal amplitude by more


def _build_rotation(hours: Ints, period: float) -> NDArray[np.complex64]:
    """exp(2 pi i hours / period), which advances a wave of `period` hours by `hours`."""
    angular_frequency = 2j * math.pi / period
    return np.exp(angular_frequency * hours).astype(np.complex64)


def build_tide_features(
    series: FilteredHours, origins: Ints, leads: Ints, scale: Floats
) -> dict[str, Floats]:
    """Demodulate what the daily cycle leaves, at tidal frequencies, and extrapolate each wave.

    Features are (origins,) or (leads, origins), in units of `scale` (origins,). Away from tides they are
    noise, and get coefficients near 0.
    """
    features: dict[str, Floats] = {}
    is_observed = np.isfinite(series.values)
    limit = MAX_STANDARDIZED_DEPARTURE
    residuals = (series.departures - shift_series(series.week_profile, DAY)) / series.volatility
    residuals = np.clip(fill_gaps(residuals), -limit, limit)
    volatility = series.volatility[origins] / scale
    counts = {
        days: compute_decayed_sum_at(is_observed, days * DAY, origins) + TIDE_PRIOR_HOURS
        for days in {days for _, half_lives in CONSTITUENTS.values() for days in half_lives}
    }
    for name, (period, half_lives) in CONSTITUENTS.items():
        phases = build_phases(len(residuals), -period)
        demodulated = residuals * phases
        rotation = _build_rotation(leads[:, None], period)
        for days in half_lives:
            amplitude = compute_decayed_sum_at(demodulated, days * DAY, origins)
            weight = 2 * volatility / counts[days]
            wave = (amplitude * phases[origins].conj() * weight).astype(np.complex64)
            features[f"tide/{name}_{days}d"] = (wave * rotation).real
            features[f"tide/{name}_{days}d/origin"] = wave.real

    # The tide's effect depends on the hour of the day, so each hour has its own complex amplitude.
    residuals = series.values - shift_series(series.season_profile, DAY)
    level = compute_complete_ewma(series.adjusted, 2 * DAY, np.arange(len(residuals)))
    residuals = (residuals - level) / series.regime
    residuals = np.clip(fill_gaps(residuals), -limit, limit)
    unit = (series.regime[origins] / scale).astype(np.float32)
    delays = -(-leads[:, None] // DAY) * DAY  # to each lead from the same hour of the last day
    last_day = origins + np.arange(1 - DAY, 1)[:, None]
    for harmonic, days in HOURLY_TIDES:
        period = M2_HOURS / harmonic
        phases = build_phases(len(residuals), -period)
        waves = 2 * compute_hourly_sums(residuals * phases, days, last_day) * phases[last_day].conj()
        day_counts = compute_hourly_sums(is_observed, days, last_day) + TIDE_PRIOR_DAYS
        window = (waves / day_counts).astype(np.complex64)
        mean = window.real.mean(axis=0)
        future = window[(leads - 1) % DAY] * _build_rotation(delays, period)
        features[f"tide/by_hour_{harmonic}_{days}d"] = (future.real - mean) * unit
        features[f"tide/by_hour_{harmonic}_{days}d/origin"] = (window[-1].real - mean) * unit
    lunar_day = 2 * M2_HOURS
    lunar_delays: Floats = np.ceil(leads / lunar_day) * lunar_day
    lunar_offsets: Ints = np.round(leads - lunar_delays).astype(int)
    same_phase = series.adjusted[np.maximum(origins + lunar_offsets[:, None], 0)]
    features["tide/last_lunar_day"] = (same_phase - series.level[origins]) / scale
    return features
