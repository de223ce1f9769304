"""The parse result, as the JSON that the import's page, the API and the commands all show."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from django.utils.translation import gettext as _

from core.common.export import Row, generate_csv_chunks
from measurements.importing import remedies
from measurements.importing.messages import ISSUE_MESSAGES, LOSSLESS_ISSUES, format_message
from measurements.importing.report_types import Ambiguity, ImportReport, Problem
from measurements.parsing.issues import ParseIssue, format_address
from measurements.parsing.types import Message, ParseResult

MAX_EXAMPLES = 20
MAX_PROBLEMS = 200
MAX_NOTES = 100
MAX_REFUSAL_PROBLEMS = 5


def describe_reading(reading: ParseResult) -> ImportReport:
    """Return the part of the report that does not depend on the stored data."""
    skipped_count = sum(problem.count for problem in reading.problems if problem.kind not in LOSSLESS_ISSUES)
    columns: dict[str, dict[str, Any]] = {}
    for column in reading.columns:
        columns.setdefault(column.label, asdict(column) | {"count": 0})["count"] += column.count
    counts = dict.fromkeys(("new", "unchanged", "changed", "flagged"), 0)
    return {
        "counts": {"read": reading.parts.row_count, **counts, "skipped": skipped_count},
        "columns": list(columns.values()),
        "headers": sorted(reading.headers),
        "named_stations": list(reading.named) if len(reading.named) == 1 else [],
        "problems": [_describe_problem(problem) for problem in reading.problems[:MAX_PROBLEMS]],
        "notes": describe_notes(reading),
        "doubts": list(
            {
                format_message(ambiguity): _describe_ambiguity(ambiguity) for ambiguity in reading.doubts
            }.values()
        ),
    }


def describe_notes(reading: ParseResult) -> list[str]:
    return list(dict.fromkeys(map(format_message, reading.notes)))[:MAX_NOTES]


def _describe_ambiguity(ambiguity: Message) -> Ambiguity:
    return {
        "kind": ambiguity.kind,
        "message": format_message(ambiguity),
        "choice": remedies.get_option_name(ambiguity),
        "option": " | ".join(map(remedies.format_command_options, remedies.list_remedies(ambiguity))),
        "label": ambiguity.details.get("label", ""),
        "codes": list(ambiguity.details["codes"]) if ambiguity.kind == "unknown_codes" else [],
    }


def _describe_problem(problem: ParseIssue) -> Problem:
    return {
        "kind": problem.kind,
        "message": str(ISSUE_MESSAGES[problem.kind]),
        "file": problem.file,
        "subject": problem.subject,
        "values": problem.count,
        "listed": len(problem.cells),
        "cells": [
            {"address": format_address(sheet, row, column), "row": row + 1, "text": text}
            for sheet, row, column, text in problem.cells[:MAX_EXAMPLES]
        ],
    }


def summarize_problems(report: ImportReport) -> list[str]:
    """Return one line for each of the problems that exclude the most values."""
    lines = []
    for problem in sorted(report["problems"], key=lambda entry: -entry["values"])[:MAX_REFUSAL_PROBLEMS]:
        cells = ", ".join(f"{cell['address']} “{cell['text']}”" for cell in problem["cells"][:3])
        lines.append(f"{problem['message']}: {f'{cells} {problem["subject"]}'.strip()}")
    return lines


def write_problems_csv(problems: list[ParseIssue]) -> Iterator[str]:
    def iterate_rows() -> Iterator[Row]:
        for problem in problems:
            reason = str(ISSUE_MESSAGES[problem.kind])
            for sheet, row, column, text in problem.cells:
                yield problem.file, format_address(sheet, row, column), text, reason, problem.subject
            if not problem.cells:
                yield problem.file, "", "", reason, problem.subject

    return generate_csv_chunks(
        [_("File"), _("Cell"), _("Content"), _("Reason"), _("Concerns")], iterate_rows()
    )
