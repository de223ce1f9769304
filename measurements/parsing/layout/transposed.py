"""Blocks with parameters down one column and a sample in each column to its right."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from measurements.parsing.io.workbook import Codes, Mask, normalize_text
from measurements.parsing.layout.scanner import (
    MAX_PREAMBLE_ROWS,
    MAX_SCANNED_COLUMNS,
    SheetScanner,
    is_number,
    strip_unit_brackets,
)
from measurements.parsing.layout.tables import SourceTable
from measurements.parsing.roles import STATION_ROLES, ColumnRole
from measurements.parsing.values.dates import is_date
from measurements.parsing.values.units import find_unit

_MAX_LABEL_COLUMNS = 6
_DESCRIPTOR_ROLES = {ColumnRole.METHOD, ColumnRole.IGNORE, ColumnRole.DATE, ColumnRole.UNIT}
_SAMPLE_HEADER = "Sample name"  # what the cells beside "Parameter" hold


def iter_transposed_tables(scanner: SheetScanner) -> Iterator[SourceTable]:
    column = _find_label_column(scanner)
    if column is None:
        return
    texts, positions = scanner.workbook.factorize_cells(_collect_row_labels(scanner, column))
    roles = [scanner.get_role(text) for text in texts]
    is_parameter = np.array([scanner.is_parameter(text) for text in texts])[positions]
    has_role = np.array([role is not None for role in roles])[positions]
    labelled = np.array([role == ColumnRole.DATE for role in roles])[positions]
    unlabelled = np.array(
        [role == ColumnRole.PARAMETER or not t for role, t in zip(roles, texts, strict=True)]
    )
    maybe = np.flatnonzero((labelled | unlabelled[positions]) & (scanner.cell_counts > 0))
    date_rows = [row for row in maybe.tolist() if _has_dates(scanner, row, column, labelled[row])]
    if not date_rows:  # they may stand under a name that we do not know
        dated = [
            row
            for row in scanner.top_rows
            if sum(map(is_date, scanner.get_nonempty_cells(row))) > 1 and not is_parameter[row]
        ]
        date_rows = np.flatnonzero(
            np.isin(positions, positions[dated[:1]]) & (scanner.cell_counts > 1)
        ).tolist()
    starts = [
        _find_block_start(scanner, floor, row, is_parameter, has_role)
        for floor, row in pairwise([-1, *date_rows])
    ]
    carried: dict[ColumnRole, str] = {}
    for row, (start, end) in zip(date_rows, pairwise([*starts, len(scanner.grid)]), strict=True):
        labels = [texts[position] for position in positions[start:end]]
        labels[row - start] = labels[row - start] if labelled[row] else ColumnRole.DATE.value
        labels = [_SAMPLE_HEADER if scanner.get_role(t) == ColumnRole.PARAMETER else t for t in labels]
        metadata = scanner.read_metadata(start, row) or carried
        carried = {role: text for role, text in metadata.items() if role in STATION_ROLES}
        grid = scanner.grid[start:end].T
        samples, units, limits = _classify_columns(scanner, grid, column, is_parameter[start:end])
        if len(samples):
            yield SourceTable(
                scanner.sheet, grid, column, samples, labels, units, limits, metadata, transposed_at=start
            )


def _find_label_column(scanner: SheetScanner) -> int | None:
    rows = [scanner.get_row(row)[:_MAX_LABEL_COLUMNS] for row in scanner.top_rows]
    counts = []
    for cells in map(set, zip(*rows, strict=True)):
        parameters = sum(map(scanner.is_parameter, cells))
        counts.append(parameters and parameters + len(scanner.get_roles(list(cells))))
    return int(np.argmax(counts)) if any(counts) else None


def _collect_row_labels(scanner: SheetScanner, column: int) -> Codes:
    """Return the label of each row. A certificate puts those above its results in a later column."""
    labels = scanner.grid[:, column].copy()
    for row in scanner.top_rows:
        cells = scanner.get_row(row)[column : column + _MAX_LABEL_COLUMNS]
        if scanner.is_parameter(cells[0]):
            break
        if not scanner.get_role(cells[0]):
            offset = next((offset for offset, cell in enumerate(cells) if scanner.get_role(cell)), 0)
            labels[row] = scanner.grid[row, column + offset]
    return labels


def _has_dates(scanner: SheetScanner, row: int, column: int, labelled: bool) -> bool:
    cells = [cell for cell in scanner.get_row(row)[column + 1 : column + MAX_SCANNED_COLUMNS] if cell]
    if labelled:
        return any(is_date(cell) or re.fullmatch(r"\d{5}|\d{8}", cell) for cell in cells)
    return sum(map(is_date, cells)) > sum(map(is_number, cells))


def _find_block_start(
    scanner: SheetScanner, floor: int, dates: int, is_parameter: Mask, has_role: Mask
) -> int:
    """A block starts with the rows that describe it, just above its dates."""
    above = range(dates - 1, max(floor, dates - MAX_PREAMBLE_ROWS), -1)
    stop = next((row for row in above if is_parameter[row]), above[-1] - 1 if above else dates - 1)
    return next(
        (row for row in range(stop + 1, dates) if has_role[row] or scanner.read_metadata(row, row + 1)), dates
    )


def _classify_columns(
    scanner: SheetScanner, grid: Codes, first: int, is_parameter: Mask
) -> tuple[Codes, list[str], list[str]]:
    """The columns that are samples, and the cells of those that hold units and limits."""
    samples, units, limits = [], [""] * len(is_parameter), [""] * len(is_parameter)
    head = int(is_parameter.argmax())
    for column in range(first + 1, len(grid)):
        cells = [normalize_text(cell) for cell in scanner.workbook.get_texts(grid[column])]
        results = [cell for cell, is_result in zip(cells, is_parameter, strict=True) if is_result and cell]
        roles = set() if any(map(is_date, cells[:head])) else scanner.get_roles(cells[:head])
        if not any(units) and 2 * sum(bool(find_unit(cell)) for cell in results) > len(results):
            units = [strip_unit_brackets(cell) for cell in cells]
        elif ColumnRole.LIMIT in roles:
            limits = cells
        elif any(cells) and not roles & _DESCRIPTOR_ROLES:
            samples.append(column)
    return np.array(samples, np.int32), units, limits
