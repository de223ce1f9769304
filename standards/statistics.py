"""A criterion's statistic over a year's samples.

Every statistic is monotonic in each sample, so the statistics of the samples' `low` and `high` ends
bound the true one.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from standards.rules import TOLERANCE, Bound, Rule, Statistic
from standards.samples import Samples

MIN_COUNT = 1  # in a geometric mean, a count of organisms under this is raised to it
_FIELDS = ("value", "low", "high")


class Estimate(NamedTuple):
    value: float  # with non-detects at half their limit, and "greater than" results at theirs
    low: float
    high: float


def compute_windows(rule: Rule, samples: Samples) -> Samples:
    """Return the mean of each run of `rule.window_days` consecutive days, dated by its last day."""
    if (size := rule.window_days) == 1:
        return samples
    if len(samples) < size:
        return samples[:0]
    windows = samples[size - 1 :].copy()
    for field in _FIELDS:
        windows[field] = sliding_window_view(samples[field], size).mean(axis=1)
    return windows[windows["day"] - samples["day"][: len(windows)] == size - 1]


def find_exceedances(bound: Bound, samples: Samples) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return which samples are certainly outside `bound`, and which are possibly outside it."""
    lowest, highest = bound.tolerant_ends
    return (
        (samples["high"] < lowest) | (samples["low"] > highest),
        (samples["low"] < lowest) | (samples["high"] > highest),
    )


def compute_estimate(rule: Rule, windows: Samples, bound: Bound) -> Estimate:
    """`windows` must not be empty. Only the share of exceedances, in percent, depends on `bound`."""
    if rule.statistic == Statistic.EXCEEDANCE_SHARE:
        certain, possible = (100 * float(mask.mean()) for mask in find_exceedances(bound, windows))
        return Estimate(certain, certain, possible)
    return Estimate(*(_compute_statistic(rule, windows[field], field == "low") for field in _FIELDS))


def compute_rank_range(rule: Rule, windows: Samples, estimate: Estimate | None = None) -> tuple[int, int]:
    """Return the best and the worst class that `windows` allow, counted from 1.

    `estimate` is the result of `compute_estimate`, where the caller has it already.
    """
    if rule.statistic != Statistic.EXCEEDANCE_SHARE:
        return rule.get_rank_range(*(estimate or compute_estimate(rule, windows, rule.bounds[0]))[1:])
    shares = [compute_estimate(rule, windows, bound) for bound in rule.bounds]
    allowed = rule.argument * (1 + TOLERANCE)
    return (
        1 + sum(share.low > allowed for share in shares),
        1 + sum(share.high > allowed for share in shares),
    )


def _compute_statistic(rule: Rule, values: NDArray[np.float64], is_low_end: bool) -> float:
    match rule.statistic:
        case Statistic.MEAN:
            return sum(values.tolist()) / len(values)  # faster than NumPy on a year of grab samples
        case Statistic.PERCENTILE:
            return _compute_percentile(values, rule.argument)
        case Statistic.GEOMETRIC_MEAN if rule.is_count:
            return _compute_geometric_mean(np.maximum(values, MIN_COUNT))
        case Statistic.GEOMETRIC_MEAN:
            # A zero has no logarithm. It counts as lying between 0 and the smallest positive value.
            positive = values[values > 0]
            if not len(positive) or (is_low_end and len(positive) < len(values)):
                return 0
            return _compute_geometric_mean(np.maximum(values, positive.min()))
    return float(values.min() if rule.is_lower_limit else values.max())


def _compute_geometric_mean(values: NDArray[np.float64]) -> float:
    return float(np.exp(np.log(values).mean()))


def _compute_percentile(values: NDArray[np.float64], percent: float) -> float:
    """Linear interpolation, as Excel's PERCENTILE.INC. `numpy.percentile` gives NaN beside an infinity."""
    ordered, position = np.sort(values).tolist(), round((len(values) - 1) * percent / 100, 9)
    lower, upper, weight = ordered[math.floor(position)], ordered[math.ceil(position)], position % 1
    return lower if lower == upper else lower * (1 - weight) + upper * weight
