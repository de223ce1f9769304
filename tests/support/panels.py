"""Simulated monitoring networks for the engine's tests."""

import numpy as np
from scipy.signal import lfilter

from forecasting.engine.panel import Panel
from forecasting.engine.periods import Frequency

START = 420  # January 2005 in months, and as good a day or quarter as any


def make_river_series(periods, stations=1, per_year=12, persistence=0.8, noise=0.3, seed=0):
    """Periods by stations: a seasonal cycle, an anomaly with a spread of 1 that lingers, and noise."""
    random = np.random.default_rng(seed)
    innovations, errors = random.normal(size=(2, periods, stations))
    anomaly = lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], innovations, axis=0)
    return 9 + 2 * np.cos(2 * np.pi * np.arange(periods) / per_year)[:, None] + anomaly + noise * errors


def with_gaps(values, share=0.1, seed=0):
    return np.where(np.random.default_rng(seed).random(values.shape) < share, np.nan, values)


def make_panel(y, frequency=Frequency.MONTHLY, target="DO", bounds=(0, 30), **inputs):
    y = np.asarray(y, dtype=float).reshape(len(y), -1)
    stations = tuple(f"S{column}" for column in range(y.shape[1]))
    return Panel(frequency, START, stations, target, {target: y, **inputs}, bounds)


def make_days(rows, step):
    return (12_800 + step * np.arange(rows)).astype(int)  # from the middle of January 2005


def make_sampled_panel(values, frequency, step):
    """The panel of `values[parameter]`, rows by stations, measured every `step` days."""
    daily = {
        code: {
            f"S{column}": (make_days(len(y), step)[np.isfinite(y)], y[np.isfinite(y)])
            for column, y in enumerate(table.T)
        }
        for code, table in values.items()
    }
    return Panel.from_daily(daily, "DO", frequency, (0, 30))


def fit_and_forecast(model, panel, horizon=None):
    """From the panel's last period, for every station."""
    columns = np.arange(len(panel.stations))
    fitted = model.fit(panel, horizon or panel.frequency.default_horizon)
    return fitted.predict(panel, columns, np.full_like(columns, panel.end))
