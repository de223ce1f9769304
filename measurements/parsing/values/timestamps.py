"""Columns of dates, times and zones to instants, with day and month told apart by the whole file."""

import time
from dataclasses import dataclass
from itertools import islice
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from measurements.parsing.io.workbook import Codes, Mask, Workbook, factorize_texts
from measurements.parsing.types import TimeKind
from measurements.parsing.values import dates
from measurements.parsing.values.dates import DAY, MISSING, ORDERS
from measurements.timestamps import to_utc_times

_FIRST_DAY = -25_567  # 1900-01-01
_MIN_PATTERN_COUNT = 5  # dates of each kind, before a pattern among them is believed
_MAX_UTC_OFFSET = 14 * 3600  # of UTC, at most, anywhere


@dataclass
class DateCells:
    """What the date and time cells of some results say, whatever the order of day and month."""

    spelling_indices: Codes  # of the date without its time
    seconds: Codes
    offset: Codes
    has_bad_time: Mask


@dataclass
class Timestamps:
    time: NDArray[np.int64]  # UTC where the clock is ZONED, else as written
    clock: NDArray[np.int8]
    offset: Codes
    unreadable: Mask
    out_of_range: Mask
    has_bad_time: Mask  # the date stands alone
    has_bad_zone: Mask  # the time is taken as local
    repeat_shift: Codes  # the seconds until a named zone's clock shows this time again, or 0


