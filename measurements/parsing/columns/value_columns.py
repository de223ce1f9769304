"""Finding the columns of a table that hold values."""

import math
from collections import Counter

import numpy as np

from measurements.parsing.columns.companions import find_companions, has_only_signs
from measurements.parsing.columns.header_roles import is_about_instrument, is_counter
from measurements.parsing.columns.mapping import ColumnMapping, ValueColumn
from measurements.parsing.columns.resolver import USER_CHOICE_RANK, LabelContext, LabelResolver
from measurements.parsing.io.workbook import Workbook
from measurements.parsing.reference.aliases import FILLERS, SHORT_LABELS
from measurements.parsing.reference.row_labels import is_control
from measurements.parsing.roles import ColumnRole
from measurements.parsing.text import split_words
from measurements.parsing.types import ColumnInterpretation
from measurements.parsing.values.dates import is_date
from measurements.parsing.values.numbers import parse_number, parse_numbers

_RESULT_EXCLUSIONS = ("unknown_column", "control_column", "outranked")  # the others hold no results


def find_value_columns(workbook: Workbook, mapping: ColumnMapping, resolver: LabelResolver) -> None:
    """Fill in `mapping.value_columns` and `mapping.exclusions`."""
    if mapping.has_role(ColumnRole.PARAMETER):
        _find_long_columns(workbook, mapping)
    if not mapping.value_columns:
        _find_wide_columns(workbook, mapping, resolver)


def _find_long_columns(workbook: Workbook, mapping: ColumnMapping) -> None:
    table, roles = mapping.table, mapping.roles
    dated = [ValueColumn(column, date=label) for column, label in enumerate(table.labels) if is_date(label)]
    dated += [ValueColumn(column, month=month) for column, month in table.months.items()]
    mapping.value_columns = [ValueColumn(column) for column in roles.get(ColumnRole.VALUE, ())] or dated
    if ColumnRole.VALUE in roles and not table.source_indices:
        for column in mapping.get_unassigned_columns():
            if has_only_signs(workbook, mapping, column):
                roles.setdefault(ColumnRole.QUALIFIER, []).append(column)


def _find_wide_columns(workbook: Workbook, mapping: ColumnMapping, resolver: LabelResolver) -> None:
    table = mapping.table
    mapping.roles.pop(ColumnRole.ORDER, None)  # here it numbers the rows
    companions = find_companions(workbook, mapping, resolver)
    mapping.roles = {
        role: remaining
        for role, columns in mapping.roles.items()
        if (remaining := [column for column in columns if column not in companions])
    }
    unknown = []
    for column in mapping.get_unassigned_columns():
        ranked_role = resolver.get_role(table.labels[column])
        if column in companions or (ranked_role and ranked_role[0] != ColumnRole.DEPTH):
            continue
        value_column = ValueColumn(column, table.labels[column], table.units[column])
        value_column.companions = [(role, c) for c, (owner, role) in companions.items() if owner == column]
        kind = _find_exclusion(workbook, mapping, value_column, resolver)
        if kind == "unknown_column":
            unknown.append(value_column)
        elif kind:
            mapping.exclusions[column] = kind
        else:
            mapping.value_columns.append(value_column)
    # Where no column is known or has a unit, the named ones are all there is to import.
    takes_unknown = (
        not (mapping.value_columns or mapping.has_role(ColumnRole.VALUE, ColumnRole.PARAMETER))
        and mapping.has_role(ColumnRole.DATE, ColumnRole.YEAR)
        and _has_only_numbers(workbook, mapping)
    )
    for value_column in unknown:
        label = value_column.label
        if takes_unknown and label and not (is_counter(label) or resolver.resolve_label(label).code):
            mapping.value_columns.append(value_column)
        else:
            mapping.exclusions[value_column.column] = "unknown_column"
    _number_repeated_labels(mapping, resolver)


