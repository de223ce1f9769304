"""A criterion's statistic and bounds, and the rank of a value among the bounds. No Django."""

import math
import re
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

NUMERALS = ("I", "II", "III", "IV", "V")
# Daily series keep non-detects' limits in single precision, and a value on a bound takes the better class.
TOLERANCE = 1e-6

# "1,000" could be one or a thousand, so a comma is a decimal mark only where it cannot group thousands.
_NUMBER = r"(?![1-9]\d{0,2},\d{3}(?!\d))-?\d+(?:[.,]\d+)?"
_BOUND_PATTERN = re.compile(rf"({_NUMBER})(?:\s*[-–]\s*({_NUMBER}))?")


class Statistic(StrEnum):
    MEAN = "mean"
    MINIMUM = "minimum"
    MAXIMUM = "maximum"
    PERCENTILE = "percentile"
    GEOMETRIC_MEAN = "geometric_mean"
    EXCEEDANCE_SHARE = "exceedance_share"
    ROLLING_MEAN = "rolling_mean"
    ROLLING_MINIMUM = "rolling_minimum"  # the n-day mean of daily minima
    ROLLING_MAXIMUM = "rolling_maximum"


ROLLING_STATISTICS = (Statistic.ROLLING_MEAN, Statistic.ROLLING_MINIMUM, Statistic.ROLLING_MAXIMUM)
# The worst value decides these, so further samples cannot reverse a failure.
EXTREME_STATISTICS = (Statistic.MINIMUM, Statistic.MAXIMUM, *ROLLING_STATISTICS)

type Season = tuple[int, int]  # the first and last day, each as 100 * month + day


@dataclass(frozen=True)
class Bound:
    """The values that a class admits, with those of every better class."""

    low: float
    high: float

    @classmethod
    def parse(cls, text: str, side: str) -> Bound:
        """From "8" or "6.5-8.5". `side` is "upper", "lower" or "range". Raises ValueError."""
        match = _BOUND_PATTERN.fullmatch(text.strip())
        if not match or bool(match[2]) != (side == "range"):
            raise ValueError(text)
        first, last = (float(part.replace(",", ".")) for part in (match[1], match[2] or match[1]))
        if first > last:
            raise ValueError(text)
        return cls(-math.inf if side == "upper" else first, math.inf if side == "lower" else last)

    @property
    def tolerant_ends(self) -> tuple[float, float]:
        return self.low - abs(self.low) * TOLERANCE, self.high + abs(self.high) * TOLERANCE

    @property
    def finite_ends(self) -> list[float]:
        return [end for end in (self.low, self.high) if math.isfinite(end)]

    def contains_interval(self, low: float, high: float) -> bool:
        """Whether `low` is not under the class, and `high` is not over it."""
        lowest, highest = self.tolerant_ends
        return low >= lowest and high <= highest


@dataclass(frozen=True)
class Rule:
    """A criterion's bounds, from the best class on. The last class lies beyond them all.

    A pass-or-fail criterion has one bound, so rank 1 passes and rank 2 fails.
    """

    parameter: str
    group: str
    bounds: tuple[Bound, ...]
    statistic: Statistic = Statistic.MEAN
    argument: float = 0  # the percentile, the window in days, or the percentage that may exceed
    season: Season | None = None
    min_samples: int = 1
    is_count: bool = False  # the parameter is a count of organisms
    target_rank: int = 1  # the worst class that passes

    @property
    def limit(self) -> Bound:
        return self.bounds[min(self.target_rank, len(self.bounds)) - 1]

    @property
    def is_lower_limit(self) -> bool:
        return math.isinf(self.bounds[0].high)

    @property
    def window_days(self) -> int:
        return int(self.argument) if self.statistic in ROLLING_STATISTICS else 1

    @property
    def is_nested(self) -> bool:
        return all(outer.contains_interval(inner.low, inner.high) for inner, outer in pairwise(self.bounds))

    def get_rank_range(self, low: float, high: float) -> tuple[int, int]:
        """The best and the worst class, counted from 1, of a value somewhere from `low` to `high`."""
        best = worst = 1
        for bound in self.bounds:
            if not bound.contains_interval(high, low):
                best += 1
            if not bound.contains_interval(low, high):
                worst += 1
        return best, worst

    def get_class_intervals(self) -> list[tuple[int, float, float]]:
        """Return (rank, low, high) intervals that cover the real line. A range has two per class."""
        edges = sorted({-math.inf, math.inf, *(end for b in self.bounds for end in (b.low, b.high))})
        return [(self.get_rank_range(low, high)[1], low, high) for low, high in pairwise(edges)]