class DateParser:
    """One column of dates. Call `split_cells` on every part in order, then `decide_order`."""

    def __init__(self, workbook: Workbook) -> None:
        self.workbook = workbook
        self.ambiguous = ""  # a date that nothing in the file settles
        self.order = ""  # the one taken, where it mattered
        self.swapped = False  # day and month were put back in a workbook's date cells
        self._spellings: dict[str, int] = {}
        self._table = np.empty((0, len(dates.Day._fields)), np.int32)  # a `Day` for each spelling
        self._first_codes = np.empty(0, np.int32)  # for each spelling, of the first cell that has it
        self._days = np.empty(0, np.int32)  # for each spelling, in the order taken
        self._last_row = np.empty((2, 0), np.int32)  # the spelling and the seconds of the last result
        self._midnights: list[Codes] = []  # the spellings before and after each, shape (2, midnights)

    def split_cells(self, day: Codes, clock: Codes | None = None) -> DateCells:
        used, positions = self.workbook.find_distinct(day)
        spelling_indices, seconds, offset, is_invalid = self._split_texts(used)
        seconds = np.where(seconds == MISSING, self._table[spelling_indices, 3], seconds)[positions]
        offset = np.where(offset == MISSING, self._table[spelling_indices, 4], offset)[positions]
        spelling_indices, has_bad_time = spelling_indices[positions], is_invalid[positions]
        if clock is not None:
            texts, positions = self.workbook.factorize_cells(clock)
            times = np.array([dates.parse_time(text) for text in texts], np.int32)
            column_seconds, column_offset = times.T[:, positions]
            seconds = np.where((column_seconds != MISSING) & (seconds <= 0), column_seconds, seconds)
            offset = np.where(column_offset == MISSING, offset, column_offset)
            has_bad_time |= (clock > 0) & (seconds == MISSING)
        self._record_midnights(spelling_indices, seconds)
        return DateCells(spelling_indices, seconds, offset, has_bad_time)

    def decide_order(self, order: str, hint: str) -> None:
        """`order` is the user's word, and `hint` one that holds unless the dates say otherwise."""
        file_order = np.argsort(self._first_codes)
        is_ambiguous = (self._table[:, 0] != self._table[:, 1])[file_order]
        self.swapped = self.workbook.numbers is not None and _restore_swapped_dates(self._table)
        table = self._table[file_order]
        if not order and (is_ambiguous | (table[:, 0] != table[:, 2])).any():
            logged = _infer_order_from_midnights(self._table, *np.hstack(self._midnights))
            order = logged or _infer_order_from_values(table, hint)
            is_unsettled = np.zeros(len(table), bool)
            if order and not (logged or hint) and _may_start_with_year(table, order):
                is_unsettled = table[:, 0] != table[:, 2]
            elif not order:
                is_unsettled = is_ambiguous & (table[:, :2] != MISSING).all(axis=1)
            if is_unsettled.any():
                self.ambiguous = list(self._spellings)[file_order[is_unsettled.argmax()]].strip()
        self._days = self._table[:, ORDERS.index(order)] if order else self._table[:, :2].max(axis=1)
        self.order = order if is_ambiguous.any() else ""

    def build_timestamps(self, cells: DateCells, zone: Codes | None, max_lead_days: int = 0) -> Timestamps:
        """A time more than `max_lead_days` in the future is out of range."""
        days, timed = self._days[cells.spelling_indices], cells.seconds != MISSING
        instants = days.astype(np.int64) * DAY + np.where(timed, cells.seconds, 0)
        unreadable = days == MISSING
        latest = time.time() + _MAX_UTC_OFFSET + max_lead_days * DAY
        out_of_range = ~unreadable & ((days < _FIRST_DAY) | (instants > latest))
        offset, repeat_shift = np.where(timed, cells.offset, MISSING), np.zeros(len(days), np.int32)
        if zone is not None:
            rows = np.flatnonzero(timed & (offset == MISSING) & ~unreadable & ~out_of_range)
            offset[rows], repeat_shift[rows] = _parse_zones(self.workbook, zone[rows], instants[rows])
        zoned = offset != MISSING
        has_bad_zone = timed & ~zoned & (zone is not None and zone > 0)
        instants[zoned] -= offset[zoned]
        clocks = timed.astype(np.int8)
        clocks[zoned] = TimeKind.ZONED
        return Timestamps(
            instants, clocks, offset, unreadable, out_of_range, cells.has_bad_time, has_bad_zone, repeat_shift
        )

    def _split_texts(self, codes: Codes) -> tuple[Codes, Codes, Codes, Mask]:
        """Return for distinct `codes` the spelling's index, the seconds, the offset, and any invalid time."""
        spelling_indices, seconds, offset = np.empty((3, len(codes)), np.int32)
        is_invalid, spellings = np.zeros(len(codes), bool), self._spellings
        for part, texts in self.workbook.iter_text_chunks(codes):
            cuts = [dates.find_time_start(text) for text in texts]
            inverse, unique = factorize_texts([text[:cut] for text, cut in zip(texts, cuts, strict=True)])
            indices = np.array([spellings.setdefault(text, len(spellings)) for text in unique])
            spelling_indices[part] = indices[inverse]
            inverse, unique = factorize_texts([text[cut:] for text, cut in zip(texts, cuts, strict=True)])
            seconds[part], offset[part] = np.array([dates.parse_time(text) for text in unique]).T[:, inverse]
            is_invalid[part] = np.array([bool(text) for text in unique])[inverse] & (seconds[part] == MISSING)
        if new_days := [dates.parse_day(text) for text in islice(spellings, len(self._table), None)]:
            self._table = np.concat([self._table, np.array(new_days, np.int32)])
            self._first_codes = np.concat([self._first_codes, np.full(len(new_days), codes[-1])])
        np.minimum.at(self._first_codes, spelling_indices, codes)
        return spelling_indices, seconds, offset, is_invalid

    def _record_midnights(self, spelling_indices: Codes, seconds: Codes) -> None:
        """Record where the date changes and the time of day falls back by most of a day."""
        rows = np.hstack([self._last_row, [spelling_indices, seconds]])
        spelling_indices, seconds = rows
        changes = np.flatnonzero(spelling_indices[1:] != spelling_indices[:-1])
        before, after = seconds[changes], seconds[changes + 1]
        changes = changes[(after >= 0) & (before - after >= DAY * 3 // 4)]
        self._midnights.append(spelling_indices[np.stack([changes, changes + 1])])
        self._last_row = rows[:, -1:].copy()


def _restore_swapped_dates(table: Codes) -> bool:
    """A spreadsheet set to the other order makes date cells of the first twelve days of each month, with
    day and month swapped, and leaves the rest as text. Nothing else gives that pattern."""
    valid = table[:, :2] != MISSING
    is_text, is_cell = valid[:, 0] != valid[:, 1], valid.all(axis=1)
    if is_text.sum() < _MIN_PATTERN_COUNT or (table[is_cell, 0] != table[is_cell, 1]).any():
        return False
    days = table[is_cell, 0].astype("datetime64[D]")
    months, years = days.astype("datetime64[M]"), days.astype("datetime64[Y]")
    day, month = (days - months).astype(int), (months - years).astype(int)
    if len(set(day)) < _MIN_PATTERN_COUNT or day.max() >= 12:
        return False
    restored = years + day.astype("timedelta64[M]") + month.astype("timedelta64[D]")
    table[is_cell, :3] = restored.astype(np.int32)[:, None]
    return True


def _may_start_with_year(table: Codes, order: str) -> bool:
    """19-06-25, 19-06-26 and 19-07-02 run on with the year first, and leap about in any other order."""
    table = table[(table[:, :3] != MISSING).any(axis=1)]
    steps, order_steps = np.diff(table[:, 2]), np.diff(table[:, ORDERS.index(order)])
    if len(steps) < 2 or (table[:, 2] == MISSING).any():
        return False
    return bool((steps > 0).all() and ((order_steps < 0) | (order_steps > 360)).all())


def _infer_order_from_values(table: Codes, hint: str) -> str:
    """The order shown by dates such as 25/03/2024. A stray one does not outvote a hundred."""
    valid = table[:, :2] != MISSING
    day_first, month_first = int((valid[:, 0] & ~valid[:, 1]).sum()), int((valid[:, 1] & ~valid[:, 0]).sum())
    if hint == "ymd":
        return hint
    if day_first > 10 * month_first:
        return "dmy"
    if month_first > 10 * day_first:
        return "mdy"
    if day_first:
        return ""
    return hint or ("dmy" if table[table[:, 0] != table[:, 1], 5].all() else "")


def _infer_order_from_midnights(table: Codes, before: Codes, after: Codes) -> str:
    """A logger runs on through midnight, so in the right order each new date is the next day."""
    if not len(before):
        return ""
    is_consecutive = (table[after, :3] - table[before, :3] == 1).mean(axis=0) > 0.8
    fitting = [order for order, fits in zip(ORDERS, is_consecutive, strict=True) if fits]
    return fitting[0] if len(fitting) == 1 else ""


def _parse_zones(workbook: Workbook, zone: Codes, wall_times: NDArray[np.int64]) -> tuple[Codes, Codes]:
    """Return each time's offset, the first of two in autumn, and its `Timestamps.repeat_shift`."""
    names, positions = workbook.factorize_cells(zone)
    offset = np.array([dates.parse_offset(name) for name in names], np.int32)[positions]
    repeat_shift = np.zeros_like(offset)
    for position, name in enumerate(names):
        if "/" in name and name in dates.get_zone_names():
            rows = positions == position
            first, second = (to_utc_times(wall_times[rows], ZoneInfo(name), first=f) for f in (True, False))
            offset[rows], repeat_shift[rows] = wall_times[rows] - first, second - first
    return offset, repeat_shift
