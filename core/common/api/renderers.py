"""JSON in, and CSV as well as JSON out."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from rest_framework import renderers
from rest_framework.utils.encoders import JSONEncoder

from core.common.export import Row, generate_csv_chunks

type Table = tuple[Row, Iterable[Row]]  # the header and the rows


class CSVRenderer(renderers.BaseRenderer):
    """A row for each object, unless the view lays them out in `table(objects)`."""

    media_type = "text/csv"
    format = "csv"

    def render(self, data: Any, media_type: Any = None, context: Any = None) -> str:
        if data is None:
            return ""
        objects = data if isinstance(data, list) else [data]
        view = context["view"]
        if hasattr(view, "table") and context["request"].method in ("GET", "HEAD"):
            return "".join(generate_csv_chunks(*view.table(objects)))
        return "".join(generate_csv_chunks(*build_table(list(objects[0]) if objects else [], objects)))


def build_table(header: Sequence[str], objects: Iterable[Mapping[str, Any]]) -> Table:
    return header, ([_format_cell(record.get(name)) for name in header] for record in objects)


def _format_cell(value: Any) -> Any:
    if isinstance(value, dict | list | tuple | bool):
        return json.dumps(value, cls=JSONEncoder, ensure_ascii=False)
    return JSONEncoder().default(value) if isinstance(value, datetime) else value
