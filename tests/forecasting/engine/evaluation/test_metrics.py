import numpy as np
import pytest

from forecasting.engine.base import QUANTILE_LEVELS, Prediction
from forecasting.engine.evaluation import metrics
from forecasting.engine.models.seasonal_average import NORMAL_QUANTILES
from forecasting.engine.results import Backtest


def make_backtest(observed, mean):
    observed, mean = np.array(observed, dtype=float), np.array(mean, dtype=float)
    model, baseline = (Prediction(m, m[..., None] + NORMAL_QUANTILES) for m in (mean, np.zeros_like(mean)))
    return Backtest(np.arange(len(mean)), observed, model, baseline)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        (metrics.compute_rmse, np.sqrt(5 / 3)),
        (metrics.compute_mae, 1),
        (metrics.compute_bias, -1 / 3),
        (metrics.compute_nash_sutcliffe, 1 - 5 / 8),
        (metrics.compute_correlation, np.sqrt(3) / 2),
    ],
)
def test_metric_with_gaps_matches_its_formula(metric, expected):
    assert metric([1, 3, np.nan, 5], [2, 3, 7, 3]) == pytest.approx(expected)
    assert np.isnan(metric([np.nan], [1]))


def test_compute_pinball_loss_weights_each_side_by_its_level():
    quantiles = np.array([[1, 5, 5, 5, 5, 7, 7]])
    assert metrics.compute_pinball_loss([5], quantiles) == pytest.approx((0.05 * 4 + 0.1 * 2 + 0.05 * 2) / 7)


def test_score_leads_without_observations_returns_none():
    first, second = metrics.score_leads(make_backtest([[3, np.nan], [4, np.nan]], [[4, 1], [6, 1]]))
    assert (first.lead, first.n, first.bias, first.coverage) == (1, 2, 1.5, 0.5)
    assert first.baseline_rmse == pytest.approx(np.sqrt(12.5))
    assert (second.n, second.rmse, second.nse, second.coverage) == (0, None, None, None)


def test_score_low_values_counts_hits_and_misses():
    observed = [[1], [2], [3], [4], [5], [6], [7], [8], [9], [10], [np.nan]]
    mean = [[3.5], [5], [6], [3], [3], [3], [7], [8], [9], [10], [1]]
    low = metrics.score_low_values(make_backtest(observed, mean), threshold=4)
    assert (low.hits, low.misses, low.false_alarms, low.correct_negatives) == (1, 2, 3, 4)
    assert low.bias == 2.5


def test_probability_below_a_quantile_equals_its_level():
    quantiles = np.array([1, 2, 2.5, 4, 7, 8, 12])
    assert [metrics.compute_probability_below(quantiles, q) for q in quantiles] == pytest.approx(
        QUANTILE_LEVELS
    )


def test_probability_below_increases_from_zero_to_one_within_bounds():
    quantiles = np.array([0, 0, 0, 1, 3, 5, 6.0])
    chances = [
        float(metrics.compute_probability_below(quantiles, t, (0, 30))) for t in np.linspace(0, 31, 200)
    ]
    assert (chances[0], chances[-1]) == (0, 1)
    assert chances[1] > 0.25
    assert (np.diff(chances) >= 0).all()
