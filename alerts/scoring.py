"""Counting a rule's warnings, the lows that they caught and missed, and its false alarms. No Django."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from alerts.detection import Floats, Limits, Mask, Times, compute_run_starts, find_breaches

# Days past the threshold belong to one low until this many days without one separate them.
LOW_SEPARATION_DAYS = 3


@dataclass(frozen=True)
class Score:
    warning_count: int = 0
    caught_count: int = 0  # lows
    missed_count: int = 0
    false_alarm_count: int = 0  # warnings that no low followed
    notice_hours: list[float] = field(default_factory=list)  # of each caught low; negative if it came late
    # For forecast rules, by day: whether a warning was open, against whether a low came within its days.
    hit_days: int = 0
    missed_days: int = 0
    false_alarm_days: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    def summarize_counts(self) -> dict[str, float | None]:
        """Return the counts, with the median in place of each low's notice."""
        counts = {name: value for name, value in vars(self).items() if name != "notice_hours"}
        median = float(np.median(self.notice_hours)) if self.notice_hours else None
        return counts | {"median_notice_hours": median}


def score_observed_rule(times: Times, values: Floats, spans: Times, limits: Limits) -> Score:
    """A low is an episode of the same rule without its duration. The duration makes it late or missed."""
    warnings = find_breaches(times, values, spans, limits)
    lows = find_breaches(times, values, spans, replace(limits, duration_seconds=0))
    starts = np.array([warning.confirmed for warning in warnings], int)
    ends = np.array([warning.end or len(times) for warning in warnings], int)
    notices = []
    for low in lows:
        if len(overlapping := np.flatnonzero((starts < (low.end or len(times))) & (ends > low.first))):
            notices.append(float(min(times[low.first] - times[starts[overlapping[0]]], 0) / 3600))
    return Score(len(warnings), len(notices), len(lows) - len(notices), notice_hours=notices)


def score_daily_warnings(is_low: Floats, is_warning: Mask, is_scored: Mask, days: int) -> Score:
    """Score warnings that look `days` ahead. Every array has one element for each consecutive day.

    Args:
        is_low: 1 on a day past the threshold, 0 on another, NaN without a value.
        is_warning: Whether a warning was open at the start of the day.
        is_scored: Whether a forecast was made then.

    A low is caught if a warning was open at the start of its first day. Its notice runs to that time from
    the warning's start, or from the end of the previous low if that is later.
    """
    day_count, low_days = len(is_low), np.flatnonzero(is_low == 1)
    low_totals, known_totals = (np.r_[0, np.cumsum(mask)] for mask in (is_low == 1, ~np.isnan(is_low)))
    window_ends = np.minimum(np.arange(day_count) + days, day_count)
    has_low_ahead = low_totals[window_ends] > low_totals[:-1]
    is_known = is_scored & (has_low_ahead | (known_totals[window_ends] - known_totals[:-1] == days))
    run_starts = compute_run_starts(is_warning)
    previous_lows = np.r_[-LOW_SEPARATION_DAYS - 1, low_days][:-1]
    is_onset = (low_days - previous_lows > LOW_SEPARATION_DAYS) & is_scored[low_days]
    notices = [
        24.0 * int(day - max(run_starts[day], previous_low + 1))
        for day, previous_low in zip(low_days[is_onset], previous_lows[is_onset], strict=True)
        if is_warning[day]
    ]
    warnings, verified, justified = (
        set(run_starts[is_warning & mask].tolist()) for mask in (True, is_known, has_low_ahead)
    )
    return Score(
        warning_count=len(warnings),
        caught_count=len(notices),
        missed_count=int(is_onset.sum()) - len(notices),
        false_alarm_count=len(verified - justified),
        notice_hours=notices,
        hit_days=int((is_known & is_warning & has_low_ahead).sum()),
        missed_days=int((is_known & ~is_warning & has_low_ahead).sum()),
        false_alarm_days=int((is_known & is_warning & ~has_low_ahead).sum()),
    )
