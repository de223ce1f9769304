"""The thesis's six activation functions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from forecasting.engine.periods import Floats


@dataclass(frozen=True)
class Activation:
    value: Callable[[Floats], Floats]
    derivative: Callable[[Floats, Floats], Floats] | None  # from the argument z and the value h
    reach: float  # half the width of the range of z in which the function responds


def _compute_logistic(minus_z: Floats, height: float) -> Floats:
    """height / (1 + exp(-z)), in place. One exp takes under half the time of NumPy's tanh."""
    h = np.exp(np.minimum(minus_z, 700.0, out=minus_z), out=minus_z)
    h += 1.0
    return np.divide(height, h, out=h)


ACTIVATIONS = {
    "sigmoid": Activation(lambda z: _compute_logistic(-z, 1.0), lambda z, h: h - h * h, 4),
    "tanh": Activation(lambda z: _compute_logistic(-2.0 * z, 2.0) - 1.0, lambda z, h: 1.0 - h * h, 2),
    "logarithmic": Activation(
        lambda z: np.copysign(np.log1p(np.abs(z)), z), lambda z, h: 1 / (1 + np.abs(z)), 2
    ),
    "sine": Activation(np.sin, lambda z, h: np.cos(z), np.pi / 2),
    "linear": Activation(lambda z: z, lambda z, h: np.ones_like(z), 1),
    "step": Activation(lambda z: np.where(z < 0, -1.0, 1.0), None, 1),
}
