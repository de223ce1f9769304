import numpy as np
import pytest

from forecasting.engine import Frequency, Panel
from forecasting.engine.base import FitSummary
from forecasting.engine.evaluation.diagnostics import (
    build_checklist,
    compute_correlogram,
    compute_error_correlograms,
)


def get_outcomes(errors, temperature, weights=5):
    rows = len(errors)
    panel = Panel(Frequency.MONTHLY, 0, ("a",), "DO", {"DO": errors[:, None], "T": temperature[:, None]})
    subset = np.arange(rows) // round(0.7 * rows)
    training = FitSummary(np.arange(rows), errors, np.zeros(rows), subset, weights, inputs=("season", "T"))
    checks = build_checklist(training, *compute_error_correlograms(training, panel), None, panel.frequency)
    return {check.code: check.passed for check in checks}


def test_compute_correlogram_matches_numpy_correlate():
    e, x = np.random.default_rng(0).normal(size=(2, 60))
    sums = np.correlate(e - e.mean(), x - x.mean(), "full")[56:63] / (e.std() * x.std())
    assert compute_correlogram(e, x, range(-3, 4)).r == pytest.approx(sums / [57, 58, 59, 60, 59, 58, 57])


def test_compute_correlogram_with_gaps_counts_lags_in_periods():
    e = np.tile([1, np.nan, -1, np.nan], 20)
    result = compute_correlogram(e, e, range(5))
    assert dict(zip(result.lags, result.r, strict=True)) == {0: 1, 2: -1, 4: 1}


def test_build_checklist_on_white_noise_fails_about_5_percent():
    runs = [get_outcomes(*noise) for noise in np.random.default_rng(0).normal(size=(200, 2, 150))]
    for code in ("bias", "autocorrelation", "cross-correlation"):
        assert 0.01 <= np.mean([not run[code] for run in runs]) <= 0.1


def test_build_checklist_with_each_fault_fails_its_check():
    noise, temperature = np.random.default_rng(2).normal(size=(2, 200))
    is_test_row = np.arange(200) >= 140
    assert all(get_outcomes(noise, temperature).values())
    assert get_outcomes(noise, temperature, weights=141)["rows-per-weight"] is False
    assert get_outcomes(noise * (1 + 2 * is_test_row), temperature)["overfitting"] is False
    assert get_outcomes(noise + is_test_row, temperature)["bias"] is False
    assert get_outcomes(noise + np.roll(noise, 1), temperature)["autocorrelation"] is False
    assert get_outcomes(noise + np.roll(temperature, 3), temperature)["cross-correlation"] is False


def test_build_checklist_with_few_rows_has_no_result():
    result = get_outcomes(np.arange(7.0), np.arange(7.0), weights=1)
    assert [code for code, passed in result.items() if passed is not None] == ["rows-per-weight"]
