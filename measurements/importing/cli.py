"""The base class of the import commands."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.utils.translation import gettext as _

from core.common.commands import BaseCommand, show_progress_bar
from core.common.exceptions import DomainError
from core.common.locks import lock_guard
from measurements.importing import services, uploads
from measurements.importing.report_types import (
    ImportReport,
    Problem,
)
from measurements.models import BatchKind, BatchState, ImportBatch
from measurements.parsing.types import ImportOptions
lazy from measurements.importing import file_kind
lazy from measurements.importing.base import ParsedImport

MAX_PRINTED_CELLS = 8
_INTERNAL_REPORT_KEYS = ("plot", "headers", "named_stations", "reviewed", "empty_reason")


def parse_pair(text: str) -> tuple[str, str]:
    name, _separator, meaning = text.rpartition("=")
    if not (name.strip() and meaning.strip()):
        raise ArgumentTypeError(f"“{text}” is not of the form NAME=MEANING")
    return name.strip(), meaning.strip()


def add_format_arguments(parser: ArgumentParser) -> None:
    """Add the options that settle a file's station, date order and decimal mark."""
    parser.add_argument(
        "--station", default="", metavar="CODE", help="the station of files that name none, or only one"
    )
    parser.add_argument(
        "--station-from",
        default="",
        choices=["sheet", "file"],
        help="take its name as the station's code",
    )
    parser.add_argument("--date-order", default="", choices=["dmy", "mdy", "ymd"])
    parser.add_argument("--decimal", default="", choices=["point", "comma"], help="the decimal mark")


class ImportCommand(BaseCommand):
    kind: BatchKind

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files",
            nargs="+",
            metavar="FILE",
            help="CSV, text or a workbook, also packed; - is standard input",
        )
        parser.add_argument("--dry-run", action="store_true", help="say what would happen, and store nothing")
        parser.add_argument("--json", action="store_true", dest="as_json", help="print the report as JSON")
        parser.add_argument(
            "--map",
            action="append",
            default=[],
            type=parse_pair,
            dest="columns",
            metavar="COLUMN=MEANING",
            help='what a column or a parameter\'s name means: "Punkt=station", "O2=DO (mg/L)", "X=ignore"',
        )
        parser.add_argument(
            "--same-station",
            action="append",
            default=[],
            type=parse_pair,
            dest="stations",
            metavar="THEIRS=OURS",
            help="store a station of the file under another code",
        )
        parser.add_argument(
            "--fresh", action="store_true", help="use no choices remembered from earlier files"
        )
        parser.add_argument(
            "--changes", type=Path, metavar="FILE", help="write all changed values to this CSV file"
        )

    def handle(self, *args: Any, files: list[str], dry_run: bool, as_json: bool, **options: Any) -> None:
        if (changes_path := options["changes"]) and (
            changes_path.is_dir() or not changes_path.parent.is_dir()
        ):
            raise DomainError(
                _("--changes: “%(name)s” is not a file in an existing directory.") % {"name": changes_path}
            )
        parsed = file_kind.IMPORT_CLASSES[self.kind](
            uploads.compress_uploads([_open_file(name) for name in files]),
            _build_options(options),
            use_saved_options=not options["fresh"],
            is_scripted=True,
        )
        file_kind.validate_kind(parsed, is_command=True)
        refusal, batch = parsed.get_refusal(is_command=True), None
        if dry_run and not refusal:
            parsed.build_preview()
        elif not refusal:
            batch = self.store_import(parsed, options)
        report = {key: value for key, value in parsed.report.items() if key not in _INTERNAL_REPORT_KEYS}
        if as_json:
            document = {"import": batch and batch.pk, "refusal": refusal} | report
            self.stdout.write(json.dumps(document, ensure_ascii=False, indent=1))
        if refusal:
            raise DomainError(refusal)
        if changes_path:
            with changes_path.open("wb") as stream:
                stream.writelines(uploads.stream_file(parsed.changes_file) if parsed.changes_file else ())
        if not as_json:
            self._print_report(parsed.report, batch if not parsed.repeated_batch else None, dry_run=dry_run)

    def store_import(self, parsed: ParsedImport, options: dict[str, Any]) -> ImportBatch:
        """Store `parsed`, and return the batch that holds its content."""
        batch = services.create_batch(list(parsed.files), kind=self.kind)
        unpublished = ImportBatch.objects.filter(pk=batch.pk, state=BatchState.PENDING)
        for file in parsed.files:
            del file.content  # now deferred, which frees the memory

        def verify_batch_exists() -> None:
            if not ImportBatch.objects.filter(pk=batch.pk).exists():
                raise DomainError(
                    _(
                        "The database was restored during this import, so nothing was stored. "
                        "Run the import again."
                    )
                )

        try:
            with lock_guard.set(verify_batch_exists), show_progress_bar(_("Storing the values")) as progress:
                parsed.store_batch(batch, progress, lambda: None)
        finally:
            unpublished.delete()
        return parsed.repeated_batch or batch

    def format_details(self, report: ImportReport) -> Iterator[str]:
        raise NotImplementedError

    def format_summary(self, counts: dict[str, int]) -> str:
        raise NotImplementedError

    def _print_report(self, report: ImportReport, new_batch: ImportBatch | None, *, dry_run: bool) -> None:
        lines = [*_format_columns(report)] if dry_run else []
        lines += [*report["warnings"], *_format_similar_stations(report), *self.format_details(report)]
        lines += [*report["notes"], *map(_format_problem, report["problems"])]
        if new_batch:
            lines.append(_("To take this back, run undo_import %(number)s.") % {"number": new_batch.pk})
        for line in lines:
            self.write_stderr(line)
        prefix = _("Dry run, nothing stored:") if dry_run else _("Imported:")
        self.stdout.write(f"{prefix} {self.format_summary(report['counts'])}")


