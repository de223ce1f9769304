"""Whether a fit can be believed: the correlations left in its errors, and a checklist."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
lazy from scipy.special import chdtrc

from forecasting.engine.base import FitSummary
from forecasting.engine.evaluation import metrics
from forecasting.engine.evaluation.skill import MIN_PERIODS
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Floats, Frequency
from forecasting.engine.results import Backtest

LAGS = {Frequency.QUARTERLY: 12, Frequency.MONTHLY: 24, Frequency.DAILY: 20}
MIN_PAIRS = 8
SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Correlogram:
    """Only the lags with enough pairs. Under independence, r has a standard error of 1 / sqrt(pairs)."""

    lags: list[int]
    r: list[float]
    pairs: list[int]

    def get_z_scores(self, first_lag: int) -> Floats:
        """r sqrt(pairs) at each lag from `first_lag` on: standard normal under independence."""
        return (np.array(self.r) * np.sqrt(self.pairs))[np.array(self.lags) >= first_lag]


def compute_correlogram(errors: Floats, series: Floats, lags: range) -> Correlogram:
    """r(k) = mean(e(t) x(t - k)) of the standardised series, over the periods in which both are known.

    `errors` and `series` have one value for each period, with gaps as NaN, and `lags` are in periods.
    """
    e, x = _standardize_values(errors), _standardize_values(series)
    correlogram = Correlogram([], [], [])
    for lag in (lag for lag in lags if abs(lag) < len(e)):
        products = e[lag:] * x[: len(x) - lag] if lag >= 0 else e[:lag] * x[-lag:]
        if len(finite := products[np.isfinite(products)]) >= MIN_PAIRS:
            correlogram.lags.append(lag)
            correlogram.r.append(float(finite.mean().clip(-1, 1)))
            correlogram.pairs.append(len(finite))
    return correlogram


def _standardize_values(values: Floats) -> Floats:
    finite = values[np.isfinite(values)]
    return (
        (values - finite.mean()) / finite.std() if len(finite) and np.ptp(finite) > 1e-9 else values * np.nan
    )


def compute_error_correlograms(
    training: FitSummary, panel: Panel
) -> tuple[Correlogram, dict[str, Correlogram]]:
    """The one-step errors against their own past, and against each measured input."""
    errors, max_lag = np.full(len(panel.y), np.nan), LAGS[panel.frequency]
    errors[training.periods - panel.start] = training.observed - training.fitted
    inputs = {
        code: compute_correlogram(errors, panel.values[code][:, 0], range(-max_lag, max_lag + 1))
        for code in training.inputs
        if code in panel.values
    }
    return compute_correlogram(errors, errors, range(max_lag + 1)), inputs


@dataclass(frozen=True)
class Check:
    """A statistic that should lie within its limits. Without a value, there was too little to judge by."""

    code: str
    value: float | None
    least: float | None = None
    most: float | None = None

    @property
    def passed(self) -> bool | None:
        if self.value is None:
            return None
        return (self.least is None or self.value >= self.least) and (
            self.most is None or self.value <= self.most
        )


def build_checklist(
    training: FitSummary,
    autocorrelation: Correlogram,
    inputs: Mapping[str, Correlogram],
    backtest_result: Backtest | None,
    frequency: Frequency,
) -> list[Check]:
    """The checks of a fit, from its summary, the correlograms of its errors and its backtest.

    `backtest_result` is None for a model that only estimates the present.
    """
    checks = [*_check_fit(training), _check_whiteness(autocorrelation)]
    if inputs:
        checks.append(_check_independence(inputs, first_lag=0 if backtest_result is None else 1))
    return checks if backtest_result is None else [*checks, *_check_backtest(backtest_result, frequency)]


def _check_fit(training: FitSummary) -> Iterator[Check]:
    errors = training.fitted - training.observed
    training_errors, held_out_errors = errors[training.subset == 0], errors[training.subset > 0]
    yield Check("rows-per-weight", len(training_errors) / max(training.weights, 1), least=1)
    is_testable = len(held_out_errors) >= MIN_PAIRS and held_out_errors.std() > 1e-9
    growth = (
        math.sqrt(np.mean(held_out_errors**2) / max(np.mean(training_errors**2), 1e-18))
        if is_testable
        else None
    )
    yield Check("overfitting", growth, most=1.5)
    yield Check(
        "bias",
        float(abs(held_out_errors.mean()) / held_out_errors.std(ddof=1) * len(held_out_errors) ** 0.5)
        if is_testable
        else None,
        most=2,
    )


def _check_whiteness(autocorrelation: Correlogram) -> Check:
    """The p-value of sum(pairs r²) as chi-squared: Box and Pierce (1970), allowing for gaps."""

    z = autocorrelation.get_z_scores(1)
    return Check("autocorrelation", float(chdtrc(len(z), z @ z)) if len(z) else None, least=SIGNIFICANCE)


def _check_independence(inputs: Mapping[str, Correlogram], first_lag: int) -> Check:
    """The p-value of the strongest correlation with an input that could have been read, after Bonferroni."""
    z = np.abs(np.concatenate([correlogram.get_z_scores(first_lag) for correlogram in inputs.values()]))
    p = min(2 * len(z) * NormalDist().cdf(-z.max()), 1.0) if len(z) else None
    return Check("cross-correlation", p, least=SIGNIFICANCE)


def _check_backtest(backtest_result: Backtest, frequency: Frequency) -> Iterator[Check]:
    baseline = metrics.compute_rmse(backtest_result.observed, backtest_result.baseline.mean)
    is_testable = (
        len(np.unique(backtest_result.targets[np.isfinite(backtest_result.observed)]))
        >= MIN_PERIODS[frequency]
        and baseline > 1e-9
    )
    yield Check(
        "skill",
        metrics.compute_rmse(backtest_result.observed, backtest_result.model.mean) / baseline
        if is_testable
        else None,
        most=1,
    )
    yield Check(
        "coverage",
        metrics.compute_coverage(backtest_result.observed, backtest_result.model.quantiles)
        if is_testable
        else None,
        0.65,
        0.95,
    )
