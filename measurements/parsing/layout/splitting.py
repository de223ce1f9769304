"""A table that has no column of stations may still hold several. It becomes a table for each."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from measurements.parsing.columns.header_roles import is_counter
from measurements.parsing.io.workbook import Codes
from measurements.parsing.layout.scanner import (
    SheetScanner,
    is_number,
)
from measurements.parsing.layout.tables import SourceTable
from measurements.parsing.reference.row_labels import is_summary, is_summary_station
from measurements.parsing.roles import STATION_ROLES, ColumnRole
from measurements.parsing.values.dates import is_date
from measurements.parsing.values.numbers import parse_numbers

_MAX_SECTIONS = 5000
_MAX_SHARED_COLUMNS = 30
_SAMPLE_SIZE = 50
_PROOF_ROW_COUNT = 5000
_MIN_CONSTANT_COUNT = 2
_MIN_IDENTIFIER = 20  # below it, a constant column can be a pH or a concentration


def split_by_station(scanner: SheetScanner, table: SourceTable) -> list[SourceTable]:
    if scanner.get_roles(table.labels) & STATION_ROLES:
        return [table]
    if table.months:
        return _split_sections(scanner, table) or [table]
    return (
        _split_column_groups(scanner, table)
        or _split_station_columns(scanner, table)
        or _split_sections(scanner, table)
        or [table]
    )


def _select_station(table: SourceTable, station: str, columns: list[int]) -> SourceTable:
    return replace(table.select_columns(columns), metadata=table.metadata | {ColumnRole.STATION: station})


def _split_column_groups(scanner: SheetScanner, table: SourceTable) -> list[SourceTable]:
    """The same parameters come again and again, each time under the name of a station."""
    parameters = [label for label in table.labels if scanner.is_parameter(label)]
    if not table.header or len(set(parameters)) == len(parameters):
        return []
    groups: dict[str, list[int]] = {}
    shared: list[int] = []
    station, counts = "", Counter(table.labels)
    for column, (label, above) in enumerate(
        zip(table.labels, scanner.get_row(table.header - 1), strict=True)
    ):
        station = above or station
        is_in_group = station and (counts[label] > 1 or not scanner.get_role(label))
        (groups.setdefault(station, []) if is_in_group else shared).append(column)
    if len(groups) < 2 or any(is_summary(name) or is_date(name) for name in groups):
        return []
    shared = [column for column in shared if table.labels[column]]
    return [_select_station(table, name, shared + group_columns) for name, group_columns in groups.items()]


def _split_station_columns(scanner: SheetScanner, table: SourceTable) -> list[SourceTable]:
    """The parameter is named in the rows or above the table, and each station heads its own values."""
    roles = scanner.get_roles(table.labels)
    if (
        ColumnRole.PARAMETER not in roles | table.metadata.keys()
        or ColumnRole.VALUE in roles
        or table.metadata.keys() & STATION_ROLES
    ):
        return []
    unassigned = [
        column
        for column, label in enumerate(table.labels)
        if label
        and (is_summary(label) or not scanner.get_role(label))
        and not (is_date(label) or is_counter(label) or is_summary_station(label))
        and _sample_cells(table, column).size
    ]
    stations = [
        column
        for column in unassigned
        if any(map(is_number, scanner.workbook.get_texts(_sample_cells(table, column))))
    ]
    # An unexplained column of text could be the one that names the stations.
    if len(stations) < 2 or len(stations) < len(unassigned):
        return []
    stations = _verify_station_columns(scanner, table, stations)
    shared = [c for c, label in enumerate(table.labels) if c not in stations and (label or not c)][
        :_MAX_SHARED_COLUMNS
    ]
    return [
        replace(_select_station(table, table.labels[column], [*shared, column]), value_column=len(shared))
        for column in stations
    ]


def _verify_station_columns(scanner: SheetScanner, table: SourceTable, columns: list[int]) -> list[int]:
    """Return `columns` without summaries of the others, or none if they do not all behave as results.

    A coordinate, a year or an identifier stays the same from one parameter, or one date, to the next.
    """
    cells = table.grid[table.rows[:_PROOF_ROW_COUNT]]
    numbers = [parse_numbers(scanner.workbook, cells[:, column]) for column in columns]
    values = pd.DataFrame(
        {c: np.where(n.mark, np.nan, n.value) for c, n in zip(columns, numbers, strict=True)}
    )
    roles = list(map(scanner.get_role, table.labels))
    if ColumnRole.PARAMETER in roles:
        names = scanner.workbook.factorize_cells(cells[:, roles.index(ColumnRole.PARAMETER)])[1]
    else:
        names = np.zeros(len(cells), np.int32)
    for column in columns:
        by_parameter = values[column].replace(0, np.nan).groupby(names).median().dropna()
        is_constant = values[column].count() >= _MIN_CONSTANT_COUNT and values[column].nunique() == 1
        is_large = values[column].abs().min() >= _MIN_IDENTIFIER
        if (is_constant and is_large) or (len(by_parameter) > 1 and by_parameter.nunique() == 1):
            return []
        if len(by_parameter) > 1 and is_large and by_parameter.max() < 1.01 * by_parameter.min():
            return []

    def is_aggregate(column: int) -> bool:
        others = values.drop(columns=[c for c in columns if is_summary(table.labels[c])])
        aggregates = (others.agg(name, axis=1) for name in ("mean", "min", "max", "sum", "count", "std"))
        return any(np.allclose(values[column], a, rtol=0.02, atol=0.05, equal_nan=True) for a in aggregates)

    return [column for column in columns if not (is_summary(table.labels[column]) and is_aggregate(column))]


def _sample_cells(table: SourceTable, column: int) -> Codes:
    cells = table.grid[table.rows, column]
    return cells[cells > 0][:_SAMPLE_SIZE]


def _split_sections(scanner: SheetScanner, table: SourceTable) -> list[SourceTable]:
    """Rows such as "Station: A1" stand between those of samples."""
    short = np.flatnonzero(scanner.cell_counts[table.rows] <= 2)[:_MAX_SECTIONS].tolist()
    metadata = {index: scanner.read_metadata(table.rows[index], table.rows[index] + 1) for index in short}
    starts = [index for index in short if metadata[index].keys() & STATION_ROLES]
    if not starts:
        return []
    shared = {role: text for role, text in table.metadata.items() if role not in STATION_ROLES}
    return [replace(table, rows=table.rows[: starts[0]])] + [
        replace(table, rows=table.rows[start + 1 : end], metadata=shared | metadata[start])
        for start, end in pairwise([*starts, len(table.rows)])
    ]
