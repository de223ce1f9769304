"""What `auto` reads beside its series: the issues and observations of inputs, and the river order."""

from collections import defaultdict
from dataclasses import replace
from datetime import date

import numpy as np

from forecasting.engine.inputs import DEFAULT_INPUT_CODES, InputSeries
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Frequency
from forecasting.planning import ForecastTask, build_model
from measurements.aggregation import DAY
from measurements.input_forecasts.records import RECORD
from measurements.input_forecasts.selectors import get_input_forecast_revisions, load_input_forecasts
from measurements.models import Layer, Series
from measurements.series import load_network_series
from measurements.station_inputs import get_upstream_neighbours


def _reads_future_inputs(task: ForecastTask) -> bool:
    return task.frequency in (Frequency.DAILY, Frequency.HOURLY) and build_model(task).uses_future_inputs


def add_future_inputs(panel: Panel, task: ForecastTask, as_of: date | None) -> Panel:
    """Return `panel` with the inputs known on `as_of`. A bottom series takes those of the surface."""
    if task.pool:
        panel = replace(panel, upstream=get_upstream_neighbours(panel.stations))
    if not _reads_future_inputs(task):
        return panel
    issues = load_input_forecasts(panel.stations, as_of)
    codes = sorted({*DEFAULT_INPUT_CODES, *issues} - {task.parameter})
    observations = load_network_series(codes, panel.stations, Layer.SURFACE, as_of)
    inputs: dict[str, dict[str, InputSeries]] = {}
    last_days: list[int] = []
    for code in codes:
        station_days = {station: record.days for station, record in observations.get(code, {}).items()}
        station_issues = issues.get(code, {})
        for station in sorted({*station_days, *station_issues}):
            days = station_days.get(station, np.empty(0, DAY))
            records = station_issues.get(station, np.empty(0, RECORD))
            inputs.setdefault(code, {})[station] = InputSeries.from_rows(
                observed=(days["day"], days["mean"]),
                forecasts=(records["issued"], records["day"], records["value"]),
            )
            last_days += [*days["day"][-1:].tolist(), *records["issued"][-1:].tolist()]
    # The newest stored day stands for today, so that a forecast depends on its data and not on the clock.
    return replace(panel, inputs=inputs, today=max(last_days, default=None))


def get_future_input_states(task: ForecastTask) -> dict[str, list[tuple[str, str, int]]]:
    """Return by station code a value that changes whenever its inputs from `add_future_inputs` may."""
    states = defaultdict(list)
    if _reads_future_inputs(task):
        for (station, code), revision in sorted(get_input_forecast_revisions(task.stations).items()):
            states[station].append((code, "issues", revision))
        codes = {*DEFAULT_INPUT_CODES, *(item[0] for state in states.values() for item in state)}
        series = Series.objects.filter(
            station__code__in=task.stations, parameter__code__in=codes, layer=Layer.SURFACE
        )
        for station, code, revision in sorted(
            series.values_list("station__code", "parameter__code", "revision")
        ):
            if code in DEFAULT_INPUT_CODES or any(item[0] == code for item in states[station]):
                states[station].append((code, "observations", revision))
    return {
        station: items
        for station, state in states.items()
        if (items := [item for item in state if item[0] != task.parameter])
    }
