"""What an import of measurements and an import of a station list have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar

from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from measurements.importing import reports, uploads
from measurements.importing.messages import format_message
from measurements.importing.remedies import format_advice
from measurements.importing.report_types import ImportReport
from measurements.importing.saved_options import SavedOptionsLookup, compute_options_digest, serialize_options
from measurements.models import BatchKind, BatchState, ImportBatch, Original
from measurements.parsing.types import ImportOptions, ParseResult, UnreadableFileError

type ProgressCallback = Callable[[float], None]


class ParsedImport(ABC):
    """Files that have been parsed. `report` describes their content, and then the effect of storing them."""

    kind: ClassVar[BatchKind]

    def __init__(
        self,
        files: Sequence[Original],
        options: ImportOptions,
        *,
        use_saved_options: bool = False,
        is_scripted: bool = False,
        is_preview: bool = False,
    ) -> None:
        """`is_scripted`: the options were typed, so one that names an absent column is an error."""
        self.files, self.explicit_options, self.options = files, options, options
        self.use_saved_options = use_saved_options
        self.repeated_batch: ImportBatch | None = None  # has the same files and options
        self.changes_file: Original | None = None
        self.warnings: list[str] = []  # notes that the user should check
        lookup = SavedOptionsLookup(self.kind, is_previewed=is_preview and not is_scripted)
        try:
            self.reading = self._parse_files(lookup if use_saved_options else None)
        except UnreadableFileError as error:
            raise DomainError(format_message(error.remark)) from error
        if not is_scripted:
            self.reading.doubts = [
                ambiguity for ambiguity in self.reading.doubts if ambiguity.kind != "no_such_column"
            ]
        self.report: ImportReport = reports.describe_reading(self.reading)
        self.report |= {"reviewed": not is_scripted, "warnings": self.warnings}
        self.exclusions_file = None
        if self.reading.problems:
            chunks = reports.write_problems_csv(self.reading.problems)
            self.exclusions_file = uploads.compress_report(uploads.EXCLUSIONS_FILE_NAME, chunks)

    @abstractmethod
    def _parse_files(self, lookup: SavedOptionsLookup | None) -> ParseResult:
        """Parse `files`, and add the saved options that were used to `options`."""

    @property
    @abstractmethod
    def is_empty(self) -> bool: ...

    def _get_empty_reason(self) -> str:
        """Return why there is nothing to store, where the reader reports no ambiguity that says so."""
        return ""

    @abstractmethod
    def build_preview(self) -> None:
        """Add to `report` what storing would do, and change nothing."""

    @abstractmethod
    def store_batch(
        self, batch: ImportBatch, progress: ProgressCallback, on_commit: Callable[[], None]
    ) -> None:
        """Store everything or nothing. `on_commit` is called inside the final transaction."""

    def get_refusal(self, *, is_command: bool = False) -> str:
        """Return why nothing can be stored, with the command's or the API's options that settle it."""
        lines = [
            f"{format_message(ambiguity)} {format_advice(ambiguity, is_command=is_command)}".strip()
            for ambiguity in self.reading.doubts
        ]
        if self.is_empty:
            lines += [self._get_empty_reason(), *reports.summarize_problems(self.report)]
        return "\n".join(dict.fromkeys(filter(None, lines)))

    def save_report(self, batch: ImportBatch) -> None:
        """Save the report and the options, and replace the batch's downloadable lists."""
        self.report["empty_reason"] = self._get_empty_reason()
        batch.report, batch.choices = self.report, serialize_options(self.options)
        batch.options_digest = compute_options_digest(batch)
        batch.save(update_fields=["report", "choices", "options_digest"])
        batch.originals.filter(is_report=True).delete()
        for file in filter(None, (self.exclusions_file, self.changes_file)):
            file.pk, file.batch = None, batch
            file.save()

    def _validate_storable(self, batch: ImportBatch) -> None:
        """Call within `store.acquire_write_lock`."""
        if refusal := self.get_refusal():
            raise DomainError(refusal)
        batch.refresh_from_db(fields=["state", "created"])
        if batch.state != BatchState.PENDING:
            raise DomainError(_("This import has already been stored."))
