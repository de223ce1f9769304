"""Sorting the results of a file, a part at a time, into groups that are converted alike."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from measurements.parsing import limits
from measurements.parsing.columns.resolver import LabelContext, make_unit_label
from measurements.parsing.io.workbook import Codes, Floats, Mask, Workbook, group_rows
from measurements.parsing.roles import ColumnRole
from measurements.parsing.spool import Spool
from measurements.parsing.types import UnreadableFileError
from measurements.parsing.values.melt import TABLE_UNIT
from measurements.parsing.values.numbers import Numbers
from measurements.parsing.values.qualifiers import CodeInterpreter
from measurements.parsing.values.row_filter import RowFilter

_EXAMPLE_CELL_COUNT = 20


@dataclass
class Group:
    """The results that have one label in one context."""

    number: int
    label: str
    context: LabelContext
    table_unit: str
    is_in_rows: bool  # the label is a cell of a long table
    # These two depend on the other groups, and are set by `list_groups`.
    key: str = ""  # of `ImportOptions.columns`
    has_any_unit: bool = False  # some result with this label has a unit
    # The rest describe the results that are kept.
    count: int = 0
    headers: list[str] = field(default_factory=list)  # of the table that has the first
    first_cells: list[int] = field(default_factory=list)
    style_counts: Counter[int] = field(default_factory=Counter)  # by `DecimalStyle`
    style_examples: dict[int, int] = field(default_factory=dict)  # the first cell in each style


class GroupIndex:
    """Call `assign_groups` and `add_numbers` on every part in order, then `list_groups` once."""

    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self._groups: dict[tuple[str, ...], Group] = {}
        self._numbers: Spool[tuple[Floats, np.ndarray]] = Spool()

    def assign_groups(self, interpreter: CodeInterpreter, units: Codes) -> NDArray[np.int16]:
        """Return the `Group.number` of each result."""
        results = interpreter.results
        coded = [interpreter.get_texts(name) for name in ("modifier", "basis", "parameter")]
        columns = [
            ([""], None) if cells is None else self.workbook.factorize_cells(cells)
            for cells in (results[ColumnRole.PARAMETER], units, *coded, results.cells.get(TABLE_UNIT))
        ]
        first_rows, indices = group_rows(
            *(positions for _texts, positions in columns if positions is not None)
        )
        numbers = []
        for row in first_rows.tolist():
            key = tuple(texts[0 if positions is None else positions[row]] for texts, positions in columns)
            if key not in self._groups:
                self._add_group(key, is_in_rows=not results.get_source(row).value_column.label)
            numbers.append(self._groups[key].number)
        return np.array(numbers, np.int16)[indices]

    def add_numbers(self, row_filter: RowFilter, group_numbers: NDArray[np.int16], numbers: Numbers) -> None:
        groups, cells = list(self._groups.values()), row_filter.results[ColumnRole.VALUE]
        for number, rows in iter_group_rows(group_numbers, row_filter.keep_mask):
            group, styles = groups[number], numbers.style[rows]
            group.count += len(rows)
            group.headers = group.headers or row_filter.results.get_source(rows[0]).mapping.table.labels
            group.first_cells += cells[rows[: _EXAMPLE_CELL_COUNT - len(group.first_cells)]].tolist()
            for style, count in enumerate(np.bincount(styles).tolist()):
                if count:
                    group.style_counts[style] += count
                    group.style_examples.setdefault(style, cells[rows[(styles == style).argmax()]])
            self._numbers.append((numbers.value[rows], styles), len(rows), number)

    def list_groups(self) -> list[Group]:
        """Return the groups that have a result that is kept, in the order of the file."""
        units_by_label: dict[str, set[str]] = defaultdict(set)
        for group in self._groups.values():
            units_by_label[group.label] |= {group.context.unit} - {""}
        for group in self._groups.values():
            label, unit, label_units = group.label, group.context.unit, units_by_label[group.label]
            group.key = make_unit_label(label, unit) if group.is_in_rows or len(label_units) > 1 else label
            group.has_any_unit = bool(label_units)
            if not unit and len(label_units) == 1:  # a blank is the unit that the label's other results have
                group.context = replace(group.context, unit=next(iter(label_units)))
        return [group for group in self._groups.values() if group.count]

    def iter_numbers(self, group: Group) -> Iterator[tuple[Floats, np.ndarray]]:
        """Yield the `Numbers.value` and `Numbers.style` of the kept results, a part at a time."""
        return self._numbers.iter_items(group.number)

    def _add_group(self, key: tuple[str, ...], *, is_in_rows: bool) -> None:
        if len(self._groups) == limits.MAX_PARAMETERS:
            raise UnreadableFileError("too_many_parameters", most=limits.MAX_PARAMETERS)
        label, unit, modifiers, bases, replacement, table_unit = key
        basis = max(bases.split("; "))  # a formula rather than a reference temperature
        context = LabelContext(unit, tuple(filter(None, modifiers.split("; "))), basis, replacement)
        self._groups[key] = Group(len(self._groups), label, context, table_unit, is_in_rows)


def iter_group_rows(group_numbers: NDArray[np.int16], mask: Mask) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each group's number with its ascending indices in `mask`, if it has any."""
    rows = np.flatnonzero(mask)
    counts = np.bincount(group_numbers[rows])
    rows, stops = rows[np.argsort(group_numbers[rows], kind="stable")], counts.cumsum()
    for number in np.flatnonzero(counts).tolist():
        yield number, rows[stops[number] - counts[number] : stops[number]]
