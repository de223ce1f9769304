"""Min-max scaling, fitted on the training rows and stored with the network."""

from typing import NamedTuple, Self

import numpy as np

from forecasting.engine.periods import Floats


class Scaling(NamedTuple):
    """value * gain + offset, for each input and then for the target."""

    gain: Floats
    offset: Floats

    @classmethod
    def from_range(cls, interval: tuple[float, float] | None, low: Floats, high: Floats) -> Self:
        """Map each column's range [`low`, `high`] onto `interval`. None leaves the values as they are."""
        if interval is None:
            return cls(np.ones_like(low), np.zeros_like(low))
        span = high - low
        # An input that never varied taught the network nothing, so its later values are ignored.
        gain = (interval[1] - interval[0]) / np.where(span > 0, span, np.inf)
        gain[-1] = gain[-1] or 1
        return cls(gain, (interval[0] + interval[1] - (low + high) * gain) / 2)

    def scale_inputs(self, x: Floats) -> Floats:
        """Scaled, with a column of ones for the biases."""
        scaled = np.zeros((len(x), len(self.gain)))
        np.multiply(x, self.gain[:-1], out=scaled[:, :-1])
        scaled += self.offset
        scaled[:, -1] = 1
        return scaled

    def scale_target(self, y: Floats) -> Floats:
        return y * self.gain[-1] + self.offset[-1]

    def restore_target(self, scaled: Floats) -> Floats:
        return (scaled - self.offset[-1]) / self.gain[-1]
