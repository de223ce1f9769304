"""The accuracy benchmark's tasks on continuous sensors: daily minima, hours, and means given weather."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy_cases import Task, read_daily_means
from forecasting.engine.inputs import InputSeries
from forecasting.engine.panel import LAST_HOUR, MAXIMUM, MEAN, WATER_TEMPERATURE, Panel, Records
from forecasting.engine.periods import HOURS_PER_DAY, Frequency

TARGET, BOUNDS = "DO", (0.0, 30.0)
WATER_TEMPERATURE_RANGE = (-2, 40)
MIN_HOURS_PER_DAY = 20  # for a daily statistic
MIN_HISTORY_DAYS = 365
SENSOR_TASKS = ("minimum", "hourly", "weather")


def read_sensor_tasks(directory: Path) -> list[Task]:
    """Return the tasks of SENSOR_TASKS for which origins.json lists days."""
    path = directory / "origins.json"
    origins = json.loads(path.read_text()) if path.exists() else {}
    panels = {}
    if origins.keys() & {"minimum", "hourly"}:
        panels |= _read_sonde_panels(directory / "readings.csv.gz")
    if "weather" in origins:
        panels["weather"] = _read_weather_panel(directory)
    return [
        Task.from_origins(
            name,
            directory.name,
            panel,
            panel.frequency.get_last_period(origins[name]).tolist(),
            MIN_HISTORY_DAYS * panel.frequency.steps_per_day,
        )
        for name, panel in panels.items()
        if name in origins
    ]


def _read_sonde_panels(path: Path) -> dict[str, Panel]:
    """Read `station,time,DO_reviewed` and an optional `T`, with times on standard time."""
    readings = pd.read_csv(path, dtype={"station": str}, parse_dates=["time"])
    keys = [readings.time.dt.floor("h"), readings.station]
    by_hour = readings.DO_reviewed.groupby(keys)
    hourly = {TARGET: by_hour.mean().unstack()}
    daily = {TARGET: _aggregate_days(by_hour.min().unstack(), "min")}
    if WATER_TEMPERATURE in readings:
        temperature = readings[WATER_TEMPERATURE]
        temperature = temperature.where(temperature.between(*WATER_TEMPERATURE_RANGE))
        hourly[WATER_TEMPERATURE] = temperature.groupby(keys).mean().unstack()
        daily[WATER_TEMPERATURE] = _aggregate_days(hourly[WATER_TEMPERATURE], "mean")
    means = hourly[TARGET]
    statistics = {
        MEAN: _aggregate_days(means, "mean"),
        MAXIMUM: _aggregate_days(by_hour.max().unstack(), "max"),
        LAST_HOUR: means[pd.DatetimeIndex(means.index).hour == HOURS_PER_DAY - 1],
    }
    minima = Panel.from_daily(_convert_tables(daily, "D"), TARGET, Frequency.DAILY, BOUNDS)
    return {
        "minimum": minima.with_statistics("minimum", _convert_tables(statistics, "D")),
        "hourly": Panel.from_hourly(_convert_tables(hourly, "h"), TARGET, BOUNDS),
    }


def _aggregate_days(hours: pd.DataFrame, operation: str) -> pd.DataFrame:
    by_day = hours.resample("D")
    return by_day.agg(operation).where(by_day.count() >= MIN_HOURS_PER_DAY)


def _convert_tables(tables: dict[str, pd.DataFrame], unit: str) -> dict[str, Records]:
    """Convert tables of times by stations to records whose periods are NumPy's time `unit`."""
    return {
        name: {
            str(station): (values.dropna().index.to_numpy().astype(f"datetime64[{unit}]"), values.dropna())
            for station, values in table.items()
        }
        for name, table in tables.items()
    }


def _read_weather_panel(directory: Path) -> Panel:
    """Read the long form, and `station,issued,date,parameter,value` from input-forecasts.csv.gz."""
    forecasts = pd.read_csv(directory / "input-forecasts.csv.gz", dtype={"station": str})
    water_codes = {TARGET, WATER_TEMPERATURE}
    daily = read_daily_means(directory / "measurements.csv.gz", water_codes | set(forecasts.parameter))
    inputs: dict[str, dict[str, InputSeries]] = {}
    for (code, station), rows in forecasts.groupby(["parameter", "station"]):
        issue_days, valid_days = (
            np.array(rows[name].tolist(), "datetime64[D]") for name in ("issued", "date")
        )
        observed = daily.get(str(code), {}).get(str(station), ((), ()))
        series = InputSeries.from_rows(observed, (issue_days, valid_days, rows.value))
        inputs.setdefault(str(code), {})[str(station)] = series
    water = {code: records for code, records in daily.items() if code in water_codes}
    return replace(Panel.from_daily(water, TARGET, Frequency.DAILY, BOUNDS), inputs=inputs)
