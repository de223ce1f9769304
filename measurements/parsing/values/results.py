"""The number, the censoring mark and the unit of each result."""

import numpy as np

from measurements.parsing.io.workbook import Codes
from measurements.parsing.roles import ColumnRole
from measurements.parsing.values.censoring import Censoring
from measurements.parsing.values.numbers import Numbers, is_no_data, parse_numbers
from measurements.parsing.values.qualifiers import CodeInterpreter
from measurements.parsing.values.row_filter import RowFilter


def parse_results(row_filter: RowFilter, interpreter: CodeInterpreter) -> tuple[Numbers, Codes]:
    """Return the numbers and their units. A non-detect without a number takes the limit beside it."""
    workbook, results = row_filter.workbook, row_filter.results
    numbers = parse_numbers(workbook, results[ColumnRole.VALUE])
    # Notes and titles among the rows hold neither a number nor a date, and are not results.
    row_filter.keep_mask &= ~(np.isnan(numbers.value) & (results[ColumnRole.DATE] == 0))
    row_filter.drop_mask("overlong", results.overlong)
    interpreter.add_texts("raw_qualifier", numbers.qualifier)
    interpreter.apply_coded_columns()
    np.maximum(numbers.mark, interpreter.marks, out=numbers.mark)
    units = results[ColumnRole.UNIT]
    if numbers.unit is not None:
        units = np.where(numbers.unit, numbers.unit, units)
    if (limits := results.get(ColumnRole.LIMIT)) is None:
        return numbers, units
    needs_limit = np.isnan(numbers.value) | ((numbers.value <= 0) & (numbers.mark == Censoring.BELOW))
    rows = np.flatnonzero(needs_limit & (numbers.mark > Censoring.NONE) & (limits > 0))
    limit_numbers = parse_numbers(workbook, limits[rows])
    is_usable = limit_numbers.value > 0
    rows = rows[is_usable]
    numbers.value[rows], numbers.style[rows] = limit_numbers.value[is_usable], limit_numbers.style[is_usable]
    numbers.mark[rows] = np.where(numbers.mark[rows] == Censoring.ABOVE, Censoring.ABOVE, Censoring.BELOW)
    limit_units = results[ColumnRole.LIMIT_UNIT][rows]
    units = units.copy()
    units[rows] = np.where(limit_units > 0, limit_units, units[rows])
    return numbers, units


def drop_missing_numbers(row_filter: RowFilter, numbers: Numbers) -> None:
    is_missing = np.isnan(numbers.value)
    row_filter.drop_mask("no_limit", is_missing & (numbers.mark > Censoring.NONE))
    row_filter.drop_mask("no_value", is_missing & (row_filter.results[ColumnRole.VALUE] == 0))
    row_filter.drop_mask("not_a_number", is_missing)
    row_filter.drop_mask("no_data", is_no_data(numbers.value))
