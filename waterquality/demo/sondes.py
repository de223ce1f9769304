"""Two simulated sondes in the Akarçay basin, and the air temperature that drives them.

Every value depends on its time alone, so a record that is extended later equals one made at once.
No number here was measured.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.signal import lfilter

from forecasting.engine.periods import Floats, Frequency, Ints
from measurements.completeness import DAY_HOURS
from waterquality.demo.simulation import SEED

HISTORY_DAYS = 500
MEAN_AIR_TEMPERATURE, SEASONAL_AMPLITUDE, WARMEST_DAY = 11.5, 11.0, 203  # °C, °C, day of the year
WEATHER_SPREAD, WEATHER_AUTOCORRELATION = 3.0, 0.78  # of the daily anomaly: °C, and at lag 1
WATER_RESPONSE_RATE = 0.35  # the share of its difference from the air that the water loses in a day
OXYGEN_PER_DEGREE_ANOMALY = -0.16  # mg/L: a warm spell raises the oxygen demand
DAWN_HOUR = 5
FAULT_CYCLE_DAYS = 120  # each fault recurs at this interval
ZERO_DAY, SPIKE_DAY, STUCK_DAY = 17, 58, 96  # within that cycle


@dataclass(frozen=True)
class Sonde:
    code: str
    name: str
    water_body: str
    water_body_type: str
    latitude: float
    longitude: float
    elevation: float
    mean_oxygen: float  # mg/L, at MEAN_AIR_TEMPERATURE
    oxygen_per_degree: float  # mg/L for each °C of the season
    daily_amplitude: float  # mg/L
    has_faults: bool


SONDES = (
    # Weeds below the discharges: a healthy mean, and a sag at every dawn.
    Sonde("AK3S", "Şeker Fabrikası Sondası", "Akarçay", "river", 38.705, 30.850, 990, 5.5, -0.02, 2.9, True),
    Sonde("EB2S", "Eber Gölü Sondası", "Eber Gölü", "lake", 38.585, 31.110, 967, 9.2, -0.17, 0.8, False),
)


def simulate_air_temperature(days: ArrayLike) -> Floats:
    """Return the daily mean in °C on each of `days` (since 1970), past or future."""
    days = np.asarray(days)
    return _compute_normal_temperature(days) + _draw_weather(int(days.max()) + 1)[days]


def simulate_readings(sonde: Sonde, hours: Ints) -> pd.DataFrame:
    """Return the columns DO and T at `hours` (since 1970 on the station's clock), which are the index."""
    day_count, stream = int(hours.max()) // DAY_HOURS + 2, SONDES.index(sonde) + 1

    def interpolate_days(daily_values: Floats) -> Floats:
        return np.interp(hours / DAY_HOURS - 0.5, np.arange(day_count), daily_values)

    season = _compute_normal_temperature(hours / DAY_HOURS)
    anomaly = interpolate_days(
        lfilter([WATER_RESPONSE_RATE], [1, WATER_RESPONSE_RATE - 1], _draw_weather(day_count))
    )
    cycle = -np.cos(2 * np.pi * (hours - DAWN_HOUR) / DAY_HOURS)
    sunshine = 1 + 0.1 * interpolate_days(_draw_noise((stream, 0), day_count, 0.5))
    noise = _draw_noise((stream, 1), day_count * DAY_HOURS, 0.8)[hours]
    oxygen = (
        sonde.mean_oxygen
        + sonde.oxygen_per_degree * (season - MEAN_AIR_TEMPERATURE)
        + OXYGEN_PER_DEGREE_ANOMALY * anomaly
        + 0.15 * interpolate_days(_draw_noise((stream, 2), day_count, 0.9))
        + sonde.daily_amplitude * sunshine * cycle
        + 0.07 * noise
    )
    if sonde.has_faults:
        cycle_day, hour_of_day = hours // DAY_HOURS % FAULT_CYCLE_DAYS, hours % DAY_HOURS
        oxygen[(cycle_day == ZERO_DAY) & (hour_of_day == 14)] = 0
        oxygen[(cycle_day == SPIKE_DAY) & (hour_of_day == 2)] = 19.4
        oxygen[cycle_day == STUCK_DAY] = sonde.mean_oxygen
    temperature = 5 + 0.7 * (season + anomaly) + 0.9 * cycle + 0.05 * noise
    return pd.DataFrame({"DO": oxygen, "T": temperature}, hours).clip(lower=0).round(2)


def _compute_normal_temperature(days: ArrayLike) -> Floats:
    phase = 2 * np.pi * (np.asarray(days) - WARMEST_DAY) / Frequency.DAILY.per_year
    return MEAN_AIR_TEMPERATURE + SEASONAL_AMPLITUDE * np.cos(phase)


def _draw_weather(day_count: int) -> Floats:
    return WEATHER_SPREAD * _draw_noise((0, 0), day_count, WEATHER_AUTOCORRELATION)


def _draw_noise(stream: tuple[int, int], count: int, autocorrelation: float) -> Floats:
    """Return AR(1) noise of unit variance. A greater `count` only appends to the same `stream`."""
    innovations = np.random.default_rng([SEED, *stream]).normal(size=count)
    return lfilter([np.sqrt(1 - autocorrelation**2)], [1, -autocorrelation], innovations)
