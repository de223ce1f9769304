"""Digests of what a forecast task reads, which decide whether a served forecast is due.

Whatever `task_data.load_task_panel` reads must also enter `compute_revisions`.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, Self

from core import __version__
from forecasting.engine.periods import HOURS_PER_DAY, Frequency
from forecasting.input_forecasts import get_future_input_states
from forecasting.models import HOURLY, MEAN, SERVED_STATUSES, Forecast
from forecasting.planning import ForecastTask, get_model_options
from forecasting.selectors import get_published_forecasts
from forecasting.task_data import get_input_codes, plan_mean_tasks
from measurements.models import Series
from measurements.series import REPORTED_SUFFIXES
from measurements.station_inputs import get_station_input_revisions, get_upstream_neighbours

DIGEST_BYTES = 7  # fits a signed 64-bit column
STATE_COLUMNS = ("last_hour", "count", "last_value", "first_day", "last_day")
EXPIRED_REVISION = 0  # a `Forecast.revision` that is due whatever the data


class SensorState(NamedTuple):
    """The end of a sensor's series. It serializes to a JSON list."""

    last_hour: int
    reading_count: int
    last_day_mean: float
    readings_per_hour: int

    @classmethod
    def from_series(cls, row: Any) -> Self:
        """Build from a `Series`, or a named row with its STATE_COLUMNS."""
        hour_count = ((row.last_day - row.first_day).days + 1) * HOURS_PER_DAY
        return cls(row.last_hour, row.count, row.last_value, math.ceil(row.count / hour_count))

    def is_same_hour_extension(self, previous: Sequence[float] | None) -> bool:
        """Whether, since `previous`, the last day gained no hour and fewer readings than an hour holds."""
        if previous is None:
            return False
        last_hour, reading_count, last_day_mean, _readings_per_hour = previous
        return (
            self.last_hour == last_hour
            and 0 < self.reading_count - reading_count < self.readings_per_hour
            and self.last_day_mean != last_day_mean
        )


class Revision(NamedTuple):
    digest: int  # of the fit's key, and of all that is read beside `sources`
    sources: dict[str, int | None]  # the station's own series revisions, by parameter code
    sensor_states: dict[str, SensorState]  # of those `sources` that are a sensor's

    def is_revision_of(self, forecast: Forecast) -> bool:
        return (forecast.revision, forecast.sources) == (self.digest, self.sources)

    def is_same_hour_extension(
        self, sources: Mapping[str, int | None], sensor_states: Mapping[str, Sequence[float]] | None
    ) -> bool:
        """Whether each series that differs from a forecast's `sources` only gained readings in its hour."""
        return all(
            code in self.sensor_states
            and self.sensor_states[code].is_same_hour_extension((sensor_states or {}).get(code))
            for code, revision in self.sources.items()
            if revision != sources.get(code)
        )


def compute_digest(state: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(state).encode()).digest()[:DIGEST_BYTES])


def compute_fit_key(task: ForecastTask) -> int:
    """Return a digest of the software version, the series, the model with its options, and the pool."""
    series = (task.parameter, task.layer, task.statistic, task.frequency, task.horizon)
    model = (task.model, get_model_options(task), task.saved_model)
    return compute_digest((__version__, series, model, task.pool))


def compute_revisions(task: ForecastTask) -> dict[str, Revision]:
    """Return by station code the revision that `task` would give a forecast now.

    Of the pool's other stations only the upstream neighbour counts. The rest enter with the next refit.
    """
    codes = [task.parameter, *get_input_codes(task)]
    if task.statistic != MEAN:
        codes += [task.parameter + suffix for suffix in REPORTED_SUFFIXES.values()]
    neighbours = get_upstream_neighbours(task.pool) if task.frequency == Frequency.DAILY and task.pool else {}
    stations = {*task.stations, *(neighbours[code] for code in task.stations if code in neighbours)}
    sources, sensor_states = _load_sources(task, stations, codes)
    settings = compute_fit_key(task), get_station_input_revisions(codes)
    input_states = get_future_input_states(task)
    revisions = {}
    for station in task.stations:
        neighbour = neighbours.get(station)
        digest = compute_digest(
            (settings, input_states.get(station), neighbour, sources.get(neighbour or ""))
        )
        revisions[station] = Revision(digest, sources[station], sensor_states[station])
    for mean_task in plan_mean_tasks(task):
        means = get_published_forecasts(task.parameter, task.layer, task.frequency)
        fit_ids = dict(means.filter(station__code__in=mean_task.stations).values_list("station__code", "fit"))
        for station, mean in compute_revisions(mean_task).items():
            extreme = revisions[station]
            revisions[station] = Revision(
                compute_digest((extreme.digest, mean.digest, fit_ids.get(station))),
                extreme.sources | mean.sources,
                extreme.sensor_states | mean.sensor_states,
            )
    return revisions


def _load_sources(
    task: ForecastTask, stations: Collection[str], codes: Sequence[str]
) -> tuple[dict[str, dict[str, int | None]], dict[str, dict[str, SensorState]]]:
    """Return the revisions and the sensor states, each by station code and then by parameter code."""
    sources: dict[str, dict[str, int | None]] = {station: dict.fromkeys(codes) for station in stations}
    sensor_states: dict[str, dict[str, SensorState]] = defaultdict(dict)
    rows = Series.objects.filter(parameter__code__in=codes, layer=task.layer, station__code__in=stations)
    column = _get_revision_column(task.frequency)
    for row in rows.values_list("station__code", "parameter__code", column, *STATE_COLUMNS, named=True):
        sources[row.station__code][row.parameter__code] = getattr(row, column)
        if row.last_hour is not None:
            sensor_states[row.station__code][row.parameter__code] = SensorState.from_series(row)
    return sources, sensor_states


def find_same_hour_extensions(stations: Collection[str]) -> dict[str, dict[int, Revision]]:
    """Return by code the sensors among `stations` whose forecasts only lack readings of their last hour.

    Each has the present revision of those forecasts, by id. It takes two queries, unlike a plan.
    """
    series = Series.objects.filter(station__code__in=stations).values_list(
        "station", "layer", "parameter__code", "revision", "hourly_revision", *STATE_COLUMNS, named=True
    )
    by_key = {row[:3]: row for row in series}
    served = Forecast.objects.filter(station__code__in=stations, status__in=SERVED_STATUSES).values_list(
        *("pk", "station", "station__code", "layer", "frequency", "revision", "sources", "sensor_states"),
        named=True,
    )
    extensions: dict[str, dict[int, Revision]] = defaultdict(dict)
    due_codes = set()
    for forecast in served:
        rows = {code: by_key.get((forecast.station, forecast.layer, code)) for code in forecast.sources}
        revision = Revision(
            forecast.revision or EXPIRED_REVISION,
            {
                code: getattr(row, _get_revision_column(forecast.frequency), None)
                for code, row in rows.items()
            },
            {code: SensorState.from_series(row) for code, row in rows.items() if row and row.last_hour},
        )
        if revision.digest == EXPIRED_REVISION or not revision.is_same_hour_extension(
            forecast.sources, forecast.sensor_states
        ):
            due_codes.add(forecast.station__code)
        elif revision.sources != forecast.sources:
            extensions[forecast.station__code][forecast.pk] = revision
    return {code: revisions for code, revisions in extensions.items() if code not in due_codes}


def _get_revision_column(frequency: str) -> str:
    return "hourly_revision" if frequency == HOURLY else "revision"
