"""The role of each column of a table, and its columns of values."""

from dataclasses import dataclass, field, replace

import numpy as np

from measurements.parsing.io.workbook import Codes, Mask, Workbook
from measurements.parsing.layout.tables import SourceTable
from measurements.parsing.roles import ColumnRole

SAMPLE_SIZE = 200


@dataclass
class ValueColumn:
    """A column of values."""

    column: int
    label: str = ""  # its parameter, unless a column of the table names that
    unit: str = ""
    date: str = ""  # likewise its date
    month: int = 0  # or only the month of it
    companions: list[tuple[ColumnRole, int]] = field(default_factory=list)  # (role, column)
    outranked: Mask | None = None  # by row: a better column gives this parameter at that row's station

    def find_companion(self, role: ColumnRole) -> int | None:
        return next((column for other, column in self.companions if other == role), None)


@dataclass
class ColumnMapping:
    table: SourceTable
    roles: dict[ColumnRole, list[int]]  # best first
    value_columns: list[ValueColumn] = field(default_factory=list)
    exclusions: dict[int, str] = field(default_factory=dict)  # column -> the kind of problem
    fill_down_rows: dict[int, np.ndarray] = field(default_factory=dict)  # column -> source row of each row

    def get_cells(self, column: int) -> Codes:
        return self.table.grid[self.fill_down_rows.get(column, self.table.rows), column]

    def select_rows(self, rows: slice) -> ColumnMapping:
        """Return a mapping that gives the cells of some of the table's rows."""
        fill_down_rows = {column: source_rows[rows] for column, source_rows in self.fill_down_rows.items()}
        return replace(
            self, table=replace(self.table, rows=self.table.rows[rows]), fill_down_rows=fill_down_rows
        )

    def sample_cells(self, column: int) -> Codes:
        """Some cells of a column that are not empty."""
        cells = self.table.grid[self.table.rows[: 5 * SAMPLE_SIZE], column]
        if not cells.any():
            cells = self.get_cells(column)
        return cells[cells > 0][:SAMPLE_SIZE]

    def get_examples(self, workbook: Workbook, column: int) -> tuple[str, ...]:
        texts = workbook.get_texts(self.sample_cells(column)[:20])
        return tuple(dict.fromkeys(text[:40] for text in texts))[:3]

    def coalesce_cells(self, role: ColumnRole) -> Codes:
        """For each row, the first cell that is not empty among the columns with a role."""
        columns = self.roles.get(role, [])
        cells = self.get_cells(columns[0]) if columns else np.zeros(len(self.table.rows), np.int32)
        for column in columns[1:]:
            cells = np.where(cells > 0, cells, self.get_cells(column))
        return cells

    def has_role(self, *roles: ColumnRole) -> bool:
        return any(role in self.roles or role in self.table.metadata for role in roles)

    def get_assigned_columns(self) -> set[int]:
        return {column for columns in self.roles.values() for column in columns}

    def get_unassigned_columns(self) -> list[int]:
        """Return the columns that have no role and are not empty."""
        assigned = self.get_assigned_columns()
        return [c for c in range(len(self.table.labels)) if c not in assigned and self.sample_cells(c).size]
