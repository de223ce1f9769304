"""Finding the tables of a sheet."""

from itertools import pairwise

import numpy as np

from measurements.parsing.layout.headers import build_table
from measurements.parsing.layout.scanner import (
    MAX_PREAMBLE_ROWS,
    MAX_SCANNED_COLUMNS,
    SheetScanner,
    is_number,
)
from measurements.parsing.layout.splitting import split_by_station
from measurements.parsing.layout.tables import SourceTable
from measurements.parsing.layout.transposed import iter_transposed_tables
from measurements.parsing.roles import STATION_ROLES, ColumnRole
from measurements.parsing.values.dates import is_date, parse_month

_TIME_ROLES = {ColumnRole.DATE, ColumnRole.TIME, ColumnRole.YEAR}


def find_measurement_tables(scanner: SheetScanner) -> list[SourceTable]:
    """Those that are recognised; failing that, the best guess, for the user to explain."""
    first_column = scanner.workbook.get_texts(scanner.grid[scanner.top_rows, 0])
    if {ColumnRole.PARAMETER, ColumnRole.VALUE, ColumnRole.DATE} <= scanner.get_roles(first_column):
        return []  # instructions, which list the columns of a table and give examples
    scores = {row: score for row in scanner.top_rows if (score := _score_header(scanner, row))}
    ranked = sorted(scores, key=lambda row: -scores[row])
    header = next((row for row in ranked if _is_complete(scanner, row)), None)
    if header is None and (blocks := list(iter_transposed_tables(scanner))):
        return blocks
    if header is None and not (ranked and scores[ranked[0]] >= 2):
        header = scanner.find_row_above_dates()
    if header is None and ranked:
        header = ranked[0]
    if header is None:
        return []
    return [
        part for table in _split_stacked_tables(scanner, header) for part in split_by_station(scanner, table)
    ]


def find_station_tables(scanner: SheetScanner) -> list[SourceTable]:
    rows = scanner.find_first_rows(cells=1)
    roles = [scanner.get_roles(scanner.get_nonempty_cells(row)) for row in rows]
    scores = [len(row_roles) if row_roles & STATION_ROLES else 0 for row_roles in roles]
    return _split_stacked_tables(scanner, rows[int(np.argmax(scores))]) if any(scores) else []


def _score_header(scanner: SheetScanner, row: int) -> float:
    """How many names we know in a row that could be a header."""
    cells = scanner.get_nonempty_cells(row)
    if not _is_pivot(scanner, row) and (
        any(map(is_date, cells)) or 2 * sum(map(is_number, cells)) > len(cells)
    ):
        return 0
    roles = scanner.get_roles(cells)
    return len(roles) + sum(map(scanner.is_parameter, cells)) + (ColumnRole.DATE in roles) / 2


def _is_pivot(scanner: SheetScanner, row: int) -> bool:
    """Dates or months head the columns."""
    cells = scanner.get_nonempty_cells(row)
    roles = scanner.get_roles(cells)
    if ColumnRole.DATE in roles or not roles:
        return False
    if any(map(is_date, cells)):
        return bool(
            roles & STATION_ROLES and (ColumnRole.PARAMETER in roles or scanner.find_title_parameter(row))
        )
    return any(map(parse_month, cells)) and bool(
        scanner.find_month_columns(cells, scanner.read_metadata(0, row))
    )


def _is_complete(scanner: SheetScanner, row: int) -> bool:
    """Whether a header tells when and what was measured."""
    if _is_pivot(scanner, row):
        return True
    cells = scanner.get_nonempty_cells(row)
    roles = scanner.get_roles(cells)
    metadata = scanner.read_metadata(0, row) if ColumnRole.PARAMETER in roles else {}
    if ColumnRole.DATE in metadata:  # the certificate of one sample, or of one day's stations
        return ColumnRole.VALUE in roles or not metadata.keys() & {*STATION_ROLES, ColumnRole.SAMPLE}
    if ColumnRole.VALUE not in roles and not any(map(scanner.is_parameter, cells)):
        return False
    below = [scanner.get_row(other)[:MAX_SCANNED_COLUMNS] for other in scanner.top_rows if other > row][:4]
    dated = (2 * sum(map(is_date, column)) > len(below) for column in zip(*below, strict=True))
    return bool(roles & _TIME_ROLES) or any(dated)


def _split_stacked_tables(scanner: SheetScanner, header: int) -> list[SourceTable]:
    """A header may come again further down, for another station and with other columns."""
    keys = [
        (role not in _TIME_ROLES, c)
        for c, role in enumerate(map(scanner.get_role, scanner.get_row(header)))
        if role
    ]
    column = min(keys)[1] if keys else int(scanner.grid[header].argmax())
    label = scanner.workbook.get_text(scanner.grid[header, column])
    header_rows: list[int] = []
    for row in scanner.workbook.find_text(scanner.grid[:, column], label):
        follows = bool(header_rows) and row == header_rows[-1] + 1  # merged over two rows
        if row == header or (not follows and _is_header(scanner, row)):
            header_rows.append(row)
    tables, start = [], 0
    for row, end in pairwise([*header_rows, len(scanner.grid)]):
        table = build_table(scanner, row, end, scanner.read_metadata(start, row))
        if end < len(scanner.grid):  # what is said of the next table is no row of this one
            described = [
                last
                for last in table.rows[-MAX_PREAMBLE_ROWS:].tolist()
                if scanner.read_metadata(last, last + 1)
            ]
            table.rows = table.rows[~np.isin(table.rows, described)]
        tables.append(table)
        start = row + 1
    return tables


def _is_header(scanner: SheetScanner, row: int) -> bool:
    cells = scanner.get_nonempty_cells(row)
    roles = scanner.get_roles(cells)
    name_count = len(roles) + sum(map(scanner.is_parameter, cells))
    if name_count and sum(map(bool, map(parse_month, cells))) > 1:
        return True
    return name_count > 1 and (ColumnRole.PARAMETER in roles or not any(map(is_date, cells)))
