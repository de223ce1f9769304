"""A table that was found in a sheet."""

from dataclasses import dataclass, field

import numpy as np

from measurements.parsing.io.workbook import Grid, Mask, Sheet
from measurements.parsing.roles import ColumnRole


@dataclass
class SourceTable:
    """Rows of samples under a header. Where samples run across a sheet, `grid` is the block turned over."""

    sheet: Sheet
    grid: Grid
    header: int
    rows: np.ndarray
    labels: list[str]
    units: list[str]
    limits: list[str]  # of detection
    metadata: dict[ColumnRole, str] = field(default_factory=dict)  # "Station: A1" above the header
    months: dict[int, int] = field(default_factory=dict)  # column -> the month that heads it
    transposed_at: int | None = None  # the block's first row
    value_column: int | None = None  # a column headed by its station
    source_indices: tuple[np.ndarray, list[int]] | None = None  # the rows and columns of the sheet

    def locate_cell(self, row: int, column: int) -> tuple[str, int, int]:
        if self.source_indices:
            return self.sheet.name, int(self.source_indices[0][row]), self.source_indices[1][column]
        if self.transposed_at is None:
            return self.sheet.name, row, column
        return self.sheet.name, self.transposed_at + column, row

    def select_columns(self, columns: list[int]) -> SourceTable:
        rows = np.r_[self.header, self.rows]
        labels, units, limits = (
            [cells[c] for c in columns] for cells in (self.labels, self.units, self.limits)
        )
        grid, samples = self.grid[np.ix_(rows, columns)], np.arange(1, len(rows), dtype=np.int32)
        return SourceTable(
            self.sheet, grid, 0, samples, labels, units, limits, self.metadata, source_indices=(rows, columns)
        )

    def find_overlong_rows(self) -> Mask | bool:
        """The rows with more fields than the header. An unquoted decimal comma shifts what follows it."""
        if self.sheet.lengths is None or self.transposed_at is not None:
            return False
        header, rows = (
            (self.source_indices[0][0], self.source_indices[0][1:])
            if self.source_indices
            else (self.header, self.rows)
        )
        field_count = self.sheet.lengths[header]
        return (
            self.sheet.count_cells(field_count, rows) > 0 if field_count < self.sheet.grid.shape[1] else False
        )
