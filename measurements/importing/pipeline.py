"""Previewing and storing files of measurements."""

from collections.abc import Callable

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from measurements import store
from measurements.importing import reports, uploads
from measurements.importing.base import ParsedImport, ProgressCallback
from measurements.importing.cleanup import delete_created, record_created
from measurements.importing.matching import Match, find_similar_stations, list_known_parameters, match_reading
from measurements.importing.saved_options import SavedOptionsLookup, merge_options, serialize_options
from measurements.importing.value_reports import ChangeLog, MatchedValues
from measurements.importing.versions import encode_previous_versions
from measurements.models import BatchKind, BatchState, ImportBatch, Original
from measurements.parsing.reader import read_measurements
from measurements.parsing.types import Message, ParseResult
from measurements.store.diff import UNCHANGED, count_outcomes


class MeasurementImport(ParsedImport):
    kind = BatchKind.FILE

    def _parse_files(self, lookup: SavedOptionsLookup | None) -> ParseResult:
        parameters = list_known_parameters()
        reading = read_measurements(uploads.decompress_files(self.files), self.options, parameters, lookup)
        if not lookup:
            return reading
        self.options = lookup.merge_applied(self.options, reading)
        if (with_station := lookup.add_saved_station(self.options, reading)) != self.options:
            del reading  # before the second is allocated
            self.options = with_station
            reading = read_measurements(uploads.decompress_files(self.files), self.options, parameters)
            codes = ", ".join(spec.code for spec in reading.stations[: reports.MAX_EXAMPLES])
            message = _("The station is %(codes)s, as for the last file with these columns. Check it.")
            self.warnings.append(message % {"codes": codes})
        return reading

    @property
    def is_empty(self) -> bool:
        return not self.reading.parts.row_count

    def build_preview(self) -> None:
        if self.is_empty:
            return
        self._find_repeated_batch()
        values = self._describe_values(match_reading(self.reading))
        change_log = ChangeLog(values)
        if self.repeated_batch:
            outcome = np.full(self.reading.parts.row_count, UNCHANGED, np.int8)
        else:
            listeners = change_log.add_replaced, change_log.add_flagged
            outcome = np.concat(
                [store.compare_measurements(frame, *listeners) for frame in change_log.iter_frames()]
            )
        self._describe_outcome(outcome, change_log)

    def store_batch(
        self, batch: ImportBatch, progress: ProgressCallback, on_commit: Callable[[], None]
    ) -> None:
        """If the files repeat a published batch, `batch` is deleted instead."""
        with store.acquire_write_lock():
            self._validate_storable(batch)
            if self._find_repeated_batch():
                self.build_preview()
                with transaction.atomic():
                    batch.delete()
                    on_commit()
                return
            match = match_reading(self.reading)
            with transaction.atomic():
                record_created(batch, match.save(self.reading))
            try:
                self._write_values(batch, self._describe_values(match), progress, on_commit)
            except BaseException:
                delete_created(batch)
                raise

    def _write_values(
        self,
        batch: ImportBatch,
        values: MatchedValues,
        progress: ProgressCallback,
        on_commit: Callable[[], None],
    ) -> None:
        change_log = ChangeLog(values)

        def save_outcome(outcome: NDArray[np.int8]) -> None:
            self._describe_outcome(outcome, change_log)
            if self.report["counts"]["unchanged"] > self.report["counts"]["new"]:  # mostly a resend
                del self.report["plot"]
                encode_previous_versions(batch)
            self.save_report(batch)
            on_commit()

        store.write_batch(
            batch,
            change_log.iter_frames(),
            lambda fraction: progress(change_log.compute_progress(fraction)),
            save_outcome,
            change_log.add_replaced,
            change_log.add_flagged,
        )

    def _describe_values(self, match: Match) -> MatchedValues:
        values = MatchedValues(self.reading, match)
        summary = values.describe_values()
        self.report |= summary | {
            "counts": self.report["counts"] | summary["counts"],
            "new_stations": find_similar_stations(match.new_stations, match.stored_stations),
            "notes": [*values.describe_aliases(), *reports.describe_notes(self.reading)],
        }
        return values

    def _describe_outcome(self, outcome: NDArray[np.int8], change_log: ChangeLog) -> None:
        self.report["counts"] |= count_outcomes(outcome)
        self.report |= change_log.examples
        change_log.report_flags(self.report)
        if change_log.csv_chunks:
            self.changes_file = uploads.compress_report(uploads.CHANGES_FILE_NAME, change_log.csv_chunks)

    def _find_repeated_batch(self) -> ImportBatch | None:
        """Find a published batch with the same files and options, which storing again must not revert to."""
        digests = sorted(file.digest for file in self.files)
        batch_ids = Original.objects.filter(digest=digests[0]).values("batch")
        batches = ImportBatch.objects.filter(pk__in=batch_ids, kind=self.kind, state=BatchState.PUBLISHED)
        for batch in batches.defer("report", "created").order_by("pk"):
            batch_digests = sorted(batch.originals.filter(is_report=False).values_list("digest", flat=True))
            has_files = batch_digests == digests or (set(digests) <= set(batch_digests) and batch.is_merged)
            if has_files and self._has_same_options(batch):
                self.reading.notes.insert(0, Message("repeat", {"number": batch.pk}))
                self.repeated_batch, self.report["repeats"] = batch, batch.pk
                return batch
        return None

    def _has_same_options(self, batch: ImportBatch) -> bool:
        """Options that were saved after `batch` do not make its files new."""
        if self.use_saved_options:
            return merge_options(batch.choices, serialize_options(self.explicit_options)) == batch.choices
        return serialize_options(self.options) == batch.choices
