"""`auto` on daily minima and on hours."""

import json
from dataclasses import replace

import numpy as np
import pytest

from forecasting.engine.base import Refused
from forecasting.engine.consistency import limit_table
from forecasting.engine.evaluation.metrics import compute_coverage, compute_rmse
from forecasting.engine.issuing import issue
from forecasting.engine.models.auto import Auto
from forecasting.engine.models.last_day import LastDayBaseline
from forecasting.engine.panel import Panel
from forecasting.engine.registry import MODELS, build, restore
from tests.support.panels import fit_and_forecast
from tests.support.sensor_panels import (
    BOTH_FREQUENCIES,
    DAILY,
    HOURLY,
    compute_unseen_rmse,
    forecast_last_third,
    make_red_noise,
    make_sensor_panel,
    make_weather_panel,
    replace_target,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def make_reach_panel(frequency, is_connected=True):
    """S1 repeats the anomaly of S0 one day later, if it is connected."""
    panel, lag = make_sensor_panel(frequency), frequency.steps_per_day
    values = 9 + make_red_noise(3, panel.y.shape, lag)
    if is_connected:
        values[lag:, 1] = values[:-lag, 0] + 0.2 * (values[lag:, 1] - 9)
    return replace(replace_target(panel, values), upstream={"S1": "S0"})


@BOTH_FREQUENCIES
def test_predict_simulated_river_is_calibrated_and_near_optimal(frequency):
    observed, prediction = forecast_last_third(make_sensor_panel(frequency))
    lead_days = np.arange(1, frequency.default_horizon + 1) / frequency.steps_per_day
    assert compute_rmse(observed, prediction.mean) < 1.2 * 0.5 * np.sqrt(np.mean(1 - 0.25 ** (lead_days / 3)))
    assert 0.72 < compute_coverage(observed, prediction.quantiles) < 0.88


@BOTH_FREQUENCIES
def test_predict_tide_is_learned(frequency):
    with_tide, without_tide = (make_sensor_panel(frequency, tide_amplitude=size) for size in (1, 0))
    assert compute_unseen_rmse(with_tide) < 1.25 * compute_unseen_rmse(without_tide)


@BOTH_FREQUENCIES
def test_issue_white_noise_reports_no_skill(frequency):
    panel = make_sensor_panel(frequency)
    panel = replace_target(panel, np.random.default_rng(2).normal(9, 1, panel.y.shape))
    assert 0.98 < compute_unseen_rmse(panel) < 1.06
    assert "better" not in {result.verdict.code for result in issue(Auto(), panel, 4)[0]}


@BOTH_FREQUENCIES
def test_issue_backtest_ignores_values_after_origin(frequency):
    panel = replace(make_sensor_panel(frequency, 400 if frequency is DAILY else 60), upstream={"S0": "S1"})
    (result,), _ = issue(Auto(), panel, 6, stations=["S0"])
    origin = result.backtest.origins[25]
    noise = np.random.default_rng(0).uniform(0, 5, panel.y.shape) * (panel.periods > origin)[:, None]
    changed = replace(
        panel,
        values={code: values + noise for code, values in panel.values.items()},
        statistics={name: values - noise for name, values in panel.statistics.items()},
    )
    (other,), _ = issue(Auto(), changed, 6, stations=["S0"])
    for name in ("model", "baseline"):
        before, after = (getattr(item.backtest, name).quantiles for item in (result, other))
        assert after[:26] == pytest.approx(before[:26], abs=1e-4)
        assert after[26:] != pytest.approx(before[26:], abs=1e-4)


@BOTH_FREQUENCIES
@pytest.mark.parametrize("target", ["DO", "Turb"])
def test_issue_series_at_its_bound_has_ordered_quantiles_within_bounds(frequency, target):
    panel = make_sensor_panel(frequency, 200 if frequency is DAILY else 20)
    values = np.maximum(panel.y - np.nanmedian(panel.y), 0) ** 2
    results, _ = issue(Auto(), replace(panel, target=target, values={target: values}, statistics={}), 12)
    assert [result.training.details["logarithmic"] for result in results] == [target == "Turb"] * 2
    for prediction in (*results, results[0].backtest.model, results[0].backtest.baseline):
        assert (np.diff(prediction.quantiles) >= 0).all()
        assert 0 <= prediction.quantiles.min() <= prediction.mean.mean() <= prediction.quantiles.max() <= 30


def test_predict_skewed_parameter_has_unbiased_mean_and_long_upper_tail():
    panel = make_sensor_panel(DAILY)
    flow = 50 * np.exp(make_red_noise(4, panel.y.shape, 3))
    observed, prediction = forecast_last_third(Panel(DAILY, panel.start, panel.stations, "Q", {"Q": flow}))
    low, median, high = prediction.quantiles[..., [0, 3, 6]].mean(axis=(0, 1))
    assert high - median > 2 * (median - low)
    assert prediction.mean.mean() == pytest.approx(np.nanmean(observed), rel=0.2)
    assert 0.72 < compute_coverage(observed, prediction.quantiles) < 0.88


@BOTH_FREQUENCIES
def test_restore_after_json_round_trip_predicts_the_same(frequency):
    panel = make_weather_panel(frequency)
    panel.y[frequency.steps_per_day :, 1] = panel.y[: -frequency.steps_per_day, 0]
    panel = replace(panel, upstream={"S1": "S0"})
    fit, cases = Auto().fit(panel, 6), (panel, np.array([0, 1]), np.full(2, panel.end - 7))
    restored = restore(json.loads(json.dumps(fit.state(), allow_nan=False)))
    assert restored.model.input_responses
    assert restored.model.upstream_responses
    np.testing.assert_array_equal(restored.predict(*cases).quantiles, fit.predict(*cases).quantiles)
    with pytest.raises(Refused, match="other-series"):
        restored.predict(replace(panel, statistic="maximum"), *cases[1:])


@pytest.mark.parametrize(
    ("frequency", "step_count", "expected"),
    [(DAILY, 5, "seasonal-average"), (DAILY, 10, "auto"), (HOURLY, 30, "last-day"), (HOURLY, 72, "auto")],
)
def test_issue_short_record_is_plausible(frequency, step_count, expected):
    panel = make_sensor_panel(frequency)
    results, _ = issue(Auto(), panel, frequency.default_horizon, origin=panel.start + step_count - 1)
    observed = panel.y[step_count:][: frequency.default_horizon].T
    assert [result.produced_by for result in results] == [expected] * 2
    assert compute_rmse(observed, np.array([result.mean for result in results])) < 1


@pytest.mark.parametrize("origin_row", [10, 40 * 24])
def test_issue_hourly_without_recent_day_is_refused(origin_row):
    panel = make_sensor_panel(HOURLY, 30)
    results, refusals = issue(Auto(), panel, 72, origin=panel.start + origin_row)
    assert (results, refusals["S0"].code) == ([], "hourly-record-stale")


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"auto"}))
def test_issue_hourly_with_other_model_is_refused(name):
    results, refusals = issue(build(name), make_sensor_panel(HOURLY, 5), 72)
    assert (results, refusals["S0"].code) == ([], "hourly-needs-auto")


