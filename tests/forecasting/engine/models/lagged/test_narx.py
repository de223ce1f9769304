import json
from dataclasses import replace

import numpy as np
import pytest

from forecasting.engine import Frequency, Panel, Refused
from forecasting.engine.issuing import issue
from forecasting.engine.registry import FAMILIES, build, restore

RAW = {"anomalies": False, "algorithm": "lm", "restarts": 1}


def make_panel(frequency=Frequency.QUARTERLY, **series):
    values = {code: np.array(v, dtype=float)[:, None] for code, v in series.items()}
    return Panel(frequency, 80, ("a",), "DO", values)


def make_river_panel(periods=120, frequency=Frequency.QUARTERLY, gaps=0.1):
    rng = np.random.default_rng(0)
    heat = 12 + 8 * np.sin(2 * np.pi * np.arange(periods) / frequency.per_year) + rng.normal(size=periods)
    oxygen = 12 - 0.3 * heat + rng.normal(0, 0.3, periods)
    oxygen[1:-1][rng.random(periods - 2) < gaps] = np.nan
    return make_panel(frequency, DO=oxygen, T=heat)


def forecast_from_origin(fit, panel, origin=None):
    return fit.predict(panel, np.array([0]), np.array([panel.end if origin is None else origin]))


def get_notes(fit):
    return {note.code: note.values for note in fit.summarize_fit().notes}


def test_narx_on_known_nonlinear_system_recovers_it():
    """The plant of Narendra and Parthasarathy (1990): y(t) = y(t-1) / (1 + y(t-1)²) + u(t-1)³."""
    u, y = np.random.default_rng(0).uniform(-1, 1, 500), np.zeros(500)
    for t in range(1, 500):
        y[t] = y[t - 1] / (1 + y[t - 1] ** 2) + u[t - 1] ** 3
    model = build("narx", inputs=["u"], feedback_delays="1", hidden=10, max_epochs=150, **RAW)
    training = model.fit(make_panel(DO=y, u=u), 1).summarize_fit()
    assert (training.observed - training.fitted)[training.subset == 2].std() < 0.01 * y.std()


def test_narx_closed_loop_tracks_the_logistic_map():
    y = [0.3]
    for _ in range(303):
        y.append(3.7 * y[-1] * (1 - y[-1]))
    panel = make_panel(DO=y[:300])
    fit = build("narx", inputs=[], feedback_delays="1", max_epochs=200, **RAW).fit(panel, 4)
    assert forecast_from_origin(fit, panel).mean[0] == pytest.approx(y[300:], abs=0.005)


@pytest.mark.parametrize("anomalies", [True, False])
def test_narx_at_lead_one_equals_the_one_step_fit(anomalies):
    panel = make_river_panel()
    fit = build("narx", anomalies=anomalies).fit(panel, 4)
    training = fit.summarize_fit()
    prediction = fit.predict(panel, np.zeros_like(training.periods), training.periods - 1)
    assert prediction.mean[:, 0] == pytest.approx(training.fitted)
    assert fit.predict_one_step(panel)[training.periods - panel.start] == pytest.approx(training.fitted)


@pytest.mark.parametrize(
    ("frequency", "periods", "horizon"),
    [(Frequency.QUARTERLY, 120, 20), (Frequency.MONTHLY, 120, 30), (Frequency.DAILY, 1000, 90)],
)
def test_narx_forecast_ignores_values_after_origin(frequency, periods, horizon):
    panel = make_river_panel(periods, frequency)
    fit, origin = build("narx", max_epochs=10).fit(panel, horizon), panel.end - 25
    prediction = forecast_from_origin(fit, panel, origin)
    assert prediction.complete.all()
    assert prediction.quantiles == pytest.approx(
        forecast_from_origin(fit, panel.truncate_after(origin), origin).quantiles
    )


def test_narx_with_chronological_split_ignores_test_rows():
    panel = make_river_panel(gaps=0)
    changed = replace(panel, values={**panel.values, "DO": panel.y + 3 * (np.arange(120) > 110)[:, None]})
    first, second = (build("narx").fit(record, 4) for record in (panel, changed))
    assert first.state()["regressor"] == second.state()["regressor"]


