import numpy as np
import pytest

from forecasting.engine.panel import Panel
from forecasting.engine.periods import Frequency


def make_record(**values):
    """From `d2020_01_31=1.0` to days and daily means."""
    return np.array([day[1:].replace("_", "-") for day in values], "datetime64[D]"), list(values.values())


@pytest.mark.parametrize(
    ("frequency", "day", "first_day", "season"),
    [
        ("quarterly", "2020-12-31", "2020-10-01", 3),
        ("quarterly", "1969-05-15", "1969-04-01", 1),
        ("monthly", "2020-02-29", "2020-02-01", 1),
        ("monthly", "1955-12-31", "1955-12-01", 11),
        ("daily", "2020-01-10", "2020-01-10", 0),
        ("daily", "1960-01-11", "1960-01-11", 1),
        ("daily", "2020-12-31", "2020-12-31", 35),
    ],
)
def test_get_period_and_season_follow_the_calendar(frequency, day, first_day, season):
    frequency = Frequency(frequency)
    period = frequency.get_period(day)
    assert (str(frequency.get_first_day(period)), frequency.get_season(period)) == (first_day, season)


@pytest.fixture
def panel():
    daily = {
        "DO": {
            "A": make_record(d2020_01_05=2, d2020_01_20=4, d2020_03_31=9, d2020_07_01=7),
            "B": make_record(d2020_04_01=1),
        },
        "T": {
            "B": make_record(d2019_12_31=5, d2020_04_02=12, d2021_01_01=6),
            "C": make_record(d2020_04_02=30),
        },
    }
    return Panel.from_daily(daily, "DO", Frequency.QUARTERLY)


def test_from_daily_averages_periods_and_keeps_gaps(panel):
    np.testing.assert_array_equal(panel.y, [[5, np.nan], [np.nan, 1], [7, np.nan]])
    np.testing.assert_array_equal(panel.finer.y[:3, 0], [3, np.nan, 9])


def test_from_daily_restricts_inputs_to_target_stations_and_span(panel):
    assert panel.stations == ("A", "B")
    np.testing.assert_array_equal(panel.values["T"], [[np.nan, np.nan], [np.nan, 12], [np.nan, np.nan]])


def test_truncate_after_cuts_every_parameter_and_finer_panel(panel):
    first = panel.truncate_after(panel.start)
    assert [len(values) for values in (first.y, first.values["T"], first.finer.y)] == [1, 1, 3]
    assert not len(panel.truncate_after(panel.start - 2).y)


def test_select_stations_keeps_finer_panel(panel):
    subset = panel.select_stations([1])
    assert subset.stations == ("B",)
    assert (np.nansum(subset.y), np.nansum(subset.finer.y)) == (1, 1)


def test_get_following_values_outside_record_is_nan(panel):
    following = panel.get_following_values(np.array([0, 0]), panel.start + np.array([-2, 1]), 2)
    np.testing.assert_array_equal(following, [[np.nan, 5], [7, np.nan]])
