"""The difference between the forecasts that are served and those that the data and issuing models define."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from django.db.models import Q

from core.jobs.models import Job, Status
from forecasting.engine.base import Refused
from forecasting.engine.periods import Frequency
from forecasting.models import HOURLY, MEAN, MINIMUM, SERVED_STATUSES, Forecast, ForecastStatus, IssuingModel
from forecasting.planning import (
    DEFAULT_MODEL,
    ForecastRequest,
    ForecastTask,
    get_model_options,
    plan_tasks,
    resolve_defaults,
)
from forecasting.revisions import Revision, compute_fit_key, compute_revisions, find_same_hour_extensions
from forecasting.selectors import TASK_JOB, get_served_forecasts
from measurements.models import Layer, Series
from measurements.selectors import DEFAULT_PARAMETER
from measurements.series import REPORTED_SUFFIXES
from measurements.series_summaries import get_series_summaries
from measurements.thresholds import get_default_thresholds
from stations.models import Station

# Each (parameter code, layer, statistic) that a station publishes without a request, if it has the series.
DEFAULT_SERIES = frozenset(
    (DEFAULT_PARAMETER, layer, statistic) for layer in Layer.values for statistic in (MEAN, MINIMUM)
)
DEFAULT_SOURCE_CODES = (DEFAULT_PARAMETER, DEFAULT_PARAMETER + REPORTED_SUFFIXES[MINIMUM])
MAX_SMALL_NETWORK_SIZE = 100  # stations; such a network is compared as a whole at each refresh
ANY_STATION = ""  # among the codes of the changed stations
SERVED_COLUMNS = (
    *("pk", "station", "station__code", "frequency", "status"),
    *("revision", "sources", "sensor_states", "low_threshold", "fit__pool_fit__key"),
)


@dataclass
class RefreshPlan:
    tasks: list[ForecastTask] = field(default_factory=list)
    unsupported_ids: list[int] = field(default_factory=list)  # served forecasts that nothing can replace
    # By id, the served forecasts that wait for the next hour: their series only gained readings in the last.
    deferred: dict[int, Revision] = field(default_factory=dict)
    has_new_pool: bool = False  # a due station's pool has no fit with its present members and settings


def get_published_series() -> list[tuple[str, str, str]]:
    """Return each (parameter code, layer, statistic) that some station publishes."""
    fields = ("parameter__code", "layer", "statistic")
    issuing_rows = IssuingModel.objects.values_list(*fields)
    served_rows = Forecast.objects.filter(status__in=SERVED_STATUSES).values_list(*fields)
    default_rows = Series.objects.filter(parameter__code__in=DEFAULT_SOURCE_CODES)
    layers = set(default_rows.values_list("layer", flat=True).distinct())
    return sorted({*(key for key in DEFAULT_SERIES if key[1] in layers), *issuing_rows.union(served_rows)})


def is_large_network() -> bool:
    return Station.objects.order_by()[MAX_SMALL_NETWORK_SIZE:].exists()


def plan_network_refresh(changed_stations: Collection[str]) -> list[RefreshPlan]:
    """Plan every published series that may read `changed_stations`, which are codes or ANY_STATION."""
    if ANY_STATION in changed_stations:
        return _plan_published_series(None)
    extensions = find_same_hour_extensions(changed_stations)
    deferral = RefreshPlan(deferred={pk: row for rows in extensions.values() for pk, row in rows.items()})
    if not (codes := set(changed_stations) - extensions.keys()):
        return [deferral]
    if is_large_network():
        plans = _plan_published_series(_get_reading_stations(codes))
        # A station that joins or leaves a pool moves the bounds of every pool.
        if not any(plan.has_new_pool or plan.unsupported_ids for plan in plans):
            return [deferral, *plans]
    return _plan_published_series(None)


def _plan_published_series(stations: Collection[str] | None) -> list[RefreshPlan]:
    return [
        plan_refresh(parameter, layer, stations, statistic)
        for parameter, layer, statistic in get_published_series()
    ]


def _get_reading_stations(codes: Collection[str]) -> list[str]:
    """Return `codes`, the stations on their water bodies, and those whose model may have any input."""
    water_bodies = Station.objects.filter(code__in=codes).exclude(water_body="").values("water_body")
    stations = Station.objects.filter(
        Q(code__in=codes)
        | Q(water_body__in=water_bodies, order__isnull=False)
        | Q(pk__in=IssuingModel.objects.exclude(model=DEFAULT_MODEL).values("station"))
    )
    return list(stations.values_list("code", flat=True))


def plan_refresh(
    parameter: str,
    layer: str,
    stations: Collection[str] | None = None,
    statistic: str = MEAN,
    *,
    is_hourly: bool | None = None,
    can_defer: bool = True,
) -> RefreshPlan:
    """Plan the forecasts that are missing or outdated at `stations` (codes; default: all).

    `is_hourly` selects only the hourly forecasts or only the others. Without `can_defer`, any new
    reading makes a forecast due.
    """
    served_forecasts = get_served_forecasts(parameter, layer, statistic)
    if stations is not None:
        served_forecasts = served_forecasts.filter(station__code__in=stations)
    served = {
        (row.station__code, row.frequency): row
        for row in served_forecasts.values_list(*SERVED_COLUMNS, named=True)
    }
    requests = _get_publishing_stations(parameter, layer, statistic, stations)
    for (code, frequency), row in served.items():
        requests[""].add(code)  # it lacks its `IssuingModel` row once its saved model has been archived
        if row.status == ForecastStatus.ALTERNATE:
            requests[frequency].add(code)
    thresholds = get_default_thresholds(parameter, {row.station for row in served.values()}) if served else {}

    result, planned, refused = RefreshPlan(), set(), set()
    for frequency, codes in sorted(requests.items()):
        if not codes or is_hourly not in (None, frequency == HOURLY):
            continue
        tasks, refusals = plan_tasks(
            ForecastRequest(
                stations=sorted(codes),
                parameter=parameter,
                layer=layer,
                statistic=statistic,
                frequency=frequency,
            )
        )
        refused |= {(code, frequency) for code in refusals}
        status = ForecastStatus.ALTERNATE if frequency else ForecastStatus.CURRENT
        revisions = _compute_planned_revisions(tasks)
        for task in tasks:
            due_codes = []
            for code in (code for code in task.stations if (code, task.frequency) not in planned):
                row, revision = served.get((code, task.frequency)), revisions[code]
                if (
                    not row
                    or (row.status, row.revision) != (status, revision.digest)
                    or row.low_threshold != thresholds.get(row.station)
                    or not revision.is_same_hour_extension(
                        row.sources, row.sensor_states if can_defer else None
                    )
                ):
                    due_codes.append(code)
                elif row.sources != revision.sources:
                    result.deferred[row.pk] = revision
            planned |= {(code, task.frequency) for code in task.stations}
            if due_codes:
                result.tasks.append(replace(task, stations=due_codes))
            if due_codes and task.pool:
                rows = (served.get((code, task.frequency)) for code in due_codes)
                fit_keys = {row and row.fit__pool_fit__key for row in rows}
                result.has_new_pool |= fit_keys != {compute_fit_key(task)}
    result.unsupported_ids = [
        row.pk
        for (code, frequency), row in served.items()
        if (code, frequency if row.status == ForecastStatus.ALTERNATE else "") in refused
    ]
    return result


def get_due_stations(task: ForecastTask) -> list[str]:
    """Return the stations that still need `task`: other jobs and users have acted since it was planned."""
    plan = plan_refresh(
        task.parameter,
        task.layer,
        task.stations,
        task.statistic,
        is_hourly=task.frequency == HOURLY,
        can_defer=False,
    )
    return [
        code
        for due_task in plan.tasks
        if due_task.pool == task.pool and has_same_settings(due_task, task)
        for code in due_task.stations
    ]


def exclude_queued_stations(tasks: Sequence[ForecastTask]) -> list[ForecastTask]:
    """Return `tasks` without the stations that a queued part of a refresh has with the same settings."""
    if not tasks:
        return []
    queued_codes = defaultdict(set)
    parts = Job.objects.filter(kind=TASK_JOB, status=Status.QUEUED)
    for arguments in parts.values_list("arguments", flat=True):
        if arguments.get("refresh"):
            task = ForecastTask.from_dict(arguments["task"])
            queued_codes[repr(replace(task, stations=[]))].update(task.stations)
    return [
        replace(task, stations=sorted(codes))
        for task in tasks
        if (codes := set(task.stations) - queued_codes[repr(replace(task, stations=[]))])
    ]


def is_issued_by(task: ForecastRequest, issuing: IssuingModel) -> bool:
    """Whether `task` runs the model, options and horizon that `issuing` prescribes at its frequency."""
    return has_same_settings(
        task, resolve_defaults(ForecastRequest(frequency=task.frequency), issuing, task.frequency)
    )


def is_default_model(issuing: IssuingModel) -> bool:
    """Whether `issuing` is `auto` with its default options, at the frequency of the record."""
    any_frequency = Frequency.MONTHLY.value
    return not issuing.frequency and is_issued_by(
        resolve_defaults(ForecastRequest(), IssuingModel(), any_frequency), issuing
    )


def has_same_settings(first: ForecastRequest, second: ForecastRequest) -> bool:
    if any(
        getattr(first, name) != getattr(second, name)
        for name in ("frequency", "horizon", "model", "saved_model")
    ):
        return False
    try:
        return first.saved_model is not None or get_model_options(first) == get_model_options(second)
    except Refused:  # a stored option that the model no longer accepts
        return False


def _compute_planned_revisions(tasks: list[ForecastTask]) -> dict[str, Revision]:
    """Return the revisions of one request's `tasks` by station code, with no query for each hourly task."""
    if tasks and tasks[0].frequency == HOURLY:  # all have the default settings, and none shares a pool
        tasks = [replace(tasks[0], stations=[code for task in tasks for code in task.stations])]
    return {code: revision for task in tasks for code, revision in compute_revisions(task).items()}


def _get_publishing_stations(
    parameter: str, layer: str, statistic: str, stations: Collection[str] | None
) -> defaultdict[str, set[str]]:
    """Return the station codes by frequency, where "" is the issuing model's or the record's."""
    rows = IssuingModel.objects.filter(parameter__code=parameter, layer=layer, statistic=statistic)
    if stations is not None:
        rows = rows.filter(station__code__in=stations)
    codes = defaultdict(set, {"": set(rows.values_list("station__code", flat=True))})
    if (parameter, layer, statistic) in DEFAULT_SERIES:
        for code, summary in get_series_summaries(parameter, stations, layer).items():
            if statistic == MEAN or summary.has_minimum:
                codes[""].add(code)
            if statistic == MEAN and summary.has_hours:
                codes[HOURLY].add(code)
    return codes
