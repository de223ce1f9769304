"""Simulated oxygen sensors that read every 15 minutes."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

INTERVAL = pd.Timedelta(minutes=15)
READINGS_PER_DAY = 96
DROPOUT_RATE = 1e-4  # single readings of zero, which quality control must flag


def get_midnight(days_ago: int) -> pd.Timestamp:
    return pd.Timestamp(datetime.now(UTC).date()) - pd.Timedelta(days=days_ago)


def simulate_oxygen(seed: int, times: pd.DatetimeIndex) -> np.ndarray:
    """Return mg/L at `times`. A longer `times` with the same start begins with the same values.

    The sum of a seasonal cycle, a daily cycle that is larger in summer, an AR(1) anomaly and noise.
    """
    level, seasonal_amplitude, daily_amplitude = np.random.default_rng(seed).uniform(
        (6, 1, 0.3), (10, 2.5, 2)
    )
    draws = np.random.default_rng([seed, 1]).normal(size=(len(times), 2))
    winter = np.cos(2 * np.pi * (times.dayofyear.to_numpy() - 15) / 365.25)
    afternoon = np.cos(2 * np.pi * (times.hour + times.minute / 60 - 15).to_numpy() / 24)
    anomaly = lfilter([0.04], [1, -0.998], draws[:, 0])
    values = level + seasonal_amplitude * winter + daily_amplitude * (1 - 0.5 * winter) * afternoon + anomaly
    is_dropout = np.random.default_rng([seed, 2]).random(len(times)) < DROPOUT_RATE
    return np.where(is_dropout, 0, values + 0.02 * draws[:, 1]).clip(0).round(2)


def write_readings(path: Path, seeds: dict[str, int], times: pd.DatetimeIndex) -> None:
    """Write one file with the readings of each station in `seeds`."""
    timestamps = times.strftime("%Y-%m-%dT%H:%M").tolist()
    with path.open("w") as file:
        file.write("station,date,DO (mg/L)\n")
        for code, seed in seeds.items():
            values = simulate_oxygen(seed, times).tolist()
            file.writelines(
                f"{code},{time},{value}\n" for time, value in zip(timestamps, values, strict=True)
            )


def build_delivery(code: str, times: pd.DatetimeIndex, values: np.ndarray) -> list[dict[str, object]]:
    """Return the body of a POST to `measurements/`."""
    return [
        {"station": code, "date": time.isoformat(), "parameter": "DO", "value": value, "unit": "mg/L"}
        for time, value in zip(times, values.tolist(), strict=True)
    ]
