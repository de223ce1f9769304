"""Which delays carry information about the target, by cross-correlation and partial autocorrelation.

Everything is correlated as anomalies, because two series that only share the seasons would
otherwise seem linked at every delay.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from forecasting.engine.base import Refused
from forecasting.engine.evaluation.metrics import compute_correlation
from forecasting.engine.models.lagged.imputation import Climatology, History, extract_observations
from forecasting.engine.models.lagged.outliers import TypicalRange
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Floats, Ints

MIN_PAIRS = 12
MIN_USEFUL_CORRELATION = 0.1  # on a long daily record far weaker correlations are significant, and of no use


@dataclass(frozen=True)
class Correlogram:
    series: str
    delays: Ints
    plain: Floats  # of the anomalies
    direct: Floats  # without what persistence alone would bring about
    threshold: Floats  # by chance, no delay passes it in 95 of 100 records

    @property
    def suggested(self) -> list[int]:
        return self.delays[np.abs(self.direct) > self.threshold].tolist()


def compute_lag_correlograms(panel: Panel, inputs: tuple[str, ...], longest: int) -> list[Correlogram]:
    """For a panel of one station: the target against its own past, then against each of `inputs`.

    Delays run up to `longest` periods, or a quarter of the record. An input with too few values is omitted.
    """
    values = extract_observations(panel, 0, (panel.target, *inputs), panel.end)
    values = TypicalRange.from_values(values).clip_outliers(values)
    if (count := int(np.isfinite(values[:, 0]).sum())) < 2 * MIN_PAIRS:
        raise Refused("too-few-to-correlate", count=count, least=2 * MIN_PAIRS)
    climate = Climatology.from_values(values, panel.frequency.get_season(panel.periods), panel.frequency)
    history = History.from_values(values, panel.start, panel.frequency, climate)
    anomalies, filled = values - history.cycle, history.filled - history.cycle
    # Prewhitening (Haugh 1976): what is new in each period, beyond what lasted from the one before.
    innovations = anomalies[1:] - climate.persistence * filled[:-1]
    delays = np.arange(min(longest, count // 4) + 1)

    plain, pairs = _correlate_at_delays(anomalies[:, 0], anomalies[:, 0], delays[1:])
    partial = np.where(np.isfinite(plain), _compute_partial_autocorrelation(filled[:, 0], len(plain)), np.nan)
    correlograms = [Correlogram(panel.target, delays[1:], plain, partial, _compute_threshold(pairs))]
    for index, code in enumerate(inputs, 1):
        direct, pairs = _correlate_at_delays(innovations[:, 0], innovations[:, index], delays)
        if np.isfinite(direct).any():
            plain, _ = _correlate_at_delays(anomalies[:, 0], anomalies[:, index], delays)
            correlograms.append(Correlogram(code, delays, plain, direct, _compute_threshold(pairs)))
    return correlograms


def _correlate_at_delays(target: Floats, earlier: Floats, delays: Ints) -> tuple[Floats, Ints]:
    """Pearson's R of target(t) with earlier(t - delay), and the number of pairs behind it."""
    shifted = [(target[delay:], earlier[: len(earlier) - delay]) for delay in delays]
    pairs = np.array([np.isfinite(now + then).sum() for now, then in shifted])
    return np.where(pairs >= MIN_PAIRS, [compute_correlation(*both) for both in shifted], np.nan), pairs


def _compute_partial_autocorrelation(values: Floats, longest: int) -> Floats:
    """The last coefficient of the Yule-Walker equations of each order, by Durbin's (1960) recursion."""
    centred = values - values.mean()
    covariances = np.array([centred[k:] @ centred[: len(centred) - k] for k in range(longest + 1)])
    weights, partial, variance = np.zeros(0), [], covariances[0] or 1
    for order in range(1, longest + 1):
        last = (covariances[order] - weights @ covariances[order - 1 : 0 : -1]) / variance
        weights, variance = np.append(weights - last * weights[::-1], last), variance * (1 - last**2)
        partial.append(last)
    return np.array(partial)


def _compute_threshold(pairs: Ints) -> Floats:
    """z / sqrt(pairs), with the 5 % shared among the delays (Bonferroni)."""
    z = NormalDist().inv_cdf(1 - 0.025 / len(pairs))
    return np.clip(z / np.sqrt(np.maximum(pairs, 1)), MIN_USEFUL_CORRELATION, 1)
