import numpy as np
import pytest

from forecasting.engine.base import Prediction
from forecasting.engine.evaluation.metrics import count_low_events
from forecasting.engine.evaluation.skill import assess_skill, with_fallback
from forecasting.engine.issuing import issue
from forecasting.engine.models.seasonal_average import NORMAL_QUANTILES
from forecasting.engine.periods import Frequency
from forecasting.engine.registry import build
from forecasting.engine.results import Backtest
from tests.support.panels import make_panel, make_river_series

PANEL = make_panel(make_river_series(120))


def make_backtest(misses, periods=60):
    """Of a model that misses by `misses` where the baseline misses by 1."""
    origins, observed = PANEL.periods[-periods - 1 : -1], PANEL.y[-periods:]
    means = observed + np.reshape(misses, (-1, 1)), observed + 1
    return Backtest(origins, observed, *(Prediction(m, m[..., None] + NORMAL_QUANTILES) for m in means))


@pytest.mark.parametrize(
    ("miss", "code"), [(0.5, "better"), (0.99, "similar"), (1.01, "similar"), (1.5, "worse")]
)
def test_assess_skill_returns_code_ratio_and_period_count(miss, code):
    verdict = assess_skill(make_backtest(miss), PANEL, 0)
    assert (verdict.code, verdict.periods, verdict.ratio) == (code, 60, pytest.approx(miss))


def test_assess_skill_with_few_periods_is_too_little_evidence():
    verdict = assess_skill(make_backtest(0.1, periods=17), PANEL, 0)
    assert (verdict.code, verdict.ratio) == ("too-little-evidence", None)


def test_assess_skill_with_gain_in_one_batch_is_similar():
    verdict = assess_skill(make_backtest(np.where(np.arange(60) < 6, 0, 1)), PANEL, 0)
    assert verdict.ratio < 0.95
    assert verdict.code == "similar"


def test_with_fallback_after_clear_loss_moves_halfway_to_baseline():
    backtest = with_fallback(make_backtest(3), PANEL.frequency)
    assert (backtest.model.mean - backtest.observed)[:, 0] == pytest.approx([3] * 18 + [2] * 42)


def test_with_fallback_after_small_loss_changes_nothing():
    backtest = with_fallback(make_backtest(1.05), PANEL.frequency)
    assert backtest.model.mean - backtest.observed == pytest.approx(1.05)


def test_verdict_large_loss_in_a_few_periods_is_worse():
    verdict = assess_skill(make_backtest(np.where(np.arange(60) == 30, 15, 1)), PANEL, 0)
    assert (verdict.code, verdict.ratio) == ("worse", pytest.approx(2.18, abs=0.01))


def test_verdict_large_gain_in_a_few_periods_is_unproven():
    backtest = make_backtest(1)
    backtest.baseline.mean[30] += 12.45
    verdict = assess_skill(backtest, PANEL, 0)
    assert (verdict.code, verdict.ratio) == ("unproven", pytest.approx(0.5, abs=0.01))


def test_verdict_daily_forecast_from_quarterly_samples_covers_lead_one_only():
    values = np.where(np.arange(5000)[:, None] % 91 == 0, make_river_series(5000, per_year=365), np.nan)
    (result,), _ = issue(build("seasonal-average"), make_panel(values, Frequency.DAILY), 14)
    assert result.verdict.leads == (1,)


def test_count_low_events_counts_each_period_once():
    observed, mean = np.array([[9, 3], [3, 2], [2, 9]]), np.array([[9, 5], [3.5, 5], [5, 3]])
    prediction = Prediction(mean, mean[..., None] + NORMAL_QUANTILES)
    events = count_low_events(Backtest(np.arange(3), observed, prediction, prediction), 4)
    assert (events.observed, events.missed, events.mostly_missed) == (2, 1, False)
