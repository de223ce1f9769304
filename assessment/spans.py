"""The years that reports cover. They are the same for every station, so closed ones drop out."""

from collections.abc import Collection
from datetime import date

from django.db.models import Max, Min
from django.utils import timezone

from measurements.aggregation import Days
from measurements.models import Series
from measurements.series import to_day_number
from standards.selectors import StandardSet

BULLETIN_TREND_YEARS = 10
EARLIER_CLASS_YEARS = 4  # shown beside the year of the classes page,
CLASS_PAGE_SIZE = 25  # for this many stations


def get_judged_years(standards: StandardSet, layer: str, station_ids: Collection[int] | None = None) -> range:
    """Return, newest first, the years that the series which `standards` read span. Default: all stations."""
    rows = Series.objects.filter(parameter__code__in=standards.required_codes, layer=layer)
    if station_ids is not None:
        rows = rows.filter(station__in=station_ids)
    first, last = rows.aggregate(Min("first_day"), Max("last_day")).values()
    return range(last.year, first.year - 1, -1) if last else range(0)


def get_span_start(span_years: int | None) -> date | None:
    """Return the first day of the `span_years` that end with the month of the network's newest value."""
    if not span_years:
        return None
    today = timezone.localdate()
    newest = min(Series.objects.aggregate(day=Max("last_day"))["day"] or today, today)
    year, month_index = divmod((newest.year - span_years) * 12 + newest.month, 12)
    return date(year, month_index + 1, 1)


def select_days_since(days: Days, start: date | None) -> Days:
    return days[days["day"].searchsorted(to_day_number(start)) :] if start else days
