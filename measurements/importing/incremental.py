"""Imports that recur unattended, and mostly repeat values that are already stored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from measurements.importing.matching import match_reading
from measurements.importing.pipeline import MeasurementImport
from measurements.importing.value_reports import ChangeLog
from measurements.models import ImportBatch
from measurements.store.additions import detect_clock_changes, find_new_rows
from measurements.store.diff import UNCHANGED
from measurements.store.incoming import compare_chunk, convert_small_frame, split_incoming

MISSING_VALUE_ISSUES = {"no_value", "no_data", "ignored"}


class IncrementalImport(MeasurementImport):
    """Stores only the values that change something, so the database does not grow with the overlap."""

    ignores_repeated_files = True  # whether a file that equals an earlier import's changes nothing

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.report["reviewed"] = False  # no user saw a preview
        self._dropped_count = 0

    @property
    def has_no_results(self) -> bool:
        """Whether the files are understood, and hold only a header or missing values."""
        return (
            self.is_empty
            and {ambiguity.kind for ambiguity in self.reading.doubts} <= {"no_rows", "all_left_out"}
            and not self.has_unreadable_results
        )

    @property
    def has_unreadable_results(self) -> bool:
        return any(
            problem.count and problem.kind not in MISSING_VALUE_ISSUES for problem in self.reading.problems
        )

    def drop_stored_values(self) -> int:
        """Drop the values that are stored already, and return how many remain. Hold the write lock."""
        values = self.reading.values
        is_kept = (
            np.zeros(len(values), bool) if self._find_repeated_batch() else self._find_effective_values()
        )
        self.reading.values = values[is_kept].reset_index(drop=True)
        self._dropped_count = self.report["counts"]["unchanged"] = int((~is_kept).sum())
        return len(self.reading.values)

    def _find_effective_values(self) -> NDArray[np.bool_]:
        match = match_reading(self.reading)
        frame = match.build_frame(self.reading.values)
        arguments = convert_small_frame(frame)
        if arguments and (is_new := find_new_rows(*arguments)) is not None:
            return is_new
        is_effective = np.zeros(len(frame), bool)
        for chunk in split_incoming(frame):
            changes = compare_chunk(chunk, None)
            is_changed = changes.outcome != UNCHANGED
            is_effective[chunk.incoming.index[is_changed].intersection(changes.added.index)] = True
        # Readings in autumn's repeated hour are told apart by their order and their neighbours.
        stations, times, clocks = (frame[name].to_numpy() for name in ("station", "time", "clock"))
        zones = {station.pk: station.zone for station in match.stations if station.pk}
        is_ambiguous = detect_clock_changes(stations, times, clocks, zones)
        is_effective |= is_ambiguous & (is_effective & is_ambiguous).any()
        return is_effective

    def _describe_outcome(self, outcome: NDArray[np.int8], change_log: ChangeLog) -> None:
        super()._describe_outcome(outcome, change_log)
        self.report["counts"]["unchanged"] += self._dropped_count

    def _find_repeated_batch(self) -> ImportBatch | None:
        return super()._find_repeated_batch() if self.ignores_repeated_files else None
