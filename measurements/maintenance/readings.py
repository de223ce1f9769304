"""Flagging a range of readings, clearing its flags, and correcting a sensor's drift."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from core.common.formatting import format_exact
from measurements import store
from measurements.maintenance.base import Destination, Preview, validate_conversion
from measurements.maintenance.values import RangeOperation
from measurements.models import Action, FlagSource, ImportBatch, Measurement
from measurements.parsing.values.numbers import round_significant
from measurements.store.amendments import insert_amendments

DRIFT_DIGITS = 4  # significant digits of the larger offset, to which every interpolated one is rounded
MIN_OFFSET = 1e-12


@dataclass(frozen=True)
class FlagValues(RangeOperation):
    """The correction's reason becomes each value's flag. It replaces any flag but a user's."""

    def load_current_rows(self) -> Iterator[pd.DataFrame]:
        for rows in super().load_current_rows():
            yield rows[(rows["flag"] == "") | (rows["flag_source"] != FlagSource.USER.value)]

    def describe_empty_range(self) -> str:
        return _("This range has no values that are not already flagged by hand.")

    def preview_changes(self) -> Preview:
        preview = self.build_range_preview(_("Flag values"), Destination(is_flagged=True))
        preview.notes.insert(
            0, _("Flagged values stay stored, and are left out of statistics and forecasts.")
        )
        return preview

    def apply_changes(self, batch: ImportBatch) -> None:
        _set_flags(batch, self.load_current_rows(), batch.report["reason"])


@dataclass(frozen=True)
class ClearFlags(RangeOperation):
    """A value outside its parameter's possible range keeps its flag."""

    def load_current_rows(self) -> Iterator[pd.DataFrame]:
        for rows in super().load_current_rows():
            yield rows[(rows["flag"] != "") & (rows["flag_source"] != FlagSource.RANGE.value)]

    def describe_empty_range(self) -> str:
        return _("This range has no flags that can be cleared. An impossible value keeps its flag.")

    def preview_changes(self) -> Preview:
        preview = self.build_range_preview(_("Clear flags"), Destination(is_flagged=False))
        preview.notes.insert(0, _("These values count again, and quality control does not flag them again."))
        return preview

    def apply_changes(self, batch: ImportBatch) -> None:
        _set_flags(batch, self.load_current_rows(), "")


def _set_flags(batch: ImportBatch, chunks: Iterator[pd.DataFrame], flag: str) -> None:
    for rows in chunks:
        versions = rows.assign(flag=flag, flag_code="", flag_source=FlagSource.USER.value)
        insert_amendments(batch, versions, Action.SET_FLAG)
    store.rebuild_series(Measurement.objects.filter(batch=batch))


@dataclass(frozen=True, kw_only=True)
class DriftDestination(Destination):
    """Adds an offset that is linear in time, through `offsets` at the UTC `times`."""

    times: tuple[int, int]
    offsets: tuple[float, float]

    def convert_rows(self, frame: pd.DataFrame) -> np.ndarray:
        decimal_places = DRIFT_DIGITS - 1 - math.floor(math.log10(max(map(abs, self.offsets))))
        offsets = np.interp(frame["time"].to_numpy(), self.times, self.offsets).round(decimal_places)
        return round_significant(frame["value"].to_numpy() + offsets)


@dataclass(frozen=True)
class CorrectDrift(RangeOperation):
    """Adds `start_offset` at `since`, `end_offset` at `until`, and their interpolation in between."""

    start_offset: float = 0.0
    end_offset: float = 0.0

    def get_destination(self) -> DriftDestination:
        offsets, times = (self.start_offset, self.end_offset), self.get_time_range().utc_times
        for offset in offsets:
            validate_conversion(1, offset)
        if not self.parameter:
            raise DomainError(_("Choose one parameter for this correction."))
        if not self.since or not self.until or times[0] == times[1]:
            raise DomainError(_("Give the times at which the drift began and ended."))
        if max(map(abs, offsets)) < MIN_OFFSET:
            raise DomainError(_("Offsets of 0 change nothing."))
        return DriftDestination(times=times, offsets=offsets)

    def preview_changes(self) -> Preview:
        preview = self.build_range_preview(_("Correct a drift"), self.get_destination())
        message = _("The amount added changes evenly from %(start)s at the start to %(end)s at the end.")
        offsets = {"start": format_exact(self.start_offset), "end": format_exact(self.end_offset)}
        preview.notes.insert(0, message % offsets)
        return preview

    def apply_changes(self, batch: ImportBatch) -> None:
        destination = self.get_destination()
        batch.choices["factor"] = 1  # `replay_amendments` reads it for every RESCALE
        for rows in self.load_current_rows():
            insert_amendments(batch, rows.assign(value=destination.convert_rows(rows)), Action.RESCALE)
        store.rebuild_series(Measurement.objects.filter(batch=batch))