@pytest.mark.parametrize("split", ["time", "random"])
def test_plan_training_splits_rows_70_15_15(split):
    subset = build("narx", split=split).plan_training(make_river_panel(104, gaps=0)).subset
    assert np.bincount(subset).tolist() == [70, 15, 15]
    assert (np.diff(subset) >= 0).all() == (split == "time")


def test_narx_with_restarts_averages_the_networks():
    panel = make_river_panel()
    *individual, ensemble = (
        build("narx", algorithm="lm", **config).fit(panel, 1).summarize_fit().fitted
        for config in ({"restarts": 1}, {"restarts": 1, "seed": 1}, {"restarts": 2})
    )
    assert not np.allclose(*individual)
    assert ensemble == pytest.approx(np.mean(individual, axis=0))


@pytest.mark.parametrize("family", FAMILIES)
def test_narx_after_restore_forecasts_the_same_on_newer_data(family):
    panel = make_river_panel()
    fit = build(family).fit(panel.truncate_after(panel.end - 8), 4)
    restored = restore(json.loads(json.dumps(fit.state(), allow_nan=False)))
    assert forecast_from_origin(restored, panel).quantiles == pytest.approx(
        forecast_from_origin(fit, panel).quantiles
    )


def test_thesis_with_all_inputs_has_1633_weights():
    model, rng = build("thesis"), np.random.default_rng(0)
    panel = make_panel(**{code: rng.random(120) for code in ("DO", *model.get_input_codes("DO"))})
    fit = model.fit(panel, 4)
    assert (fit.summarize_fit().weights, len(fit.summarize_fit().periods), get_notes(fit)) == (1633, 80, {})


def test_thesis_with_missing_inputs_drops_them_and_shortens_delays():
    description = get_notes(build("thesis").fit(make_river_panel(72, Frequency.MONTHLY), 12))
    assert description["inputs-never-measured"]["inputs"].startswith("BOD5, COD")
    assert description["delays-cut"] == {"input": "12:12:48", "feedback": "12:12:48"}


def test_summarize_fit_notes_lead_from_which_inputs_are_seasonal():
    assert get_notes(build("narx", input_delays="2:3").fit(make_river_panel(), 4))[
        "inputs-seasonal-beyond"
    ] == {"lead": 2}


def test_restore_with_longer_horizon_notes_seasonal_inputs():
    fit = build("narx", input_delays="4").fit(make_river_panel(), 4)
    assert (get_notes(fit), get_notes(restore(fit.state(), 8))) == (
        {},
        {"inputs-seasonal-beyond": {"lead": 4}},
    )


def test_narx_with_delay_zero_estimates_but_refuses_to_forecast():
    model, panel = build("narx", input_delays="0:1"), make_river_panel()
    assert "estimate-not-forecast" in get_notes(model.fit(panel, 4))
    assert issue(model, panel, 4)[1]["a"].code == "estimate-not-forecast"


@pytest.mark.parametrize(
    ("panel", "code"),
    [
        (make_river_panel(400, Frequency.DAILY), "thesis-not-daily"),
        (make_river_panel(6, gaps=0), "too-short-for-delays"),
    ],
)
def test_thesis_on_unsupported_record_is_refused(panel, code):
    assert issue(build("thesis"), panel, 4)[1]["a"].code == code


def test_narx_on_constant_record_forecasts_the_constant():
    panel = make_panel(DO=np.full(40, 7.0))
    assert forecast_from_origin(build("narx").fit(panel, 4), panel).mean == pytest.approx(7, abs=1e-3)


@pytest.mark.parametrize(
    ("config", "code"),
    [
        ({"hidden": 201}, "bad-whole-number"),
        ({"hidden": 2.5}, "bad-whole-number"),
        ({"slope": float("nan")}, "bad-number"),
        ({"algorithm": "adam"}, "bad-choice"),
        ({"anomalies": "no"}, "bad-choice"),
        ({"layers": 2}, "unknown-option"),
        ({"inputs": [1]}, "bad-inputs"),
        ({"activation": "step"}, "no-derivative"),
        ({"feedback_delays": "0:2"}, "feedback-delay-zero"),
        ({"inputs": [], "feedback_delays": ""}, "nothing-to-read"),
        ({"inputs": ["VS-1"], "input_delays": "1:120", "hidden": 200}, "too-many-weights"),
    ],
)
def test_build_with_invalid_option_is_refused(config, code):
    with pytest.raises(Refused) as refusal:
        build("narx", **config)
    assert refusal.value.note.code == code
