"""Pages of measurements in the order of their index, so that no filter reads the whole table."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from django.db.models import QuerySet
from rest_framework.exceptions import NotFound
from rest_framework.pagination import Cursor
from rest_framework.request import Request

from core.common.api.pagination import Pagination
from measurements.models import Measurement
from measurements.selectors import list_measured_parameters
from stations.models import Station

ORDER = ("station_id", "parameter_id", "time", "id")
# PostgreSQL probes every series that a query names before it sorts, so a page tries few stations first.
STATION_GROUP_ENDS = (100, 400)


class MeasurementPagination(Pagination):
    """A cursor holds the id of the value that its page follows or precedes."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        self.base_url, size = request.build_absolute_uri(), self.get_page_size(request) or 1
        cursor, boundary = self.decode_cursor(request), None
        if cursor and not (boundary := Measurement.objects.filter(pk=cursor.position or 0).first()):
            raise NotFound(self.invalid_cursor_message)
        backward = bool(cursor and cursor.reverse)
        ordering = [f"-{field}" for field in ORDER] if backward else ORDER
        rows: list[Measurement] = []
        for index_range in _iterate_ranges(queryset, boundary, backward):
            rows += index_range.order_by(*ordering)[: size + 1 - len(rows)]
            if len(rows) > size:
                break
        has_more, self.page = len(rows) > size, rows[:size][:: -1 if backward else 1]
        self.has_previous, self.has_next = (has_more, True) if backward else (bool(boundary), has_more)
        return self.page

    def get_next_link(self) -> str | None:
        return self._build_link(backward=False) if self.has_next else None

    def get_previous_link(self) -> str | None:
        return self._build_link(backward=True) if self.has_previous else None

    def _build_link(self, backward: bool) -> str | None:
        if not self.page:
            return None
        return self.encode_cursor(Cursor(0, backward, self.page[0 if backward else -1].pk))


def _iterate_ranges(
    values: QuerySet[Measurement], boundary: Measurement | None, backward: bool
) -> Iterator[QuerySet[Measurement]]:
    """Yield the rows after `boundary`: in its series, then at its station, then at the other stations."""
    # Naming every station and parameter lets the database seek to the requested times of each series.
    stations = sorted(Station.objects.values_list("pk", flat=True), reverse=backward)
    flagged = Measurement.objects.exclude(flag="").values_list("parameter", flat=True).distinct()
    parameters = [parameter.pk for parameter in list_measured_parameters()] + list(flagged)
    if boundary:
        sign, forward_lookup, backward_lookup = (-1, "lte", "gte") if backward else (1, "gte", "lte")
        station_values = values.filter(station=boundary.station_id)
        series_values = station_values.filter(
            parameter=boundary.parameter_id, **{f"time__{forward_lookup}": boundary.time}
        )
        yield series_values.exclude(time=boundary.time, **{f"id__{backward_lookup}": boundary.pk})
        yield station_values.filter(
            parameter__in=[pk for pk in parameters if sign * pk > sign * boundary.parameter_id]
        )
        stations = [pk for pk in stations if sign * pk > sign * boundary.station_id]
    for start, stop in pairwise((0, *STATION_GROUP_ENDS, None)):
        yield values.filter(station__in=stations[start:stop], parameter__in=parameters)
