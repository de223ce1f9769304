"""Gross outliers, such as a misplaced decimal point, to which least squares has no resistance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasting.engine.periods import Floats

TAIL_SHARE = 0.02  # of a series' values, at each end, that the typical range leaves out; at least one
# An outlier lies this many magnitudes beyond the typical range. A value typed ten times too large
# does, and a fall to zero never does.
MAX_EXCESS = 3


@dataclass(frozen=True)
class TypicalRange:
    """The range of each series without its tails, in the series' unit. Both arrays have shape (series,)."""

    lower: Floats
    upper: Floats

    @classmethod
    def from_values(cls, values: Floats) -> Self:
        """From periods by series, with gaps as NaN. A series of under three values gets [0, 0]: no limit."""
        lower, upper = np.zeros((2, values.shape[1]))
        for index, series in enumerate(values.T):
            ordered = np.sort(series[np.isfinite(series)])
            tail_count = max(1, int(TAIL_SHARE * len(ordered)))
            if len(ordered) > 2 * tail_count:
                lower[index], upper[index] = ordered[tail_count], ordered[-1 - tail_count]
        return cls(lower, upper)

    def clip_outliers(self, values: Floats) -> Floats:
        """`values` (periods by series) with each isolated outlier moved to the edge of the typical range.

        An outlier that follows another is kept, as a flood or a lasting change. Row t of the result
        depends on rows 0 to t alone.
        """
        magnitude = np.maximum(np.abs(self.lower), np.abs(self.upper))
        clipped = np.clip(values, self.lower, self.upper)
        is_outlier = (np.abs(values - clipped) > MAX_EXCESS * magnitude) & (magnitude > 0)
        for index in np.flatnonzero(is_outlier.any(axis=0)):
            rows = np.flatnonzero(np.isfinite(values[:, index]))
            is_outlier[rows[1:], index] &= ~is_outlier[rows[:-1], index]
        return np.where(is_outlier, clipped, values)
