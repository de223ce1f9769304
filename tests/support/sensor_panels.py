"""Simulated daily and hourly sensor networks for the engine's tests."""

from dataclasses import replace

import numpy as np
import pytest

from forecasting.engine.decay import compute_decayed_sum
from forecasting.engine.inputs import InputSeries
from forecasting.engine.models.auto import Auto
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Frequency

DAILY, HOURLY = Frequency.DAILY, Frequency.HOURLY
BOTH_FREQUENCIES = pytest.mark.parametrize("frequency", [DAILY, HOURLY])
DAY_COUNTS = {DAILY: 1500, HOURLY: 240}
START_DAY = 18_000
AIR_RESPONSE = -0.2  # mg/L per °C, at equilibrium
AIR_HALF_LIFE_DAYS = 2
ISSUE_DAY_COUNT = 16


def make_red_noise(seed, shape, half_life):
    values = compute_decayed_sum(np.random.default_rng(seed).normal(size=shape[::-1]), half_life).T
    return values / values.std()


def make_sensor_panel(frequency, day_count=None, tide_amplitude=0.0):
    """Two stations with a yearly and a daily cycle, a persistent anomaly and gaps; by day, of minima."""
    generator, steps_per_day = np.random.default_rng(7), frequency.steps_per_day
    shape = ((day_count or DAY_COUNTS[frequency]) * steps_per_day, 2)
    days = np.arange(shape[0])[:, None] / steps_per_day
    target = 9 + 2 * np.cos(2 * np.pi * days / 365.25) + 0.5 * make_red_noise(0, shape, 3 * steps_per_day)
    tide_days = 14.7653 if frequency is DAILY else 12.4206 / 24
    target += np.sin(2 * np.pi * days) + tide_amplitude * np.sin(2 * np.pi * days / tide_days)
    values = {"DO": target, "T": 30 - 2 * target + generator.normal(size=shape)}
    statistics = {name: target + 1 + generator.normal(size=shape) for name in ("mean", "last_hour")}
    target[:-1][generator.random(shape)[:-1] < 0.03] = np.nan
    panel = Panel(frequency, START_DAY * steps_per_day, ("S0", "S1"), "DO", values, (0, 30))
    return replace(panel, statistic="minimum", statistics=statistics) if frequency is DAILY else panel


def replace_target(panel, values):
    return replace(panel, values={panel.target: values}, statistics={})


def make_input_series(values, observed_count=None, issue_rows=None, lead_count=ISSUE_DAY_COUNT):
    """From daily `values`, with an exact forecast issued on each of `issue_rows` (default: every day)."""
    issue_rows = np.arange(len(values) - lead_count) if issue_rows is None else np.array(issue_rows, int)
    issued, valid = np.broadcast_arrays(
        issue_rows[:, None], issue_rows[:, None] + np.arange(1, lead_count + 1)
    )
    observed = START_DAY + np.arange(len(values))[:observed_count], values[:observed_count]
    return InputSeries.from_rows(
        observed, (START_DAY + issued.ravel(), START_DAY + valid.ravel(), values[valid.ravel()])
    )


def make_air_temperature(frequency):
    """Days by stations, running on past the panel's end."""
    return 20 + 4 * make_red_noise(1, (DAY_COUNTS[frequency] + 2 * ISSUE_DAY_COUNT, 2), 2)


def make_weather_panel(frequency, response=AIR_RESPONSE, **series_options):
    """A panel whose target follows air temperature with a lag; the options are `make_input_series`'s."""
    panel, air = make_sensor_panel(frequency), make_air_temperature(frequency)
    half_life = AIR_HALF_LIFE_DAYS * frequency.steps_per_day
    by_step = (air - 20).repeat(frequency.steps_per_day, 0)[: len(panel.y)]
    filtered = (1 - 2 ** (-1 / half_life)) * compute_decayed_sum(by_step.T, half_life).T
    inputs = {
        station: make_input_series(air[:, column], **series_options)
        for column, station in enumerate(panel.stations)
    }
    return replace(replace_target(panel, panel.y + response * filtered), inputs={"AirT": inputs})


def forecast_last_third(panel):
    """Fit on the first two thirds; return the observed values and the forecasts of the remainder."""
    horizon, until = panel.frequency.default_horizon, panel.start + 2 * len(panel.y) // 3
    origins = np.arange(until, panel.end - horizon, 5).repeat(2)
    columns = np.arange(len(origins)) % 2
    prediction = Auto().fit(panel.truncate_after(until), horizon).predict(panel, columns, origins)
    assert prediction.complete.all()
    return panel.get_following_values(columns, origins, horizon), prediction


def compute_unseen_rmse(panel):
    observed, prediction = forecast_last_third(panel)
    return np.sqrt(np.nanmean((observed - prediction.mean) ** 2))
