"""The sampling depth of each result, in metres."""

import math
import re

import numpy as np

from measurements.parsing.io.workbook import Codes, Floats, Workbook
from measurements.parsing.reference.codes import CLEAN, LOOKUPS
from measurements.parsing.roles import ColumnRole
from measurements.parsing.values.numbers import is_no_data, parse_number, parse_numbers, round_significant
from measurements.parsing.values.qualifiers import CodeInterpreter
from measurements.parsing.values.units import find_unit

_RANGE = re.compile(r"([\d.,]+) ?(?:m ?)?(?:-|–|to|à|bis) ?([\d.,]+) ?(\D*)")
_CALIFORNIA_NO_DATA = -88


def parse_depths(interpreter: CodeInterpreter) -> Floats:
    """Return the depths. A range gives its middle; words and unknown units go to `interpreter` as codes."""
    workbook, results = interpreter.workbook, interpreter.results
    depths = np.full(len(results.row), np.nan)
    factors = np.full(len(results.row), np.nan)
    for role in (ColumnRole.DEPTH, ColumnRole.DEPTH_TOP):
        if (cells := results.get(role)) is None:
            continue
        values, cell_factors, is_text = _parse_lengths(workbook, cells)
        is_needed = np.isnan(depths)
        interpreter.apply_column(
            (role, 0), np.where(is_text & is_needed, cells, 0), LOOKUPS[ColumnRole.LAYER]
        )
        if role == ColumnRole.DEPTH_TOP:  # a lower end alone is often the depth of the water
            lower_ends = _parse_lengths(workbook, results[ColumnRole.DEPTH_BOTTOM])[0]
            values = np.where(np.isnan(lower_ends), values, (values + lower_ends) / 2)
        depths[is_needed], factors[is_needed] = values[is_needed], cell_factors[is_needed]
    needs_unit = ~np.isnan(depths) & np.isnan(factors)
    if needs_unit.any():
        unit_cells = np.where(needs_unit, results[ColumnRole.DEPTH_UNIT], 0)
        interpreter.apply_column(
            (ColumnRole.DEPTH_UNIT, 0), unit_cells, lambda text: CLEAN if _get_metres(text) else None
        )
        units, positions = workbook.factorize_cells(unit_cells)
        factors[needs_unit] = np.array([_get_metres(unit) or 1 for unit in units])[positions[needs_unit]]
    rows = np.flatnonzero(~np.isnan(depths) & (factors != 1))
    depths[rows] = round_significant(depths[rows] * factors[rows])
    return depths


def _parse_lengths(workbook: Workbook, cells: Codes) -> tuple[Floats, Floats, np.ndarray]:
    """Return the numbers, the metres per unit written in the cell (or NaN), and the mask of other text."""
    used, positions = workbook.find_distinct(cells)
    numbers = parse_numbers(workbook, used)
    values, factors = numbers.value, np.full(len(used), np.nan)
    is_odd = np.isnan(values) if numbers.unit is None else np.isnan(values) | (numbers.unit > 0)
    for index in np.flatnonzero(is_odd & (used > 0)).tolist():
        text = workbook.get_text(used[index])
        if match := _RANGE.fullmatch(text):
            value, unit = (parse_number(match[1])[0] + parse_number(match[2])[0]) / 2, match[3]
        else:
            value, _mark, _style, unit = parse_number(text)
        factors[index] = _get_metres(unit) or math.nan
        values[index] = value if not unit or _get_metres(unit) else math.nan
    is_text = np.isnan(values) & (used > 0)
    values[is_no_data(values) | (values == _CALIFORNIA_NO_DATA)] = np.nan
    return np.abs(values)[positions], factors[positions], is_text[positions]  # some count downwards from zero


def _get_metres(text: str) -> float | None:
    unit = find_unit(text)
    return unit.factor if unit and unit.dimension == "length" else None