@BOTH_FREQUENCIES
@pytest.mark.parametrize("value", [0.0, 7.0])
def test_predict_constant_series_is_that_constant(frequency, value):
    panel = make_sensor_panel(frequency, 40)
    prediction = fit_and_forecast(Auto(), replace_target(panel, np.full_like(panel.y, value)))
    np.testing.assert_allclose(prediction.quantiles, value, atol=0.05)


@BOTH_FREQUENCIES
def test_predict_after_gap_has_wider_interval(frequency):
    panel = make_sensor_panel(frequency)
    origins = panel.end + np.array([0, 5 * frequency.steps_per_day])
    current, stale = np.ptp(Auto().fit(panel, 1).predict(panel, 0 * origins, origins).quantiles[:, 0], axis=1)
    assert stale > 1.3 * current


@BOTH_FREQUENCIES
def test_issue_longest_horizon_stays_plausible(frequency):
    (result,), _ = issue(Auto(), make_weather_panel(frequency), frequency.longest_horizon, stations=["S0"])
    assert result.quantiles.shape == (frequency.longest_horizon, 7)
    assert (np.abs(result.mean - 9) < 6).all()


@BOTH_FREQUENCIES
def test_upstream_leading_neighbour_lowers_error_and_is_noted(frequency):
    panel = make_reach_panel(frequency)
    with_upstream, without_upstream = (
        compute_rmse(
            observed[1::2, frequency.steps_per_day - 1], prediction.mean[1::2, frequency.steps_per_day - 1]
        )
        for observed, prediction in map(forecast_last_third, (panel, replace(panel, upstream={})))
    )
    assert with_upstream < 0.85 * without_upstream
    assert Auto().fit(panel, 3).explain_forecast(panel, 1, panel.end)[1][0].values == {"station": "S0"}


@BOTH_FREQUENCIES
def test_upstream_unrelated_neighbour_is_dropped(frequency):
    assert not Auto().fit(make_reach_panel(frequency, is_connected=False), 3).model.upstream_responses


def test_issue_daily_with_hidden_layer_option_notes_that_it_is_unused():
    (result, _), _ = issue(Auto(activation="sine"), make_sensor_panel(DAILY, 20), 3)
    assert "hidden-layer-unused" in [note.code for note in result.notes]


def test_last_day_baseline_takes_missing_hour_from_earlier_day():
    values = np.arange(72.0)
    values[50] = np.nan
    panel = Panel.from_hourly({"DO": {"S0": (1000 + np.flatnonzero(values >= 0), values[values >= 0])}}, "DO")
    expected = np.tile([48, 49, 26, *range(51, 72)], 2)
    assert LastDayBaseline(48).predict(panel, np.array([0]), np.array([1071])).mean[0] == pytest.approx(
        expected
    )


def test_hourly_periods_of_a_day_run_from_midnight_to_23():
    assert HOURLY.get_period(["1970-01-02", "1970-01-02T05:59"]).tolist() == [24, 29]
    assert (HOURLY.get_period(1), HOURLY.get_last_period(1), DAILY.get_last_period(1)) == (24, 47, 1)
    assert HOURLY.get_first_day([47, 48]).astype(int).tolist() == [1, 2]


def test_limit_table_applies_every_upper_row_of_the_same_period():
    upper_table = np.array([[0.0, 0], [4, 9], [9, 3], [0, 0]])
    limited = limit_table(np.full((3, 2), 5.0), np.arange(10, 13), upper_table, np.array([9, 11, 11, 13]))
    assert limited.tolist() == [[5, 5], [4, 3], [5, 5]]
