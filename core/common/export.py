"""Tables as CSV, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

type Row = Sequence[Any]
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_ANY_FORMULA = re.compile(rf'[,\n]"?{_FORMULA.pattern}')


def escape_formula(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def generate_csv_chunks(header: Row, rows: Iterable[Row]) -> Iterator[str]:
    remaining, block = iter(rows), [header]
    while block:
        text = _format_rows(block)
        # Looking at every cell costs as much as writing it, and most blocks have none to change.
        if _ANY_FORMULA.search(f",{text}"):
            text = _format_rows([escape_formula(cell) for cell in row] for row in block)
        yield text
        block = list(islice(remaining, 5000))


def _format_rows(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def build_attachment_headers(filename: str) -> dict[str, str]:
    """The header that makes a response a download."""
    safe_filename = re.sub(r"[^\w.-]+", "-", filename)
    return {"Content-Disposition": content_disposition_header(True, safe_filename) or "attachment"}


def build_csv_response(filename: str, chunks: Iterable[str]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        chunks, content_type="text/csv; charset=utf-8", headers=build_attachment_headers(filename)
    )
