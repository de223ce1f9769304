"""Forecasts of inputs, and the scenarios that change them."""

import json
from dataclasses import replace

import numpy as np
import pytest

from forecasting.engine.base import Refused
from forecasting.engine.explanation import Explanation
from forecasting.engine.inputs import InputSeries
from forecasting.engine.issuing import issue
from forecasting.engine.models.auto import Auto
from tests.support.panels import fit_and_forecast, make_panel, make_river_series
from tests.support.sensor_panels import (
    AIR_HALF_LIFE_DAYS,
    AIR_RESPONSE,
    BOTH_FREQUENCIES,
    DAILY,
    DAY_COUNTS,
    START_DAY,
    compute_unseen_rmse,
    make_air_temperature,
    make_input_series,
    make_red_noise,
    make_weather_panel,
    replace_target,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
LAST_ROW = DAY_COUNTS[DAILY] - 1


def issue_first_station(panel, **options):
    (result,), _ = issue(Auto(), panel, panel.frequency.default_horizon, stations=["S0"], **options)
    return result


def shift_issues(panel, shift, first_issue_day=0):
    """Add `shift` to the AirT forecasts that were issued from `first_issue_day` on."""
    inputs = {
        station: replace(
            series, forecast_values=series.forecast_values + shift * (series.issue_days >= first_issue_day)
        )
        for station, series in panel.inputs["AirT"].items()
    }
    return replace(panel, inputs={"AirT": inputs})


def test_select_future_takes_newest_known_issue_of_each_day():
    rows = [(11, 12, 3.0), (9, 11, 1.0), (9, 12, 1.0), (10, 11, 0.0), (10, 11, 2.0), (2, 13, 9.0)]
    series = InputSeries.from_rows(([11, 12], [5.0, 6.0]), tuple(zip(*rows, strict=True)))
    future = series.select_future(np.array([10, 10]), np.array([10, 11]), 3)
    np.testing.assert_array_equal(future.values.T, [[2, 1, np.nan], [5, 3, np.nan]])
    assert future.lead_days.T.tolist() == [[1, 3, 0], [0, 1, 0]]


@BOTH_FREQUENCIES
def test_input_with_effect_lowers_error(frequency):
    panel = make_weather_panel(frequency)
    assert compute_unseen_rmse(panel) < 0.96 * compute_unseen_rmse(replace(panel, inputs={}))


@BOTH_FREQUENCIES
def test_input_of_pure_noise_costs_under_one_percent(frequency):
    panel = make_weather_panel(frequency, response=0)
    assert compute_unseen_rmse(panel) < 1.01 * compute_unseen_rmse(replace(panel, inputs={}))


@BOTH_FREQUENCIES
def test_issue_after_origin_changes_no_forecast_or_backtest(frequency):
    panel = make_weather_panel(frequency)
    day = START_DAY + DAY_COUNTS[frequency] - 50
    panel, origin = replace(panel, today=day + 50), int(frequency.get_last_period(day))
    expected, later, same_day = (
        issue_first_station(item, origin=origin)
        for item in (panel, shift_issues(panel, 5, day + 1), shift_issues(panel, 5, day))
    )
    np.testing.assert_array_equal(later.quantiles, expected.quantiles)
    np.testing.assert_array_equal(later.backtest.model.quantiles, expected.backtest.model.quantiles)
    np.testing.assert_array_equal(same_day.backtest.model.quantiles, expected.backtest.model.quantiles)
    assert same_day.mean[-1] < expected.mean[-1] - 0.2


@BOTH_FREQUENCIES
def test_backtest_with_one_issue_never_reads_observed_input_as_forecast(frequency):
    last_row = DAY_COUNTS[frequency] - 1
    panel = replace(make_weather_panel(frequency, issue_rows=[last_row + 1]), today=START_DAY + last_row + 1)
    result, expected = issue_first_station(panel), issue_first_station(replace(panel, inputs={}))
    np.testing.assert_allclose(result.backtest.model.quantiles, expected.backtest.model.quantiles, atol=1e-5)
    assert [note.code for note in result.notes] == ["input-used"]
    assert np.abs(result.explanation.split_forecast(result.mean).inputs).max() > 0.05
    assert result.explanation.split_forecast(result.mean).inputs == pytest.approx(
        result.mean - expected.mean, abs=1e-5
    )


@pytest.mark.parametrize(
    ("options", "expected_code", "is_used"),
    [
        ({"issue_rows": [LAST_ROW]}, "input-used", True),
        ({"issue_rows": [LAST_ROW], "lead_count": 5}, "input-issue-partial", True),
        ({"issue_rows": [LAST_ROW - 8]}, "input-issue-stale", False),
        ({"issue_rows": [LAST_ROW + 1]}, "input-issue-missing", False),
        ({"issue_rows": []}, "input-issue-missing", False),
        ({"issue_rows": [LAST_ROW], "response": 0}, "input-not-helpful", False),
        ({"issue_rows": [LAST_ROW], "observed_count": 10}, "input-not-observed", False),
    ],
)
def test_explain_forecast_notes_whether_issue_was_used(options, expected_code, is_used):
    panel = make_weather_panel(DAILY, **options)
    _, notes = Auto().fit(panel, 14).explain_forecast(panel, 0, panel.end)
    with_inputs, without_inputs = (
        fit_and_forecast(Auto(), item) for item in (panel, replace(panel, inputs={}))
    )
    assert [note.code for note in notes] == [expected_code]
    assert np.allclose(with_inputs.quantiles, without_inputs.quantiles, atol=1e-5) != is_used


@BOTH_FREQUENCIES
def test_scenario_recovers_simulated_response_and_equals_prediction(frequency):
    panel = make_weather_panel(frequency)
    fit, cases = Auto().fit(panel, frequency.default_horizon), (np.array([0]), np.array([panel.end]))
    published = fit.predict(panel, *cases)[0]
    state = json.dumps(fit.explain_forecast(panel, 0, panel.end)[0].state(), allow_nan=False)
    explanation = Explanation.from_state(json.loads(state))
    air = explanation.inputs["AirT"]
    assert air.values == pytest.approx(
        make_air_temperature(frequency)[air.first_period - START_DAY :][: len(air.values), 0]
    )

    for scenario in ({}, {"AirT": air.values}):
        mean, quantiles = explanation.apply_scenario(published.mean, published.quantiles, scenario)
        assert (mean.tolist(), quantiles.tolist()) == (published.mean.tolist(), published.quantiles.tolist())
    mean, quantiles = explanation.apply_scenario(
        published.mean, published.quantiles, {"AirT": air.values - 4}
    )
    day_count = frequency.default_horizon / frequency.steps_per_day
    expected_shift = -4 * AIR_RESPONSE * (1 - 0.5 ** (day_count / AIR_HALF_LIFE_DAYS))
    assert (mean - published.mean)[-1] == pytest.approx(expected_shift, rel=0.35)
    assert quantiles == pytest.approx(fit.predict(shift_issues(panel, -4), *cases).quantiles[0], abs=1e-3)


def test_scenario_halved_flow_without_issue_recovers_logarithmic_response():
    panel = make_weather_panel(DAILY, response=0)
    log_flow = make_red_noise(5, panel.y.shape, 3)
    flows = {
        station: make_input_series(50 * np.exp(log_flow[:, column]), issue_rows=[])
        for column, station in enumerate(panel.stations)
    }
    result = issue_first_station(replace(replace_target(panel, panel.y + log_flow), inputs={"Q": flows}))
    flow = result.explanation.inputs["Q"]
    mean, _ = result.explanation.apply_scenario(result.mean, result.quantiles, {"Q": flow.values / 2})
    assert not flow.is_forecast
    assert (mean - result.mean)[3:].mean() == pytest.approx(-np.log(2), rel=0.35)


def test_scenario_with_unsupported_input_or_far_value_is_refused():
    result = issue_first_station(make_weather_panel(DAILY))
    values = result.explanation.inputs["AirT"].values
    for scenario, code in (
        ({"Q": values}, "scenario-unsupported-input"),
        ({"AirT": values + 30}, "scenario-out-of-range"),
        ({"AirT": values * np.nan}, "scenario-out-of-range"),
    ):
        with pytest.raises(Refused, match=code):
            result.explanation.apply_scenario(result.mean, result.quantiles, scenario)


def test_scenario_limits_ignore_extreme_of_another_season():
    panel, air = make_weather_panel(DAILY), make_air_temperature(DAILY)[:, 0]
    air[LAST_ROW - 180] -= 30
    panel.inputs["AirT"]["S0"] = make_input_series(air)
    sensitivity = Auto().fit(panel, 14).explain_forecast(panel, 0, panel.end)[0].inputs["AirT"]
    assert sensitivity.minimum < sensitivity.lower.min() - 5


def test_scenario_on_grab_samples_offers_temperature_only_where_it_has_effect():
    temperature = 2 * make_river_series(200, 2, seed=1)
    oxygen = make_river_series(200, 2, persistence=0) / 3 + 10 - temperature * [0.2, 0]
    (affected, unaffected), _ = issue(Auto(), make_panel(oxygen, T=temperature), 6)
    scenario = {"T": affected.explanation.inputs["T"].values + 2}
    mean, _ = affected.explanation.apply_scenario(affected.mean, affected.quantiles, scenario)
    assert mean - affected.mean == pytest.approx(-0.4, abs=0.06)
    assert not unaffected.explanation.inputs
    assert sum(affected.explanation.split_forecast(affected.mean)) == pytest.approx(affected.mean)
