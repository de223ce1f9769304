"""Tables of any layout to one list of results, each with the cells that describe it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from measurements.parsing import limits
from measurements.parsing.columns.labels import parse_label
from measurements.parsing.columns.mapping import ColumnMapping, ValueColumn
from measurements.parsing.formats import IMPLIED_UNITS
from measurements.parsing.io.workbook import Codes, Mask, Workbook
from measurements.parsing.roles import CODED_ROLES, ColumnRole
from measurements.parsing.values.date_parts import compose_dates, compose_times, get_date_parts
from measurements.parsing.values.dates import find_zone

type Key = tuple[ColumnRole, int]  # a role, and which of the columns with that role
type Cells = Codes | int  # a code for each row, or one for all
TABLE_UNIT = (ColumnRole.UNIT, 1)  # stated above a table, for what has no unit and can be in that one
_METADATA_ROLES = (
    *(ColumnRole.DATE, ColumnRole.TIME, ColumnRole.ZONE, ColumnRole.PARAMETER),
    *(ColumnRole.MEDIUM, ColumnRole.LABORATORY, ColumnRole.SAMPLE),
)
_CUMULATIVE_ROLES = (*CODED_ROLES, ColumnRole.COMMENT)  # every column applies
_COALESCED_ROLES = (  # the first cell that is not empty applies
    *(ColumnRole.DATE, ColumnRole.TIME, ColumnRole.ZONE, ColumnRole.PARAMETER, ColumnRole.UNIT),
    *(ColumnRole.LIMIT, ColumnRole.LIMIT_UNIT, ColumnRole.SENSOR, ColumnRole.ISSUED),
    *(ColumnRole.FLAG, ColumnRole.FLAG_CODE, ColumnRole.FLAG_SOURCE, ColumnRole.RAW_QUALIFIER),
    *(ColumnRole.METHOD, ColumnRole.LABORATORY, ColumnRole.SAMPLE),
    *(ColumnRole.DEPTH, ColumnRole.DEPTH_TOP, ColumnRole.DEPTH_BOTTOM, ColumnRole.DEPTH_UNIT),
)


@dataclass
class Source:
    """The results of one column of values."""

    mapping: ColumnMapping
    value_column: ValueColumn
    columns: dict[Key, int]  # where the cells come from, if from a column

    def get_label(self, key: Key) -> str:
        return self.mapping.table.labels[self.columns[key]] if key in self.columns else key[0].value


@dataclass
class _Piece:
    """The results of one source in some consecutive rows."""

    source: Source
    cells: dict[Key, Cells]
    row: Codes
    outranked: Mask
    overlong: Mask


@dataclass
class Results:
    """Consecutive results of a file, which are ordered by table, then column, then row."""

    first_index: int  # among all the results of the file
    cells: dict[Key, Codes]
    row: Codes
    outranked: Mask  # see `ValueColumn.outranked`
    overlong: Mask  # its line has more fields than the header
    sources: list[Source]
    starts: np.ndarray  # the index of the first result of each source, and then the total

    def get(self, role: ColumnRole) -> Codes | None:
        return self.cells.get((role, 0))

    def __getitem__(self, role: ColumnRole) -> Codes:
        return self.cells.get((role, 0), np.broadcast_to(np.int32(0), self.row.shape))

    def get_keys(self, role: ColumnRole) -> list[Key]:
        return [key for key in self.cells if key[0] == role]

    def get_source(self, index: int) -> Source:
        return self.sources[np.searchsorted(self.starts, index, "right") - 1]

    def locate_cells(self, indices: np.ndarray, key: Key) -> Iterator[tuple[str, int, int]]:
        """Yield the sheet, row and column of the cell under `key` for each of some results."""
        source_indices = np.searchsorted(self.starts, indices, "right") - 1
        for source_index, row in zip(source_indices.tolist(), self.row[indices].tolist(), strict=True):
            source = self.sources[source_index]
            yield source.mapping.table.locate_cell(row, source.columns.get(key, source.value_column.column))


def melt_tables(
    workbook: Workbook, mappings: list[ColumnMapping], stations: list[Codes]
) -> Iterator[Results]:
    """Yield the results in parts of at most `limits.PART_SIZE`, or nothing if there is no result."""
    pieces: list[_Piece] = []
    first_index = result_count = 0
    for mapping, station_cells in zip(mappings, stations, strict=True):
        for piece in _iter_pieces(workbook, mapping, station_cells):
            if result_count and len(piece.row) and result_count + len(piece.row) > limits.PART_SIZE:
                yield _join_pieces(pieces, first_index)
                pieces, first_index, result_count = [], first_index + result_count, 0
            pieces.append(piece)
            result_count += len(piece.row)
    if result_count:
        yield _join_pieces(pieces, first_index)


def _iter_pieces(workbook: Workbook, mapping: ColumnMapping, station_cells: Codes) -> Iterator[_Piece]:
    table = mapping.table
    columns = {(role, n): c for role, indices in mapping.roles.items() for n, c in enumerate(indices)}
    is_overlong = np.broadcast_to(table.find_overlong_rows(), table.rows.shape)
    # A transposed table has few rows, and `_get_row_cells` needs all of them.
    step = limits.PART_SIZE if table.transposed_at is None else limits.MAX_COLUMNS

    @lru_cache(maxsize=1)
    def select_rows(start: int) -> tuple[ColumnMapping, dict[Key, Cells]]:
        rows = slice(start, start + step)
        selection = mapping.select_rows(rows)
        return selection, _get_row_cells(workbook, selection) | {(ColumnRole.STATION, 0): station_cells[rows]}

    for value_column in mapping.value_columns:
        source = Source(mapping, value_column, dict(columns))
        is_outranked = np.broadcast_to(
            False if value_column.outranked is None else value_column.outranked, table.rows.shape
        )
        for start in range(0, max(len(table.rows), 1), step):
            selection, row_cells = select_rows(start)
            cells = dict(row_cells)
            mask = _add_column_cells(workbook, source, selection, cells)
            yield _Piece(
                source,
                {
                    key: codes[mask] if isinstance(codes, np.ndarray) else codes
                    for key, codes in cells.items()
                },
                *(array[start : start + step][mask] for array in (table.rows, is_outranked, is_overlong)),
            )


def _join_pieces(pieces: list[_Piece], first_index: int) -> Results:
    starts = np.cumsum([0, *(len(piece.row) for piece in pieces)])
    cells: dict[Key, Codes] = defaultdict(lambda: np.zeros(starts[-1], np.int32))
    for piece, start, end in zip(pieces, starts, starts[1:], strict=False):
        for key, codes in piece.cells.items():
            cells[key][start:end] = codes
    return Results(
        first_index,
        dict(cells),
        np.concat([piece.row for piece in pieces]),
        np.concat([piece.outranked for piece in pieces]),
        np.concat([piece.overlong for piece in pieces]),
        [piece.source for piece in pieces],
        starts,
    )


def _add_column_cells(
    workbook: Workbook, source: Source, mapping: ColumnMapping, cells: dict[Key, Cells]
) -> Mask | slice:
    """Add to `cells` a column's values in the rows of `mapping`, and what its header and companions say.

    Return the rows that have a result.
    """
    value_column = source.value_column
    cells[ColumnRole.VALUE, 0] = values = mapping.get_cells(value_column.column)
    source.columns[ColumnRole.VALUE, 0] = value_column.column
    for role, text in (
        (ColumnRole.PARAMETER, value_column.label),
        (ColumnRole.UNIT, value_column.unit),
        (ColumnRole.DATE, value_column.date),
        (ColumnRole.LIMIT, mapping.table.limits[value_column.column]),
    ):
        if text:
            cells[role, 0] = workbook.add_text(text)
    if value_column.month:
        cells[ColumnRole.DATE, 0] = compose_dates(workbook, mapping, value_column.month)
    counts = Counter(role for role, _index in cells if role in _CUMULATIVE_ROLES)
    for role, column in value_column.companions:
        key = role, counts[role]
        cells[key], source.columns[key] = mapping.get_cells(column), column
        counts[role] += role in _CUMULATIVE_ROLES
    if (value_column.label or value_column.date or value_column.month) and not values.all():
        return values > 0
    return slice(None)


def _get_row_cells(workbook: Workbook, mapping: ColumnMapping) -> dict[Key, Cells]:
    """Return the cells that apply to all the values of each row."""
    table, roles = mapping.table, mapping.roles
    cells: dict[Key, Cells] = {}
    for role in _METADATA_ROLES:
        if role in table.metadata and not (role == ColumnRole.TIME and ColumnRole.DATE in roles):
            cells[role, 0] = workbook.add_text(table.metadata[role])
    for role in (ColumnRole.TIME, ColumnRole.DATE):
        for column in roles.get(role, ()):
            if zone := find_zone(f"{table.labels[column]} {table.units[column]}"):
                cells[ColumnRole.ZONE, 0] = workbook.add_text(zone)
    if ColumnRole.DATE not in roles and get_date_parts(roles):
        cells[ColumnRole.DATE, 0] = compose_dates(workbook, mapping)
    if ColumnRole.UNIT in table.metadata:
        cells[TABLE_UNIT] = workbook.add_text(table.metadata[ColumnRole.UNIT])
    for column in roles.get(ColumnRole.VALUE, ()):
        label = table.labels[column] if table.value_column is None else ""
        cells[ColumnRole.UNIT, 0] = workbook.add_text(table.units[column] or parse_label(label).unit)
    for column in (roles.get(ColumnRole.DEPTH) or roles.get(ColumnRole.DEPTH_TOP, []))[:1]:
        label = table.labels[column]
        unit = IMPLIED_UNITS.get(label) or table.units[column] or parse_label(label).unit
        bracketed_word = re.search(r"[(\[](\w+)", label)  # an unknown unit must not pass for metres
        cells[ColumnRole.DEPTH_UNIT, 0] = workbook.add_text(
            unit or (bracketed_word[1] if bracketed_word else "")
        )
    cells |= {(role, 0): mapping.coalesce_cells(role) for role in _COALESCED_ROLES if role in roles}
    for role in _CUMULATIVE_ROLES:
        cells |= {(role, n): mapping.get_cells(column) for n, column in enumerate(roles.get(role, ()))}
    if {ColumnRole.TIME, ColumnRole.MINUTE} <= roles.keys():
        cells[ColumnRole.TIME, 0] = compose_times(workbook, mapping)
    if table.transposed_at is not None and np.count_nonzero(cells.get((ColumnRole.DATE, 0), 0)) == 1:
        stations = mapping.coalesce_cells(ColumnRole.STATION) | mapping.coalesce_cells(ColumnRole.NAME)
        if np.count_nonzero(stations) > 1:  # several stations on one day
            cells[ColumnRole.DATE, 0] = int(np.max(cells[ColumnRole.DATE, 0]))
    return cells
