"""Query filters of the measurement list."""

from datetime import date, datetime, time, timedelta

from django.db.models import Q, QuerySet
from django_filters import rest_framework as filters

from measurements.models import Measurement
from measurements.parsing.types import TimeKind
from measurements.selectors import find_parameter
from measurements.series import to_day_number
from measurements.timestamps import DAY_SECONDS
from stations.models import Station
from stations.selectors import find_station
from stations.zones import parse_zone

MIN_DATE, MAX_DATE = date(1800, 1, 1), date(9000, 1, 1)


def _build_date_filter(since: date | None, until: date | None) -> Q:
    """Days begin at a different moment in each zone, but all within a day of midnight in UTC."""
    first, last = (min(max(day, MIN_DATE), MAX_DATE) for day in (since or MIN_DATE, until or MAX_DATE))
    start, stop = to_day_number(first) * DAY_SECONDS, (to_day_number(last) + 1) * DAY_SECONDS
    condition = Q(time__gte=start + DAY_SECONDS, time__lt=stop - DAY_SECONDS)
    condition |= Q(clock=TimeKind.DATE, time__gte=start, time__lt=stop)
    for zone in Station.objects.values_list("time_zone", flat=True).distinct():
        zone_start, zone_stop = (
            datetime.combine(day, time(), parse_zone(zone)).timestamp()
            for day in (first, last + timedelta(1))
        )
        stations = Station.objects.filter(time_zone=zone)
        condition |= ~Q(clock=TimeKind.DATE) & Q(
            station__in=stations, time__gte=zone_start, time__lt=zone_stop
        )
    return Q(time__gte=start - DAY_SECONDS, time__lt=stop + DAY_SECONDS) & condition


class MeasurementFilter(filters.FilterSet):
    station = filters.CharFilter(method="filter_station", strip=False)
    parameter = filters.CharFilter(method="filter_parameter")
    since = filters.DateFilter(method="filter_dates", label="The first day, in the station's zone")
    until = filters.DateFilter(method="filter_dates", label="The last day")
    flagged = filters.BooleanFilter(method="filter_flagged")

    def filter_station(self, values: QuerySet[Measurement], name: str, code: str) -> QuerySet[Measurement]:
        return values.filter(station=find_station(code))

    def filter_parameter(self, values: QuerySet[Measurement], name: str, code: str) -> QuerySet[Measurement]:
        return values.filter(parameter=find_parameter(code))

    def filter_dates(self, values: QuerySet[Measurement], name: str, day: date) -> QuerySet[Measurement]:
        """Both ends at once: given two lower bounds, SQLite searches by only one."""
        since, until = (self.form.cleaned_data[end] for end in ("since", "until"))
        return values if since and name == "until" else values.filter(_build_date_filter(since, until))

    def filter_flagged(
        self, values: QuerySet[Measurement], name: str, flagged: bool
    ) -> QuerySet[Measurement]:
        return values.exclude(flag="") if flagged else values.filter(flag="")
