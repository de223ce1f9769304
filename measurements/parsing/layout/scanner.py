"""Classifying the rows and cells of a sheet while its tables are searched for."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from measurements.parsing.columns.resolver import LabelResolver
from measurements.parsing.formats import FORMATS
from measurements.parsing.io.workbook import Sheet, Workbook, normalize_text
from measurements.parsing.reference.row_labels import is_summary
from measurements.parsing.roles import STATION_ROLES, ColumnRole
from measurements.parsing.values.dates import find_zone, is_date, parse_month
from measurements.parsing.values.numbers import parse_number
from measurements.parsing.values.units import find_unit

MAX_SCANNED_COLUMNS = 400  # cells of a row that are used to classify it
MAX_PREAMBLE_ROWS = 25  # rows above a table that may describe it
_MAX_SCANNED_ROWS = 80  # rows that may stand above the first header, comments apart
_METADATA_ROLES = STATION_ROLES | {
    *(ColumnRole.DATE, ColumnRole.TIME, ColumnRole.YEAR, ColumnRole.ZONE),
    *(ColumnRole.LATITUDE, ColumnRole.LONGITUDE, ColumnRole.BASIN),
}
# These count only in an explicit pair, since their names also occur as data.
_PAIRED_METADATA_ROLES = {ColumnRole.UNIT, ColumnRole.MEDIUM, ColumnRole.LABORATORY, ColumnRole.SAMPLE}


class SheetScanner:
    def __init__(self, workbook: Workbook, sheet: Sheet, resolver: LabelResolver) -> None:
        self.workbook, self.sheet, self.resolver, self.grid = workbook, sheet, resolver, sheet.grid
        self.cell_counts = sheet.cell_counts.copy()
        lone = np.flatnonzero((self.cell_counts == 1) & (self.grid[:, 0] > 0))[:100_000]
        texts = workbook.get_texts(self.grid[lone, 0])
        self.comments = {
            row: normalize_text(text.lstrip("#"))
            for row, text in zip(lone.tolist(), texts, strict=True)
            if text.startswith(("#", "```"))
        }
        self.cell_counts[list(self.comments)] = 0
        self.top_rows = self.find_first_rows(cells=2)
        top_cells = {cell for row in self.top_rows for cell in self.get_nonempty_cells(row)}
        for file_format in FORMATS:
            if file_format.read_legend:
                file_format.read_legend(resolver.legend, texts, top_cells)

    def find_first_rows(self, cells: int) -> list[int]:
        return np.flatnonzero(self.cell_counts >= cells)[:_MAX_SCANNED_ROWS].tolist()

    def get_row(self, row: int) -> list[str]:
        return [normalize_text(text) for text in self.workbook.get_texts(self.grid[row])]

    def get_nonempty_cells(self, row: int) -> list[str]:
        """The first cells of a row that are not empty."""
        return [
            normalize_text(text)
            for text in self.workbook.get_texts(self.grid[row, :MAX_SCANNED_COLUMNS])
            if text
        ]

    def get_role(self, cell: str) -> ColumnRole | None:
        ranked_role = self.resolver.get_role(cell) if cell else None
        return ranked_role[0] if ranked_role else None

    def get_roles(self, cells: list[str]) -> set[ColumnRole]:
        return {role for role in map(self.get_role, cells[:MAX_SCANNED_COLUMNS]) if role}

    def is_parameter(self, cell: str) -> bool:
        return bool(cell and not self.get_role(cell) and self.resolver.resolve_label(cell).code)

    def read_metadata(self, start: int, end: int) -> dict[ColumnRole, str]:
        """Read pairs such as "Station: A1", in one cell or in two. The best-ranked label of a role wins."""
        rows = range(max(start, end - MAX_PREAMBLE_ROWS), end)
        pairs = [(-rank, row, role, text) for row in rows for rank, role, text in self._iter_pairs(row)]
        return {role: text for _rank, _row, role, text in sorted(pairs)}

    def _iter_pairs(self, row: int) -> Iterator[tuple[int, ColumnRole, str]]:
        is_comment = row in self.comments  # whose dates and zones are those of the export
        cells = self.get_nonempty_cells(row) if 0 < self.cell_counts[row] <= 6 else []
        cells = [self.comments[row]] if is_comment else cells
        for cell, following, third in zip(cells, [*cells[1:], ""], [*cells[2:], "", ""], strict=False):
            if not is_comment and (zone := re.search(r"(?:UTC|GMT) ?[+-][\d:]+", cell)):
                yield 0, ColumnRole.ZONE, find_zone(zone[0])
            label, separator, rest = cell.replace(" = ", ":", 1).partition(":")
            role, rank = self.resolver.get_role(label.strip()) or (ColumnRole.IGNORE, 0)
            text = rest.strip() or following.lstrip(": ")
            if role in _PAIRED_METADATA_ROLES:
                is_pair = len(cells) == 2 or (separator and (rest or not third or role == ColumnRole.UNIT))
                if text and is_pair and (role != ColumnRole.UNIT or find_unit(text)):
                    yield rank, role, text
            elif role in (STATION_ROLES if is_comment else _METADATA_ROLES) and text not in ("", "<None>"):
                is_header = self.get_role(text) and not is_summary(text)
                if not (is_header or (role == ColumnRole.DATE and is_date(third))):
                    yield rank, role, text

    def find_month_columns(self, cells: list[str], metadata: dict[ColumnRole, str]) -> dict[int, int]:
        """The months that head a yearbook's columns. Its year stands in a column or above the table."""
        roles = self.get_roles(cells)
        has_year = ColumnRole.YEAR in roles or (
            ColumnRole.YEAR in metadata and ColumnRole.DATE not in metadata
        )
        if not has_year or roles & {ColumnRole.DATE, ColumnRole.MONTH}:
            return {}
        months = {column: month for column, cell in enumerate(cells) if (month := parse_month(cell))}
        return months if len(months) > 1 else {}

    def find_title_parameter(self, header: int) -> str:
        """The one parameter that a title above a header, or the name of the sheet, gives to a table."""
        rows = range(header - 1, max(header - MAX_PREAMBLE_ROWS, -1), -1)
        lines = [
            ":".join(self.get_nonempty_cells(row))
            if 0 < self.cell_counts[row] <= 2
            else self.comments.get(row, "")
            for row in rows
        ]
        for label, _colon, title in (line.rpartition(":") for line in lines):
            title, role = title.strip(), self.get_role(label.strip(": "))
            labelled = (
                title
                and role == ColumnRole.PARAMETER
                and ColumnRole.VALUE in self.get_roles(self.get_nonempty_cells(header))
            )
            if labelled or (role != ColumnRole.UNIT and self.is_parameter_name(title)):
                return title
        return self.sheet.name if self.is_parameter_name(self.sheet.name) else ""

    def is_parameter_name(self, cell: str) -> bool:
        return len(cell) > 1 and self.is_parameter(cell)  # "B" is more often a station than boron

    def find_row_above_dates(self) -> int | None:
        """The first row that holds no date and stands above one that does."""
        dated = {row: any(map(is_date, self.get_nonempty_cells(row))) for row in self.top_rows}
        return next((row for row, below in pairwise(self.top_rows) if dated[below] and not dated[row]), None)


def is_number(text: str) -> bool:
    value, _mark, _style, unit = parse_number(text)
    return value == value and not unit and not find_unit(text) and not text[:1].isalpha()


def strip_unit_brackets(cell: str) -> str:
    return "none" if cell == "()" else cell.strip("()[] ")
