"""The assessment tables, with the columns and filters of their CSV downloads."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, cast

from django.http import HttpRequest
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import generics, serializers
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request

from assessment.api.rows import LazyRows
from assessment.export import tables
from assessment.export.compliance import COMPLIANCE_COLUMNS, build_compliance_rows
from assessment.filters import StationFilterForm, select_stations
from assessment.forms import ClassFilterForm, SeriesFilterForm
from assessment.station_status import get_statuses
from assessment.views import classes, compliance, trends
from core.common.api.pagination import Pagination
from core.common.api.renderers import build_table
from core.common.export import Row, build_csv_response, generate_csv_chunks
from standards.selectors import StandardSet

_FIELD_CLASSES: dict[str, Any] = {
    "string": serializers.CharField,
    "number": serializers.FloatField,
    "integer": serializers.IntegerField,
    "boolean": serializers.BooleanField,
    "any": serializers.JSONField,
}


class RowPagination(PageNumberPagination):
    """Computed rows have no id for a cursor."""

    page_size = Pagination.page_size
    page_size_query_param = Pagination.page_size_query_param
    max_page_size = Pagination.max_page_size


def _describe_table(name: str, columns: Mapping[str, str], filters: Iterable[str]) -> Any:
    fields = {column: _FIELD_CLASSES[kind](allow_null=True) for column, kind in columns.items()}
    return extend_schema(
        parameters=[OpenApiParameter(parameter) for parameter in filters],
        responses=inline_serializer(name, fields, many=True),
    )


class TableView(generics.GenericAPIView):
    """JSON comes a page at a time, and CSV whole."""

    columns: Mapping[str, str]
    pagination_class = RowPagination
    filter_backends = ()

    def build_rows(self, request: HttpRequest) -> LazyRows[Any]:
        raise NotImplementedError

    def get(self, request: Request) -> Any:
        rows = self.build_rows(request._request)
        if request.accepted_renderer.format == "csv":
            assert request.resolver_match
            chunks = generate_csv_chunks(*build_table(list(self.columns), self._build_records(rows)))
            return build_csv_response(f"{request.resolver_match.url_name}.csv", chunks)
        page = self.paginate_queryset(cast(Sequence[Row], rows))
        return self.get_paginated_response(self._build_records(page or []))

    def _build_records(self, rows: Iterable[Row]) -> list[dict[str, object]]:
        return [dict(zip(self.columns, row, strict=True)) for row in rows]


@_describe_table("Compliance", COMPLIANCE_COLUMNS, ClassFilterForm.base_fields)
class ComplianceList(TableView):
    """Whether each station met each criterion of its standard in a year."""

    columns = COMPLIANCE_COLUMNS

    def build_rows(self, request: HttpRequest) -> LazyRows[Any]:
        selection = select_stations(request, ClassFilterForm)
        report = compliance.load_report(selection, StandardSet(selection.choices["standard"]))
        build_rows = partial(build_compliance_rows, year=report.year)
        return LazyRows(report.entries, build_rows, lambda entry: len(entry.outcomes))


@_describe_table("QualityClass", tables.CLASS_COLUMNS, ClassFilterForm.base_fields)
class ClassList(TableView):
    """Each parameter's class in a year, with those of its group and station."""

    columns = tables.CLASS_COLUMNS

    def build_rows(self, request: HttpRequest) -> LazyRows[Any]:
        _year, classified_stations = classes.load_classes(request)
        return LazyRows(classified_stations, tables.build_class_rows, lambda pair: len(pair[1].grades))


@_describe_table("Trend", tables.TREND_COLUMNS, SeriesFilterForm.base_fields)
class TrendList(TableView):
    """The seasonal Kendall trend of one parameter at each station."""

    columns = tables.TREND_COLUMNS

    def build_rows(self, request: HttpRequest) -> LazyRows[Any]:
        return LazyRows(trends.load_trends(request)[1], tables.build_trend_rows)


@_describe_table("StationStatus", tables.STATUS_COLUMNS, [*StationFilterForm.base_fields, "threshold"])
class StatusList(TableView):
    """Each station's latest oxygen value, class and risk, as on the map."""

    columns = tables.STATUS_COLUMNS

    def build_rows(self, request: HttpRequest) -> LazyRows[Any]:
        selection = select_stations(request)
        statuses = get_statuses(
            selection.stations, selection.standards, selection.layer, selection.selected_threshold
        )
        return LazyRows(statuses, tables.build_status_rows)
