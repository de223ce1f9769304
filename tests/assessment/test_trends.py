import numpy as np
import pymannkendall
import pytest
from scipy.stats import theilslopes

from assessment.seasonal_kendall import run_seasonal_kendall_test
from assessment.trends import compute_trend
from measurements.series import load_station_series
from stations.models import Station
from tests.support.measurements import make_measurement, store_measurements


def make_seasonal_grid(seed, years=15, slope=0.05):
    random = np.random.default_rng(seed)
    return (random.normal(8, 1, (years, 12)) + slope * np.arange(years)[:, None]).round(1)


@pytest.mark.parametrize("seed", range(5))
def test_seasonal_kendall_with_ties_and_gaps_matches_pymannkendall(seed):
    y = make_seasonal_grid(seed)
    y[np.random.default_rng(seed).random(y.shape) < 0.15] = np.nan
    actual = run_seasonal_kendall_test(y, y, y, serial=False)
    expected = pymannkendall.seasonal_test(y.ravel(), 12)
    assert (actual.s, actual.variance, actual.z, actual.p, actual.tau, actual.slope) == pytest.approx(
        (expected.s, expected.var_s, expected.z, expected.p, expected.Tau, expected.slope)
    )


@pytest.mark.parametrize("seed", range(3))
def test_variance_with_correlated_seasons_matches_pymannkendall(seed):
    y = make_seasonal_grid(seed) + np.random.default_rng(seed).normal(size=(15, 1))
    expected = pymannkendall.correlated_seasonal_test(y.ravel(), 12)
    assert run_seasonal_kendall_test(y, y, y, serial=True).variance == pytest.approx(expected.var_s)


def test_slope_interval_with_one_season_matches_scipy():
    y = np.random.default_rng(0).normal(size=(60, 1)) + 0.03 * np.arange(60)[:, None]
    actual, expected = run_seasonal_kendall_test(y, y, y, serial=False), theilslopes(y[:, 0])
    assert (actual.slope, actual.low, actual.high) == pytest.approx((expected[0], *expected[2:]), abs=1e-4)


def compute_stored_trend(values):
    store_measurements(values)
    return compute_trend(load_station_series(Station.objects.get().pk, ["DO"], "surface")["DO"])


def make_monthly_measurements(number, years=12, **more):
    return [
        make_measurement(f"{2000 + y}-{m:02}-15", number(y, m), **more)
        for y in range(years)
        for m in range(1, 13)
    ]


def test_trend_with_seasonality_detects_decrease(db):
    trend = compute_stored_trend(
        make_monthly_measurements(lambda year, month: 9 + 2 * np.cos(month / 2) - 0.1 * year)
    )
    assert (trend.direction, trend.test.slope) == (-1, pytest.approx(-0.1))


def test_trend_with_decreasing_detection_limit_has_no_direction(db):
    trend = compute_stored_trend(make_monthly_measurements(lambda year, month: 2 - 0.1 * year, qualifier="<"))
    assert (trend.direction, trend.has_slope) == (0, False)


def test_trend_with_four_years_is_none(db):
    assert compute_stored_trend(make_monthly_measurements(lambda year, month: 9 - year, years=4)) is None
