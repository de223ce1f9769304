"""The data that a forecast task reads, as the engine's panel. All of it must also enter `revisions`."""

import math
from datetime import date
from typing import NamedTuple

from forecasting.engine.panel import Panel
from forecasting.engine.periods import Frequency
from forecasting.input_forecasts import add_future_inputs
from forecasting.models import HOURLY, MEAN, STATISTICS
from forecasting.planning import ForecastRequest, ForecastTask, build_model, plan_tasks
from forecasting.selectors import build_panel, get_bounds, to_engine_records
from measurements import series
from measurements.hourly import load_hourly_series
from measurements.models import Parameter
from measurements.station_inputs import load_model_series
from measurements.timestamps import to_hour_start
from stations.models import Station

HOURLY_INPUT_CODES = ("T",)  # the only input that the hourly model reads by hour


class TaskData(NamedTuple):
    panel: Panel
    last_days: dict[str, date]  # of the target, by station code


def load_task_panel(task: ForecastTask, parameter: Parameter, as_of: date | None) -> TaskData | None:
    """Return the record of the task's pool up to `as_of`, or None if it has no value of `parameter`."""
    data = (_load_hourly_panel if task.frequency == HOURLY else _load_daily_panel)(task, parameter, as_of)
    return data and data._replace(panel=add_future_inputs(data.panel, task, as_of))


def plan_mean_tasks(task: ForecastTask, as_of: date | None = None) -> list[ForecastTask]:
    """Return the tasks of the daily means that limit the minimum or maximum of `task`; none for a mean."""
    if task.statistic == MEAN or not task.stations:
        return []
    request = ForecastRequest(
        stations=task.stations,
        parameter=task.parameter,
        layer=task.layer,
        frequency=task.frequency,
        horizon=task.horizon if (task.horizon or 0) > Frequency.DAILY.default_horizon else None,
    )
    return plan_tasks(request, as_of)[0]


def get_input_codes(task: ForecastTask) -> list[str]:
    codes = build_model(task).get_input_codes(task.parameter)
    return [code for code in codes if task.frequency != HOURLY or code in HOURLY_INPUT_CODES]


def _load_daily_panel(task: ForecastTask, parameter: Parameter, as_of: date | None) -> TaskData | None:
    stations, statistics = task.pool or task.stations, [MEAN]
    if task.frequency == Frequency.DAILY:
        statistics = [*([MEAN] if task.statistic == MEAN else STATISTICS), series.LAST_HOUR]
    by_statistic = series.load_network_statistics(parameter.code, statistics, stations, task.layer, as_of)
    if not (target := by_statistic.pop(task.statistic)):
        return None
    inputs = load_model_series(get_input_codes(task), stations, task.layer, as_of)
    panel = build_panel(inputs | {parameter.code: target}, parameter, task.frequency)
    if by_statistic:
        others = {statistic: to_engine_records(records) for statistic, records in by_statistic.items()}
        panel = panel.with_statistics(task.statistic, others)
    return TaskData(panel, {code: series.to_date(record.days["day"][-1]) for code, record in target.items()})


def _load_hourly_panel(task: ForecastTask, parameter: Parameter, as_of: date | None) -> TaskData | None:
    records = load_hourly_series([parameter.code, *get_input_codes(task)], task.stations, task.layer, as_of)
    if not records.get(parameter.code):
        return None
    hourly = {
        code: {station: (record.hours, record.means) for station, record in station_records.items()}
        for code, station_records in records.items()
    }
    bounds = get_bounds(parameter, -math.inf)
    stations = Station.objects.in_bulk(task.stations, field_name="code")
    return TaskData(
        Panel.from_hourly(hourly, parameter.code, bounds, bounds[0] < 0),
        {
            code: to_hour_start(int(record.hours[-1]), stations[code].zone).date()
            for code, record in records[parameter.code].items()
        },
    )
