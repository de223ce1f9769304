from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from measurements.importing.cli import ImportCommand, add_format_arguments, parse_pair
from measurements.importing.conflicts import ConflictResolution, resolve_conflicts
from measurements.importing.remedies import INCLUDE_OPTIONS, format_command_options, is_result_column
from measurements.importing.report_types import ImportReport
from measurements.models import BatchKind, ImportBatch
from measurements.parsing.types import CodeAnswer
lazy from measurements.importing.base import ParsedImport

MAX_PRINTED_VALUES = 5


def parse_code_answer(text: str) -> tuple[str, str]:
    key, answer = parse_pair(text)
    if ":" not in key or answer not in CodeAnswer:
        raise ArgumentTypeError(
            f"“{text}” is not COLUMN:CODE=ANSWER, with ANSWER one of {', '.join(CodeAnswer)}"
        )
    return key, answer


class Command(ImportCommand):
    help = (
        "Import measurements from the files of agencies, laboratories and loggers, all at once or not at all."
    )
    kind = BatchKind.FILE

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add_format_arguments(parser)
        parser.add_argument(
            "--code",
            action="append",
            default=[],
            type=parse_code_answer,
            dest="codes",
            metavar="COLUMN:CODE=ANSWER",
            help=f"what a code means: {', '.join(CodeAnswer)}. CODE * stands for all unknown codes",
        )
        parser.add_argument(
            "--include-other-media", action="store_true", help="also store groundwater, effluent and so on"
        )
        parser.add_argument(
            "--include-controls", action="store_true", help="also store blanks and other control samples"
        )
        parser.add_argument(
            "--conflicts",
            default="",
            choices=ConflictResolution.values,
            help="where a new value meets a correction by hand: keep the correction, or accept the new value",
        )

    def store_import(self, parsed: ParsedImport, options: dict[str, Any]) -> ImportBatch:
        batch = super().store_import(parsed, options)
        parsed.report["counts"]["open_conflicts"] = resolve_conflicts(batch, options["conflicts"], None)
        return batch

    def format_details(self, report: ImportReport) -> Iterator[str]:
        if columns := [column for column in report["columns"] if is_result_column(column)]:
            yield _("Columns of results were left out: %(labels)s. Take one with %(option)s.") % {
                "labels": "; ".join(f"{column['label']} ({column['count']:,})" for column in columns),
                "option": format_command_options(["--map", f"{columns[0]['label']}=PARAMETER (UNIT)"]),
            }
        if new_codes := [parameter["code"] for parameter in report["parameters"] if parameter["new"]]:
            yield _("New parameters: %(codes)s") % {"codes": "; ".join(new_codes)}
        for kind, name in INCLUDE_OPTIONS.items():
            if problems := [problem for problem in report["problems"] if problem["kind"] == kind]:
                yield _("%(reason)s: %(count)s left out. Take them with %(option)s.") % {
                    "reason": problems[0]["message"],
                    "count": sum(problem["values"] for problem in problems),
                    "option": f"--{name.replace('_', '-')}",
                }
        for row in report["conflicts"][:MAX_PRINTED_VALUES]:
            yield (
                _("Conflict: %(station)s %(date)s %(parameter)s is %(value)s, corrected to %(before)s") % row
            )
        counts = report["counts"]
        if conflict_count := counts.get("open_conflicts", counts["conflicts"]):
            yield _(
                "Conflicts with corrections made by hand: %(count)d. The corrections stay until you settle "
                "them, on the import's page or with --conflicts keep or --conflicts accept."
            ) % {"count": conflict_count}
        for row in report["changes"][:MAX_PRINTED_VALUES]:
            yield _("Changed: %(station)s %(date)s %(parameter)s from %(before)s to %(value)s %(unit)s") % row
        for flagged in report["flagged"][:MAX_PRINTED_VALUES]:
            yield _("Flagged (%(flag)s): %(station)s %(date)s %(parameter)s %(value)s %(unit)s") % flagged

    def format_summary(self, counts: dict[str, int]) -> str:
        summary = _(
            "%(new)d new, %(changed)d changed, %(unchanged)d unchanged and %(skipped)d skipped values; "
            "%(flagged)d flagged. Stations: %(stations)d, of which %(new_stations)d new."
        )
        return (f"{summary} {_('Conflicts: %(conflicts)d.')}" if counts["conflicts"] else summary) % counts
