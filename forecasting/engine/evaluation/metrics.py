"""How good forecasts were. Metrics take (observed, forecast), skip gaps, and are NaN when undefined."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from forecasting.engine.base import QUANTILE_LEVELS
from forecasting.engine.periods import Floats
from forecasting.engine.results import Backtest

Q10, Q90 = np.searchsorted(QUANTILE_LEVELS, [0.1, 0.9])
ROUNDING_TOLERANCE = 1e-9  # relative


def _select_finite_pairs(observed: ArrayLike, forecast: ArrayLike) -> tuple[Floats, Floats]:
    o, f = np.asarray(observed, dtype=float), np.asarray(forecast, dtype=float)
    both = np.isfinite(o) & np.isfinite(f)
    return o[both], f[both]


def _compute_mean(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else np.nan


def is_constant(values: Floats) -> bool:
    """Whether the finite `values` differ by no more than the rounding error of a period's mean."""
    finite = values[np.isfinite(values)]
    return bool(finite.size and np.ptp(finite) <= ROUNDING_TOLERANCE * np.abs(finite).max())


def compute_mse(observed: ArrayLike, forecast: ArrayLike) -> float:
    """Mean squared error: mean((f - o)²)."""
    o, f = _select_finite_pairs(observed, forecast)
    return _compute_mean((f - o) ** 2)


def compute_rmse(observed: ArrayLike, forecast: ArrayLike) -> float:
    """Root mean squared error: sqrt(mean((f - o)²))."""
    return float(np.sqrt(compute_mse(observed, forecast)))


def compute_mae(observed: ArrayLike, forecast: ArrayLike) -> float:
    """Mean absolute error: mean(|f - o|)."""
    o, f = _select_finite_pairs(observed, forecast)
    return _compute_mean(np.abs(f - o))


def compute_bias(observed: ArrayLike, forecast: ArrayLike) -> float:
    """Mean error: mean(f - o), positive when forecasts run high."""
    o, f = _select_finite_pairs(observed, forecast)
    return _compute_mean(f - o)


def compute_nash_sutcliffe(observed: ArrayLike, forecast: ArrayLike) -> float:
    """Efficiency (Nash and Sutcliffe 1970): 1 - sum((f - o)²) / sum((o - mean(o))²)."""
    o, f = _select_finite_pairs(observed, forecast)
    return 1 - compute_mse(o, f) / float(o.var()) if o.size and not is_constant(o) else np.nan


def compute_correlation(observed: ArrayLike, forecast: ArrayLike) -> float:
    """Pearson's R: cov(o, f) / (sd(o) sd(f))."""
    o, f = _select_finite_pairs(observed, forecast)
    return float(np.corrcoef(o, f)[0, 1]) if o.size and not (is_constant(o) or is_constant(f)) else np.nan


def compute_pinball_loss(observed: ArrayLike, quantiles: ArrayLike) -> float:
    """Quantile loss (Koenker and Bassett 1978): mean(max(p (o - q), (p - 1)(o - q))) over LEVELS p."""
    residuals = np.asarray(observed, dtype=float)[..., None] - np.asarray(quantiles)
    loss = np.maximum(QUANTILE_LEVELS * residuals, (QUANTILE_LEVELS - 1) * residuals)
    return _compute_mean(loss[np.isfinite(loss)])


def compute_coverage(observed: ArrayLike, quantiles: ArrayLike) -> float:
    """The share of values inside the 80 % interval."""
    o, q = np.asarray(observed, dtype=float), np.asarray(quantiles)
    return _compute_mean(((q[..., Q10] <= o) & (o <= q[..., Q90]))[np.isfinite(o)])


@dataclass(frozen=True)
class LeadScore:
    """A figure that cannot be computed is None, so that a score is valid JSON."""

    lead: int
    n: int
    rmse: float | None
    mae: float | None
    bias: float | None
    nse: float | None
    coverage: float | None
    baseline_rmse: float | None


