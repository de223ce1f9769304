"""The scale on which a parameter is modelled: its own, or a logarithmic one where it is skewed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecasting.engine.periods import Floats

# Oxygen piles up near zero in anoxic water and temperature under ice, but neither has a long tail.
NEVER_SKEWED = ("DO", "DOsat", "T", "AirT", "pH")
MAX_STATIONS = 200  # limit
MAX_TRANSFORMED = 50  # guard for sinh
# Empirical.
MIN_SKEWNESS = 0.2
MIN_VALUES = 8  # for a station to count
SKEWNESS_LEVELS = np.array([0.05, 0.5, 0.95])
MAX_NEGATIVE_SHARE = 0.1  # of the upper quantile; a station that goes further below zero does not count


@dataclass(frozen=True)
class Transform:
    """asinh(y / knee), linear around zero and logarithmic beyond the knee. The identity with no knee."""

    knee: float | None = None  # in the parameter's unit

    @classmethod
    def from_values(cls, code: str, y: Floats) -> Self:
        """Logarithmic where the median station of `y` (periods by stations) is skewed to the right.

        The skewness is Kelly's, (q95 + q05 - 2 q50) / (q95 - q05).
        """
        if code in NEVER_SKEWED:
            return cls()
        skews, knees = [], []
        sampled = np.flatnonzero(np.isfinite(y).sum(axis=0) >= MIN_VALUES)
        for column in sampled[:: len(sampled) // MAX_STATIONS + 1]:
            values = np.sort(y[np.isfinite(y[:, column]), column])
            low, median, high = values[(SKEWNESS_LEVELS * len(values)).astype(int)]
            if high > max(low, 0) and low > -MAX_NEGATIVE_SHARE * high:
                skews.append((high + low - 2 * median) / (high - low))
                knees.append(max(low, median / 10, high / 1000) if low > 0 else high / 10)
        if 2 * len(skews) <= min(len(sampled), MAX_STATIONS // 2) or np.median(skews) < MIN_SKEWNESS:
            return cls()
        # Rounded, so that the fits of a backtest mostly agree and can share their filtered record.
        return cls(float(10 ** np.floor(np.log10(np.median(knees)))))

    def transform_values(self, y: Floats) -> Floats:
        """asinh(y / knee) of `y`, in the parameter's unit."""
        return y if self.knee is None else np.arcsinh(y / self.knee)

    def invert_values(self, z: Floats) -> Floats:
        """knee sinh(z), in the parameter's unit."""
        return z if self.knee is None else self.knee * np.sinh(np.clip(z, -MAX_TRANSFORMED, MAX_TRANSFORMED))
