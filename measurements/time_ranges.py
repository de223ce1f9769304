"""A range of time at one station, whose ends are days or times."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo

import numpy as np
from django.db.models import Q
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from core.common.exceptions import DomainError
from measurements.parsing.types import TimeKind
from measurements.timestamps import DAY_SECONDS

_MIN_YEAR, _MAX_YEAR = 1000, 9000  # an end is clamped to these, so that no conversion overflows
_DATE_LENGTH = len("2024-01-31")
_END_OF_DAY = time(23, 59, 59)


@dataclass(frozen=True)
class TimeRange:
    """Both ends are included, and are on the station's clock."""

    start: datetime
    end: datetime

    @property
    def utc_times(self) -> tuple[int, int]:
        return int(self.start.timestamp()), int(self.end.timestamp())

    @property
    def wall_times(self) -> tuple[int, int]:
        return int(self.start.replace(tzinfo=UTC).timestamp()), int(self.end.replace(tzinfo=UTC).timestamp())

    def select_times(self, times: NDArray[np.int64], clocks: NDArray[np.integer]) -> NDArray[np.bool_]:
        """A mask of the stored `times` in the range. A date alone counts as that day's 00:00."""
        is_in_utc, is_in_wall = (
            (times >= low) & (times <= high) for low, high in (self.utc_times, self.wall_times)
        )
        return np.where(clocks == TimeKind.DATE, is_in_wall, is_in_utc)

    def build_day_filter(self) -> Q:
        """A filter of measurements that covers the range's whole days, which decide each value's layer."""
        start, end = self.utc_times
        return Q(time__range=(start - 2 * DAY_SECONDS, end + 2 * DAY_SECONDS))


def parse_time_range(since: str, until: str, zone: tzinfo) -> TimeRange:
    """Parse ISO 8601 days or times. An empty end sets no limit, and a time with no offset is in `zone`."""
    time_range = TimeRange(
        _parse_end(since or date.min.isoformat(), zone, is_last=False),
        _parse_end(until or date.max.isoformat(), zone, is_last=True),
    )
    if time_range.start.timestamp() > time_range.end.timestamp():
        raise DomainError(_("The first date is after the last."))
    return time_range


def has_time_of_day(text: str) -> bool:
    return len(text) > _DATE_LENGTH


def _parse_end(text: str, zone: tzinfo, *, is_last: bool) -> datetime:
    try:
        if has_time_of_day(text):
            timestamp = datetime.fromisoformat(text)
        else:
            timestamp = datetime.combine(date.fromisoformat(text), _END_OF_DAY if is_last else time())
    except ValueError:
        message = _("“%(text)s” is not a date or a time. Write it as 2024-01-31 or 2024-01-31T14:30.")
        raise DomainError(message % {"text": text}) from None
    if not _MIN_YEAR <= timestamp.year <= _MAX_YEAR:
        timestamp = datetime(_MIN_YEAR if timestamp.year < _MIN_YEAR else _MAX_YEAR, 1, 1, tzinfo=UTC)
    if timestamp.tzinfo:
        return timestamp.astimezone(zone)
    # A range includes both occurrences of a repeated hour. An end in a skipped hour moves to the change.
    local = timestamp.replace(tzinfo=zone, fold=int(is_last))
    if local.astimezone(UTC).astimezone(zone).hour != local.hour:
        return local.replace(minute=59, second=59) if is_last else local.replace(minute=0, second=0)
    return local
