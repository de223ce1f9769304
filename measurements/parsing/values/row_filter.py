"""Tracking which results are left out, and why."""

from dataclasses import dataclass, field

import numpy as np

from measurements.parsing.io.workbook import Mask, Workbook
from measurements.parsing.issues import MAX_LISTED_CELLS, ParseIssue
from measurements.parsing.roles import ColumnRole
from measurements.parsing.values.melt import Key, Results


@dataclass
class _Entry:
    count: int = 0
    # The index in the file's results, the address and the text, for the lowest indices in ascending order.
    cells: list[tuple[int, tuple[str, int, int], str]] = field(default_factory=list)


class IssueLog:
    """The problems of one file. The outcome does not depend on the order in which they are added."""

    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self._entries: dict[tuple[str, str], _Entry] = {}

    def add_results(self, kind: str, subject: str, results: Results, indices: np.ndarray, key: Key) -> None:
        """`indices` ascend, and `key` names the column whose cells are listed."""
        entry = self._entries.setdefault((kind, subject), _Entry())
        entry.count += len(indices)
        listed = indices[:MAX_LISTED_CELLS]
        if len(entry.cells) == MAX_LISTED_CELLS:
            listed = listed[results.first_index + listed < entry.cells[-1][0]]
        if len(listed):
            texts = [
                text[:200]
                for text in self.workbook.get_texts(results.cells.get(key, results[key[0]])[listed])
            ]
            file_indices = (results.first_index + listed).tolist()
            entry.cells += zip(file_indices, results.locate_cells(listed, key), texts, strict=True)
            entry.cells = sorted(entry.cells)[:MAX_LISTED_CELLS]

    def list_problems(self) -> list[ParseIssue]:
        """Return the problems in the order of their first results."""
        problems = []
        for (kind, subject), entry in sorted(
            self._entries.items(), key=lambda item: (item[1].cells[0], item[0])
        ):
            texts_by_address = {address: text for _index, address, text in entry.cells}
            cells = [(*address, text) for address, text in sorted(texts_by_address.items())]
            problems.append(ParseIssue(kind, self.workbook.name, entry.count, subject, cells))
        return problems


class RowFilter:
    """A result is reported once, for the first reason that is found.

    `column` is the column whose cells the report lists: a role, or a key where several have that role.
    """

    def __init__(self, issue_log: IssueLog, results: Results) -> None:
        self.issue_log, self.workbook, self.results = issue_log, issue_log.workbook, results
        self.keep_mask = np.ones(len(results.row), bool)

    def drop_mask(self, kind: str, mask: Mask, column: ColumnRole | Key = ColumnRole.VALUE) -> None:
        self.drop_indices(kind, np.flatnonzero(mask & self.keep_mask), column)

    def drop_indices(
        self, kind: str, indices: np.ndarray, column: ColumnRole | Key = ColumnRole.VALUE, subject: str = ""
    ) -> None:
        self.keep_mask[indices] = False
        self.report_indices(kind, indices, column, subject)

    def report_indices(
        self, kind: str, indices: np.ndarray, column: ColumnRole | Key, subject: str = ""
    ) -> None:
        if len(indices):
            key = column if isinstance(column, tuple) else (column, 0)
            self.issue_log.add_results(kind, subject, self.results, indices, key)
