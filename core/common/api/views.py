from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from django.db.models import QuerySet
from rest_framework import generics
from rest_framework.request import Request

from core.common.api.renderers import Table, build_table
from core.common.export import build_csv_response, generate_csv_chunks

CHUNK_SIZE = 500


class ListView(generics.ListAPIView):
    """JSON comes a page at a time. CSV has no place for a link to the next page, so it comes whole."""

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Any:
        rows = self.filter_queryset(self.get_queryset())
        if request.accepted_renderer.format == "csv":
            assert request.resolver_match
            return build_csv_response(
                f"{request.resolver_match.url_name}.csv", generate_csv_chunks(*self.build_full_table(rows))
            )
        return self.get_paginated_response(self.serialize_rows(self.paginate_queryset(rows) or []))

    def serialize_rows(self, rows: Sequence[Any]) -> Iterable[Mapping[str, Any]]:
        return self.get_serializer(rows, many=True).data

    def table(self, objects: Iterable[Mapping[str, Any]]) -> Table:
        return build_table(tuple(self.get_serializer().fields), objects)  # type: ignore[attr-defined]

    def build_full_table(self, rows: QuerySet[Any]) -> Table:
        remaining = rows.order_by("id").iterator(CHUNK_SIZE)
        batches = iter(lambda: tuple(islice(remaining, CHUNK_SIZE)), ())
        return self.table(chain.from_iterable(map(self.serialize_rows, batches)))
