from dataclasses import replace

import numpy as np
import pytest

from forecasting.engine import Frequency, Panel, Refused
from forecasting.engine.evaluation import metrics
from forecasting.engine.evaluation.backtest import run_backtest
from forecasting.engine.registry import build
from forecasting.engine.sweep import THESIS_REFINEMENT, THESIS_SEARCH, Grid, compute_ranks, try_out

NOISE = np.random.default_rng(0).normal(8, 1, (2, 100, 1))
PANEL = Panel(Frequency.QUARTERLY, 80, ("a",), "DO", {"DO": NOISE[0], "T": NOISE[1]})


def test_thesis_study_has_150_plus_22_fits_including_the_thesis_model():
    assert (len(THESIS_SEARCH), len(THESIS_REFINEMENT)) == (150, 22)
    expected = build("thesis").build_narx(Frequency.QUARTERLY)
    assert THESIS_REFINEMENT.build_model({"inputs": "VS-2", "hidden": 16}) == expected


def test_try_out_on_noise_has_good_fit_but_no_forecast_skill():
    figures, _ = try_out(THESIS_SEARCH.build_model({"inputs": "VS-3", "delays": "1:20", "hidden": 30}), PANEL)
    assert figures.r_training > 0.7
    assert figures.ratio > 1


def test_try_out_unseen_rmse_equals_the_backtest_rmse():
    model = build("narx", max_epochs=10)
    (backtest,) = run_backtest(model, PANEL, 4)
    assert try_out(model, PANEL)[0].unseen_rmse == metrics.compute_rmse(
        backtest.observed, backtest.model.mean
    )


def test_try_out_with_delays_longer_than_record_is_refused():
    with pytest.raises(Refused, match="delays-unsupported"):
        try_out(build("narx", feedback_delays="4:4:120"), PANEL)


@pytest.mark.parametrize(
    ("vary", "code"),
    [
        ({"hidden": range(1, 201), "seed": range(10**6)}, "sweep-size"),
        ({"hidden": []}, "sweep-size"),
        ({"hidden": [5, 500]}, "bad-whole-number"),
        ({"delays": ["1:4", "4:1"]}, "bad-delays"),
    ],
)
def test_sweep_with_invalid_grid_is_refused_before_training(vary, code):
    with pytest.raises(Refused, match=code):
        Grid("narx", vary).check_models()


def test_ranks_are_shared_by_ties_and_absent_for_missing_values():
    assert compute_ranks([0.9, None, 0.5, 0.5]) == [3, None, 1, 1]


def test_try_out_delays_too_long_for_past_fits_are_noted():
    results = [
        try_out(build("ar", feedback_delays=delays), PANEL) for delays in ("4:4:84", "4:4:88", "4:4:8")
    ]
    (long, longer, short) = (
        [note for note in notes if note.code == "backtest-delays-cut"] for _, notes in results
    )
    assert results[0][0].unseen_rmse == results[1][0].unseen_rmse
    assert long == longer
    assert (long[0].values["count"], long[0].values["total"], short) == (32, 32, [])


def test_try_out_input_measured_only_lately_is_noted():
    recent = np.where(np.arange(100)[:, None] < 80, np.nan, NOISE[1])
    _, notes = try_out(build("ar", inputs=["T"]), replace(PANEL, values={"DO": NOISE[0], "T": recent}))
    assert [note.values["inputs"] for note in notes if note.code == "backtest-inputs-missing"] == ["T"]
