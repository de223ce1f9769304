"""What a backtest proves about a model, and the fall back toward the baseline where it loses."""

from dataclasses import replace

import numpy as np

from forecasting.engine.base import Prediction
from forecasting.engine.evaluation.metrics import is_constant
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Floats, Frequency, Ints
from forecasting.engine.results import Backtest, SkillAssessment

MIN_PERIODS = {Frequency.QUARTERLY: 12, Frequency.MONTHLY: 18, Frequency.DAILY: 30, Frequency.HOURLY: 240}
# Errors of neighbouring periods are alike, so the test runs on the means of consecutive batches.
BATCHES = 10
T_AT_5_PERCENT, T_AT_1_PERCENT = (
    1.833,
    2.821,
)  # Student's t with nine degrees of freedom, one-sided at 5 % and 1 %
MIN_DIFFERENCE = 0.02  # a smaller difference in RMSE is "similar", however steady it is
MAX_SIMILAR_DIFFERENCE = 0.2  # a larger one is never "similar", however unsteady it is
FALLBACK_RATIO = 1.1
FALLBACK_SHARE = 0.5  # the baseline's weight after a clear loss
MIN_FORECASTS_PER_LEAD = 4


def assess_skill(backtest: Backtest, panel: Panel, column: int) -> SkillAssessment:
    """Compare the backtest of station `column` with the baseline, over the tested leads.

    The ratio is the model's RMSE over the baseline's, and its test is Diebold and Mariano's (1995). An
    average of ten values is noisy, so any smoother mean beats it even on white noise. "Better" therefore
    also takes a clear win over the plain mean of the record, which nothing beats on noise.
    """
    leads = find_tested_leads(backtest)
    scored = np.isfinite(backtest.observed) & np.isin(np.arange(1, backtest.observed.shape[1] + 1), leads)
    targets, observed = backtest.targets[scored], backtest.observed[scored]
    periods = len(np.unique(targets))
    if periods < MIN_PERIODS[panel.frequency]:
        return SkillAssessment("too-little-evidence", periods, None, leads)
    if is_constant(observed):
        return SkillAssessment("constant", periods, None, leads)
    model, baseline, plain = (
        _compute_squared_errors(observed, mean[scored])
        for mean in (
            backtest.model.mean,
            backtest.baseline.mean,
            _compute_plain_mean(backtest, panel, column),
        )
    )
    ratio = float(np.sqrt(model.sum() / baseline.sum()))
    gain = _compute_t_statistic(targets, baseline - model)
    if (
        ratio < 1 - MIN_DIFFERENCE
        and gain > T_AT_5_PERCENT
        and _compute_t_statistic(targets, plain - model) > T_AT_1_PERCENT
    ):
        return SkillAssessment("better", periods, ratio, leads)
    if ratio > 1 + MAX_SIMILAR_DIFFERENCE or (ratio > 1 + MIN_DIFFERENCE and gain < -T_AT_5_PERCENT):
        return SkillAssessment("worse", periods, ratio, leads)
    return SkillAssessment(
        "unproven" if ratio < 1 - MAX_SIMILAR_DIFFERENCE else "similar", periods, ratio, leads
    )


def find_tested_leads(backtest: Backtest) -> tuple[int, ...]:
    """The leads, counted from 1, at which at least `MIN_FORECASTS_PER_LEAD` forecasts met an observation."""
    counts = np.isfinite(backtest.observed).sum(axis=0)
    return tuple((np.flatnonzero(counts >= MIN_FORECASTS_PER_LEAD) + 1).tolist())


def is_clear_loss(backtest: Backtest, frequency: Frequency, origin: int) -> bool:
    """Whether the errors that were known at `origin` show the model to be worse than the baseline."""
    is_scored = np.isfinite(backtest.observed) & (backtest.targets <= origin)
    model = _compute_squared_errors(backtest.observed[is_scored], backtest.model.mean[is_scored])
    baseline = _compute_squared_errors(backtest.observed[is_scored], backtest.baseline.mean[is_scored])
    if model.sum() <= FALLBACK_RATIO**2 * baseline.sum():
        return False
    targets = backtest.targets[is_scored]
    return (
        len(np.unique(targets)) >= MIN_PERIODS[frequency]
        and _compute_t_statistic(targets, model - baseline) > T_AT_1_PERCENT
    )


def with_fallback(backtest: Backtest, frequency: Frequency) -> Backtest:
    """The backtest of the whole rule: each origin falls back only on the evidence before it."""
    losing = np.array([is_clear_loss(backtest, frequency, origin) for origin in backtest.origins], dtype=bool)
    return replace(backtest, model=move_toward_baseline(backtest.model, backtest.baseline, losing))


def move_toward_baseline(model: Prediction, baseline: Prediction, losing: np.ndarray) -> Prediction:
    """The mean of `model` and `baseline` in the cases where `losing` is true, else `model`."""
    share = np.where(losing, FALLBACK_SHARE, 0.0)[:, None]
    return Prediction(
        model.mean + share * (baseline.mean - model.mean),
        model.quantiles + share[..., None] * (baseline.quantiles - model.quantiles),
    )


def _compute_squared_errors(observed: Floats, forecast: Floats) -> Floats:
    # The floor makes two exact forecasts of a constant record equal, whatever their rounding.
    return np.maximum(np.abs(observed - forecast), 1e-6 * np.abs(observed) + 1e-9) ** 2


def _compute_plain_mean(backtest: Backtest, panel: Panel, column: int) -> Floats:
    periods = panel.get_observed_periods(column)
    counts = np.searchsorted(periods, backtest.origins, side="right")
    means = panel.y[periods - panel.start, column].cumsum()[counts - 1] / counts
    return np.broadcast_to(means[:, None], backtest.observed.shape)


def _compute_t_statistic(targets: Ints, gains: Floats) -> float:
    """The Diebold-Mariano (1995) statistic of a difference in loss, with its variance by batch means."""
    periods, rank = np.unique(targets, return_inverse=True)
    batch = rank * BATCHES // len(periods)
    means = np.bincount(batch, gains) / np.bincount(batch)
    return float(means.mean() * np.sqrt(BATCHES) / max(means.std(ddof=1), 1e-100))
