"""Why files gave no value: the cause, as an ambiguity that names it."""

from measurements.parsing.columns.mapping import ColumnMapping
from measurements.parsing.issues import ParseIssue, format_address
from measurements.parsing.roles import ColumnRole
from measurements.parsing.types import Message
from measurements.parsing.values.date_parts import get_date_parts

# kind of problem -> the ambiguity that says how to take those results
_AMBIGUITY_KINDS = {
    "not_water": "only_other_media",
    "control": "only_controls",
    "year_only": "year_only",
    "unknown_unit": "unknown_unit",
    "unknown_basis": "unknown_unit",
    "no_table": "no_table",
}


def diagnose_table(file: str, mapping: ColumnMapping) -> Message:
    """Return what a table lacks that has rows and cannot be read."""
    if mapping.has_role(ColumnRole.DATE) or get_date_parts(mapping.roles):
        has_only_values = ColumnRole.VALUE in mapping.roles and not mapping.has_role(ColumnRole.PARAMETER)
        if has_only_values:
            label = mapping.table.labels[mapping.roles[ColumnRole.VALUE][0]]
            return Message("unnamed_values", {"file": file, "label": label})
        return Message("no_values", {"file": file})
    return Message("year_only" if mapping.has_role(ColumnRole.YEAR) else "no_dates", {"file": file})


def diagnose_problems(problems: list[ParseIssue], *, has_station_list: bool) -> Message:
    """Return the reason for which most results were left out."""
    problem = max(problems, key=lambda problem: (problem.count, problem.kind != "no_table"), default=None)
    if has_station_list and not (problem and problem.count):
        return Message("station_list")
    if problem is None:
        return Message("no_rows")
    example = next(
        (f"{format_address(*cell[:3])} “{cell[3][:60]}”" for cell in problem.cells), problem.subject
    )
    details = {"file": problem.file, "reason": problem.kind, "example": example, "label": problem.subject}
    return Message(_AMBIGUITY_KINDS.get(problem.kind, "all_left_out"), details)
