import numpy as np
import pytest

from alerts.detection import Limits, find_breaches
from alerts.scoring import score_daily_warnings, score_observed_rule


def make_hourly_readings(values):
    return 3600 * np.arange(len(values)), np.array(values, float), np.zeros(len(values), int)


@pytest.mark.parametrize(
    ("values", "duration_hours", "expected"),
    [
        ([5, 4, 5], 0, []),
        ([5, 3.9, 4.2, 3.8, 4.4, 4.5], 0, [(1, 1, 5)]),
        ([5, 3, 3, 5, 3, 3, 3, 5, 5], 2, [(4, 6, None)]),
        ([3, 3, 3, 5, 5, 5], 2, [(0, 2, 5)]),
        ([], 0, []),
    ],
)
def test_find_breaches_applies_threshold_hysteresis_and_duration(values, duration_hours, expected):
    breaches = find_breaches(*make_hourly_readings(values), Limits(4, 0.5, 3600 * duration_hours))
    assert [(breach.first, breach.confirmed, breach.end) for breach in breaches] == expected


def test_find_breaches_with_nightly_lows_gives_two_episodes():
    values = ([3] * 6 + [7] * 18) * 20 + [7] * 24
    breaches = find_breaches(*make_hourly_readings(values), Limits(4, 0.5, 0))
    assert [(breach.first, breach.end) for breach in breaches] == [(0, 6), (24, 19 * 24 + 6 + 24)]


def test_score_observed_rule_with_duration_misses_short_lows():
    score = score_observed_rule(*make_hourly_readings([3] + [7] * 200 + [3] * 4), Limits(4, 0.5, 7200))
    assert (score.warning_count, score.caught_count, score.missed_count, score.notice_hours) == (
        1,
        1,
        1,
        [-2],
    )


def test_score_daily_warnings_counts_each_outcome():
    is_low = np.array([int(mark) for mark in "00011000000100000000"], float)
    is_warning = np.array([mark == "1" for mark in "01111000000000011000"])
    score = score_daily_warnings(is_low, is_warning, np.ones(20, bool), days=2)
    assert (score.warning_count, score.caught_count, score.missed_count, score.false_alarm_count) == (
        2,
        1,
        1,
        1,
    )
    assert score.notice_hours == [48]
    assert (score.hit_days, score.missed_days, score.false_alarm_days) == (3, 2, 3)