def _number_repeated_labels(mapping: ColumnMapping, resolver: LabelResolver) -> None:
    """Label columns with one header "DO #1" and "DO #2", so that a choice can name one of them."""
    totals = Counter((column.label, column.unit) for column in mapping.value_columns)
    counts: Counter[str] = Counter()
    for value_column in list(mapping.value_columns):
        label = value_column.label
        if totals[label, value_column.unit] > 1:
            counts[label] += 1
            value_column.label = mapping.table.labels[value_column.column] = f"{label} #{counts[label]}"
            resolver.legend.labels[value_column.label] = resolver.get_choice(label) or label
            if resolver.get_role(value_column.label):
                mapping.value_columns.remove(value_column)
                mapping.roles.setdefault(ColumnRole.IGNORE, []).append(value_column.column)


def _find_exclusion(
    workbook: Workbook, mapping: ColumnMapping, value_column: ValueColumn, resolver: LabelResolver
) -> str:
    """Return the kind of problem for which a column is left out, or ""."""
    label = value_column.label
    description = resolver.resolve_label(label, LabelContext(value_column.unit))
    if description.rank == USER_CHOICE_RANK:
        return ""
    if is_control(label) and not description.code:
        return "control_column"
    if is_about_instrument(label) or (description.code == "Q" and description.unit == "none"):
        return "instrument_column"
    if not _has_results(workbook, mapping, value_column.column):
        return "text_column"
    if description.unit or value_column.find_companion(ColumnRole.UNIT) is not None:
        return "" if description.code or (label and not is_counter(description.name)) else "unknown_column"
    key = "".join(word for word in split_words(label) if word not in FILLERS)
    is_symbol = len(key) == 2 and description.code in label  # "Pb", but not "PB"
    is_clear = len(key) > 2 or key in SHORT_LABELS or is_symbol or ColumnRole.UNIT in mapping.table.metadata
    return "" if description.code and is_clear else "unknown_column"


def describe_other_columns(workbook: Workbook, mapping: ColumnMapping) -> dict[int, ColumnInterpretation]:
    """Describe the columns that give no values, with the number of results in those that are left out."""
    roles = {column: role for role, columns in mapping.roles.items() for column in columns}
    exclusions, converted = dict(mapping.exclusions), set()
    for value_column in mapping.value_columns:
        column, outranked = value_column.column, value_column.outranked
        if outranked is not None and outranked[mapping.get_cells(column) > 0].all():
            exclusions[column] = "outranked"
        else:
            converted |= {column, *(companion for _role, companion in value_column.companions)}
    descriptions = {}
    for column, label in enumerate(mapping.table.labels):
        if (column in roles or column not in converted) and (
            examples := mapping.get_examples(workbook, column)
        ):
            has_results = exclusions.get(column) in _RESULT_EXCLUSIONS and not is_counter(label)
            count = _count_results(workbook, mapping, column) if has_results else 0
            role, exclusion = roles.get(column, ColumnRole.IGNORE), exclusions[column] if count else ""
            descriptions[column] = ColumnInterpretation(
                label, role, count=count, examples=examples, exclusion=exclusion
            )
    return descriptions


def _count_results(workbook: Workbook, mapping: ColumnMapping, column: int) -> int:
    numbers = parse_numbers(workbook, mapping.get_cells(column))
    return int(np.count_nonzero((numbers.mark > 0) | ~np.isnan(numbers.value)))


def _has_results(workbook: Workbook, mapping: ColumnMapping, column: int) -> bool:
    texts = workbook.get_texts(mapping.sample_cells(column)[:10])
    return (
        any(not math.isnan(parse_number(text)[0]) for text in texts)
        or _count_results(workbook, mapping, column) > 0
    )


def _has_only_numbers(workbook: Workbook, mapping: ColumnMapping) -> bool:
    """A column of numbers is a parameter of its own only if no column of text could be naming them."""
    samples = (
        workbook.get_texts(mapping.sample_cells(column)) for column in mapping.get_unassigned_columns()
    )
    return all(sum(text[-1:].isdigit() for text in texts) >= 0.8 * len(texts) for texts in samples)
