"""The dates of a file's results, and their issue dates if they are forecasts."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from measurements.parsing import limits
from measurements.parsing.columns.mapping import ColumnMapping
from measurements.parsing.io.workbook import Workbook
from measurements.parsing.reference.row_labels import is_summary
from measurements.parsing.roles import ColumnRole
from measurements.parsing.types import Message, ParseResult
from measurements.parsing.values.dates import find_date_order
from measurements.parsing.values.melt import Results
from measurements.parsing.values.row_filter import RowFilter
from measurements.parsing.values.timestamps import DateCells, DateParser, Timestamps


class DateReader:
    """Call `split_cells` on every part in order, then `decide_order`, then `parse_dates` on each part."""

    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self._dates = DateParser(workbook)
        self._issue_dates: DateParser | None = None

    def split_cells(self, results: Results) -> DateCells:
        if results.get(ColumnRole.ISSUED) is not None and not self._issue_dates:
            self._issue_dates = DateParser(self.workbook)
        return self._dates.split_cells(results[ColumnRole.DATE], results.get(ColumnRole.TIME))

    def decide_order(
        self,
        parts: Iterable[Results],
        mapping: ColumnMapping,
        order: str,
        saved_order: str,
        reading: ParseResult,
    ) -> None:
        """`mapping` is that of the first table. What is assumed or in doubt goes to `reading`."""
        table, dates, issue_dates = mapping.table, self._dates, self._issue_dates
        headers = [f"{table.labels[c]} {table.units[c]}" for c in mapping.roles.get(ColumnRole.DATE, ())]
        hint = find_date_order(" ".join(headers)) or saved_order
        if issue_dates:
            both, issue_cells = DateParser(self.workbook), []  # either column may show the order of both
            for results in parts:
                both.split_cells(results[ColumnRole.DATE])
                issue_cells.append(results[ColumnRole.ISSUED])
            for parser, cells in product((both, issue_dates), issue_cells):
                parser.split_cells(cells)
            both.decide_order("", hint)
            order = order or both.order
            issue_dates.decide_order(order, hint)
        dates.decide_order(order, hint)
        if example := dates.ambiguous or (issue_dates and issue_dates.ambiguous):
            reading.doubts.append(Message("date_order", {"example": example, "file": self.workbook.name}))
        if dates.order and not dates.ambiguous:
            reading.notes.append(Message(f"order_{dates.order}"))
        if dates.swapped:
            reading.notes.append(Message("swapped"))

    def parse_dates(self, row_filter: RowFilter, cells: DateCells) -> tuple[Timestamps, Timestamps | None]:
        """Return the times and the issue times, and drop the results that lack one."""
        results, zones = row_filter.results, row_filter.results.get(ColumnRole.ZONE)
        timestamps = self._dates.build_timestamps(
            cells, zones, limits.MAX_LEAD_DAYS if self._issue_dates else 0
        )
        undated = np.flatnonzero(timestamps.unreadable & row_filter.keep_mask)
        for kind, role, matches in (
            ("summary", ColumnRole.DATE, is_summary),
            ("summary", ColumnRole.STATION, is_summary),
            ("year_only", ColumnRole.DATE, _is_year),
        ):
            mask = self.workbook.map_cells(results[role][undated], matches) > 0
            row_filter.drop_indices(kind, undated[mask], role)
            undated = undated[~mask]
        row_filter.drop_indices("bad_date", undated, ColumnRole.DATE)
        row_filter.drop_mask("impossible_date", timestamps.out_of_range, ColumnRole.DATE)
        if not self._issue_dates:
            return timestamps, None
        issue_cells = self._issue_dates.split_cells(results[ColumnRole.ISSUED])
        issue_times = self._issue_dates.build_timestamps(issue_cells, zones)
        row_filter.drop_mask("bad_date", issue_times.unreadable, ColumnRole.ISSUED)
        row_filter.drop_mask("impossible_date", issue_times.out_of_range, ColumnRole.ISSUED)
        return timestamps, issue_times


def _is_year(text: str) -> bool:
    return len(text) == 4 and text.isdigit() and text.startswith(("19", "20"))
