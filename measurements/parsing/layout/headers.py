"""A header of more than one row: names, units and limits of detection, above or below each other."""

import re

import numpy as np

from measurements.parsing.columns.labels import parse_label
from measurements.parsing.layout.scanner import (
    SheetScanner,
    is_number,
    strip_unit_brackets,
)
from measurements.parsing.layout.tables import SourceTable
from measurements.parsing.roles import ColumnRole
from measurements.parsing.values.dates import is_date
from measurements.parsing.values.units import find_unit

_DECORATION = re.compile(r"\d*[sdn]|[-=_]{3,}")  # an RDB file's field widths, or a rule under the header
_MAX_HEADER_ROWS = 5


def build_table(scanner: SheetScanner, header: int, end: int, metadata: dict[ColumnRole, str]) -> SourceTable:
    labels = scanner.get_row(header)
    rows = np.arange(header + 1, end, dtype=np.int32)[scanner.cell_counts[header + 1 : end] > 0]
    table = SourceTable(
        scanner.sheet, scanner.grid, header, rows, labels, [""] * len(labels), [""] * len(labels), metadata
    )
    _read_rows_below(scanner, table)
    if header:
        _read_row_above(scanner, table)
    table.months = scanner.find_month_columns(table.labels, metadata)
    has_parameter = ColumnRole.PARAMETER in scanner.get_roles(labels) or any(
        map(scanner.is_parameter_name, table.labels)
    )
    if not has_parameter and (title_parameter := scanner.find_title_parameter(header)):
        metadata[ColumnRole.PARAMETER] = title_parameter
    return table


def _read_rows_below(scanner: SheetScanner, table: SourceTable) -> None:
    is_long, header_row_count = ColumnRole.PARAMETER in scanner.get_roles(table.labels), 0
    for count, row in enumerate(table.rows[:_MAX_HEADER_ROWS].tolist(), 1):
        cells = [
            cell * (cell != label) for cell, label in zip(scanner.get_row(row), table.labels, strict=True)
        ]
        nonempty_cells = [cell for cell in cells if cell]
        if all(map(_DECORATION.fullmatch, nonempty_cells)):
            header_row_count = count
        elif is_long or any(is_date(cell) or re.fullmatch(r"\d{5,}", cell) for cell in nonempty_cells):
            break
        elif ColumnRole.LIMIT in scanner.get_roles(nonempty_cells):
            table.limits, header_row_count = cells, count
        elif any(map(is_number, nonempty_cells)):
            break
        elif any(map(find_unit, nonempty_cells)) and not any(table.units):
            table.units, header_row_count = [strip_unit_brackets(cell) for cell in cells], count
            table.labels = [label or cell for label, cell in zip(table.labels, cells, strict=True)]
    table.rows = table.rows[header_row_count:]


def _read_row_above(scanner: SheetScanner, table: SourceTable) -> None:
    labels, cells = table.labels, scanner.get_row(table.header - 1)
    parameters = [
        column for column, label in enumerate(labels) if cells[column] and scanner.is_parameter(label)
    ]
    units = [column for column in parameters if find_unit(cells[column])]
    if 2 * len(units) > len(parameters):
        for column in units:
            if not (table.units[column] or parse_label(labels[column]).unit):
                table.units[column] = strip_unit_brackets(cells[column])
    # Where the header row holds the units, the names are above it.
    has_unit_row = any(table.units)
    has_several_cells = scanner.cell_counts[table.header - 1] > 1
    for column, (label, cell) in enumerate(zip(labels, cells, strict=True)):
        is_name = has_several_cells and cell[:1].isalpha() and not cell.endswith(":") and len(cell) < 60
        if (not label or (find_unit(label) and not has_unit_row)) and (is_name or scanner.is_parameter(cell)):
            labels[column], table.units[column] = cell, strip_unit_brackets(label)
