"""The seasonal Kendall test and Sen's slope. No Django."""

import math
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
CONFIDENCE = 0.95
_CRITICAL_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class KendallResult(NamedTuple):
    s: int  # rising pairs less falling pairs, within seasons
    variance: float
    tau: float
    z: float
    p: float  # two-sided
    slope: float  # per year
    low: float  # the slope's interval, which is infinite where there are too few pairs
    high: float


@cache
def _get_pair_indices(years: int) -> tuple[NDArray[np.intp], ...]:
    return np.triu_indices(years, 1)


def run_seasonal_kendall_test(
    lower: Floats, value: Floats, upper: Floats, serial: bool
) -> KendallResult | None:
    """Test arrays of shape (years, seasons), with NaN for gaps. Return None if no season has two values.

    Each true value lies from `lower` to `upper`, which differ for a non-detect. Two values whose
    ranges overlap are a tie, so a detection limit that falls over the years makes no trend.

    With a[i, j, g] the sign of year j less year i in season g, and r[i, g] its sum over j:

        S = sum of a over i < j and g                              (Hirsch, Slack and Smith 1982)
        cov(g, h) = (sum over i < j of a_g a_h + sum over i of r_g r_h) / 3

    The variance of S is the sum of cov(g, g), which is n(n - 1)(2n + 5)/18 less the usual term for
    ties. With `serial` it is the sum of all cov(g, h), which allows for one season resembling the
    next (Hirsch and Slack 1984). The slope is the median of the pairs' slopes, and its interval
    takes the ranks (N -+ z sqrt(variance)) / 2 among them (Sen 1968; Gilbert 1987).
    """
    earlier, later = _get_pair_indices(len(value))
    rises = lower[None] > upper[:, None]
    signs = rises.astype(float) - rises.transpose(1, 0, 2)
    paired = signs[earlier, later]
    slopes = (value[later] - value[earlier]) * (np.abs(paired) / (later - earlier)[:, None])
    slopes = np.sort(slopes[np.isfinite(slopes)])
    if not len(slopes):
        return None
    terms = np.concatenate([paired, signs.sum(axis=1)])
    variance = float(np.square(terms.sum(axis=1) if serial else terms).sum()) / 3
    s, count = int(paired.sum()), len(slopes)
    z = (s - np.sign(s)) / math.sqrt(variance) if variance else 0.0
    rank_half_width = _CRITICAL_Z * math.sqrt(variance)
    ranks = [(count + 1) / 2, (count - rank_half_width) / 2, (count + rank_half_width) / 2 + 1]
    slope, low, high = np.interp(ranks, np.arange(1.0, count + 1), slopes, -np.inf, np.inf).tolist()
    return KendallResult(s, variance, s / count, float(z), math.erfc(abs(z) / math.sqrt(2)), slope, low, high)