def _build_options(options: dict[str, Any]) -> ImportOptions:
    given = {name: options[name] for name in ImportOptions.__dataclass_fields__ if name in options}
    given |= {name: dict(value) for name, value in given.items() if isinstance(value, list)}
    return ImportOptions(**given)


def _open_file(name: str) -> uploads.IncomingFile:
    path, is_stdin = Path(name), name == "-"
    if not is_stdin and (path.is_dir() or not path.exists()):
        raise DomainError(_("There is no file “%(name)s”.") % {"name": name})

    def read_chunks() -> Iterator[bytes]:
        with sys.stdin.buffer if is_stdin else path.open("rb") as stream:
            yield from iter(lambda: stream.read(1 << 20), b"")

    return uploads.IncomingFile(path.name, 0 if is_stdin else path.stat().st_size, read_chunks())


def _format_columns(report: ImportReport) -> Iterator[str]:
    for column in report["columns"]:
        if column["role"] != "ignore":
            unit = f" ({column['unit']})" if column["unit"] else ""
            yield f"{column['label']} -> {column['role'] or column['parameter'] + unit}"


def _format_similar_stations(report: ImportReport) -> Iterator[str]:
    for station in report["new_stations"]:
        if codes := ", ".join(other["code"] for other in station["similar"]):
            yield _("The new station %(new)s looks like %(old)s.") % {"new": station["code"], "old": codes}


def _format_problem(problem: Problem) -> str:
    cells = [f"{cell['address']} “{cell['text'][:40]}”" for cell in problem["cells"][:MAX_PRINTED_CELLS]]
    if problem["listed"] > len(cells):
        cells.append("…")
    location = [problem["file"], problem["subject"]]
    if cells and problem["values"]:
        location.append(_("row %(row)d") % {"row": problem["cells"][0]["row"]})
    count = f" ({problem['values']:,})" if problem["values"] else ""
    parts = [f"{problem['message']}{count}", ", ".join(filter(None, location)), ", ".join(cells)]
    return " ".join(": ".join(filter(None, parts)).split())
