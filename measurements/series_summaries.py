"""Which statistics and frequencies each station's series has, read without its packed arrays."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, timedelta

from measurements.models import Layer, Series
from measurements.series import REPORTED_SUFFIXES, Statistic

# A statistic that ended longer than this before the end of the record no longer describes the station.
MAX_STATISTIC_LAG = timedelta(days=31)


@dataclass
class SeriesSummary:
    """`revisions` and `last_days` have a key for each `Statistic` that exists."""

    station_id: int
    revisions: dict[str, int] = field(default_factory=dict)
    last_days: dict[str, date] = field(default_factory=dict)
    has_hours: bool = False
    last_hour: int | None = None
    hourly_revision: int = 0

    @property
    def has_minimum(self) -> bool:
        return self.is_current(Statistic.MINIMUM)

    @property
    def has_maximum(self) -> bool:
        return self.is_current(Statistic.MAXIMUM)

    def is_current(self, statistic: str) -> bool:
        last_day = self.last_days.get(statistic)
        return last_day is not None and max(self.last_days.values()) - last_day <= MAX_STATISTIC_LAG

    def add_source(self, statistic: str, revision: int, last_day: date) -> None:
        self.revisions[statistic] = self.revisions.get(statistic, 0) + revision
        self.last_days[statistic] = max(last_day, self.last_days.get(statistic, last_day))


def get_series_summaries(
    parameter: str, stations: Collection[str] | None = None, layer: str = Layer.SURFACE
) -> dict[str, SeriesSummary]:
    """Return a summary by station code, in one query."""
    reported = {parameter + suffix: statistic for statistic, suffix in REPORTED_SUFFIXES.items()}
    rows = Series.objects.filter(parameter__code__in=[parameter, *reported], layer=layer)
    if stations is not None:
        rows = rows.filter(station__code__in=stations)
    summaries: dict[str, SeriesSummary] = {}
    for row in rows.values_list(
        *("station", "station__code", "parameter__code", "revision", "last_day", "last_sensor_day"),
        *("has_hours", "last_hour", "hourly_revision"),
        named=True,
    ):
        summary = summaries.setdefault(row.station__code, SeriesSummary(row.station))
        if row.parameter__code in reported:
            summary.add_source(reported[row.parameter__code], row.revision, row.last_day)
            continue
        summary.add_source(Statistic.MEAN.value, row.revision, row.last_day)
        summary.has_hours, summary.last_hour = row.has_hours, row.last_hour
        summary.hourly_revision = row.hourly_revision
        if row.last_sensor_day:
            for statistic in REPORTED_SUFFIXES:
                summary.add_source(statistic, row.revision, row.last_sensor_day)
    return summaries