@dataclass(frozen=True)
class LowValues:
    """Counts are of forecasts, so a period that was forecast from several origins counts each time."""

    threshold: float
    lowest_tenth: float | None  # the value under which a tenth of the observations lie
    bias: float | None  # over those observations
    hits: int
    misses: int
    false_alarms: int
    correct_negatives: int


@dataclass(frozen=True)
class LowEvents:
    """Counts of distinct periods of a backtest whose observed value was below a threshold."""

    observed: int
    missed: int  # those for which no forecast, at any lead, had its mean below the threshold

    @property
    def mostly_missed(self) -> bool:
        return 2 * self.missed > self.observed


def count_low_events(backtest: Backtest, threshold: float) -> LowEvents:
    """Count the periods observed below `threshold` (in the target's unit), and those never forecast so."""
    is_low = backtest.observed < threshold
    observed = len(np.unique(backtest.targets[is_low]))
    detected = len(np.unique(backtest.targets[is_low & (backtest.model.mean < threshold)]))
    return LowEvents(observed, observed - detected)


def _to_optional(value: float) -> float | None:
    return value if np.isfinite(value) else None


def score_leads(backtest: Backtest) -> list[LeadScore]:
    """The metrics of each lead over all origins of `backtest`. Errors are in the target's unit."""
    scores = []
    for index, observed in enumerate(backtest.observed.T):
        mean = backtest.model.mean[:, index]
        scores.append(
            LeadScore(
                lead=index + 1,
                n=int(np.isfinite(observed).sum()),
                rmse=_to_optional(compute_rmse(observed, mean)),
                mae=_to_optional(compute_mae(observed, mean)),
                bias=_to_optional(compute_bias(observed, mean)),
                nse=_to_optional(compute_nash_sutcliffe(observed, mean)),
                coverage=_to_optional(compute_coverage(observed, backtest.model.quantiles[:, index])),
                baseline_rmse=_to_optional(compute_rmse(observed, backtest.baseline.mean[:, index])),
            )
        )
    return scores


def score_low_values(backtest: Backtest, threshold: float) -> LowValues:
    """How the low end was forecast. An alarm is a forecast mean below the threshold."""
    observed, forecast = _select_finite_pairs(backtest.observed, backtest.model.mean)
    tenth = float(np.quantile(observed, 0.1)) if observed.size else np.nan
    lowest, low, alarm = observed <= tenth, observed < threshold, forecast < threshold
    return LowValues(
        threshold=threshold,
        lowest_tenth=_to_optional(tenth),
        bias=_to_optional(compute_bias(observed[lowest], forecast[lowest])),
        hits=int((low & alarm).sum()),
        misses=int((low & ~alarm).sum()),
        false_alarms=int((~low & alarm).sum()),
        correct_negatives=int((~low & ~alarm).sum()),
    )


def compute_probability_below(
    quantiles: ArrayLike, threshold: float, bounds: tuple[float, float] = (-np.inf, np.inf)
) -> Floats:
    """The chance of a value below `threshold`, from quantiles at LEVELS along the last axis.

    The log-odds are linear between quantiles. Beyond them they go on at the slope between the 5 % and
    25 % (or 75 % and 95 %) points, which gives exponential tails. Nothing lies outside `bounds`.
    """
    q = np.asarray(quantiles, dtype=float)
    if not bounds[0] < threshold <= bounds[1]:
        return np.full(q.shape[:-1], float(threshold > bounds[1]))
    log_odds, last = np.log(QUANTILE_LEVELS / (1 - QUANTILE_LEVELS)), len(QUANTILE_LEVELS) - 1
    passed = (q < threshold).sum(axis=-1, keepdims=True)
    left = np.where(passed > last, last - 2, np.maximum(passed - 1, 0))
    right = np.where(passed == 0, 2, np.minimum(passed, last))
    low, high = np.take_along_axis(q, left, -1), np.take_along_axis(q, right, -1)
    position = (threshold - low) / np.maximum(high - low, 1e-12)
    at_threshold = log_odds[left] + position * (log_odds[right] - log_odds[left])
    return (0.5 + 0.5 * np.tanh(at_threshold / 2))[..., 0]
