"""The network's arithmetic: y = v . f(slope W x) + b, and its squared error over some rows.

All weights are one vector: W row by row, then v, then b. Inputs end with a column of ones.
"""

from typing import NamedTuple

import numpy as np

from forecasting.engine.network.activations import Activation
from forecasting.engine.periods import Floats


class Perceptron(NamedTuple):
    hidden: int
    activation: Activation
    slope: float

    def split_weights(self, weights: Floats) -> tuple[Floats, Floats]:
        """W, and v with b at its end."""
        cut = -self.hidden - 1
        return weights[:cut].reshape(self.hidden, -1), weights[cut:]

    def propagate_forward(self, weights: Floats, x: Floats) -> tuple[Floats, Floats, Floats]:
        """The hidden units' arguments and values (units by rows), and the output."""
        inner, outer = self.split_weights(weights)
        z = inner.dot(x.T)
        if self.slope != 1:
            z *= self.slope
        h = self.activation.value(z)
        return z, h, outer[:-1].dot(h) + outer[-1]

    def initialize_weights(self, centre: Floats, radius: Floats | float, level: float, seed: int) -> Floats:
        """Weights that spread the units' active regions over inputs within `centre` ± `radius`.

        Nguyen and Widrow (1990): each unit's weights have the length 0.7 hidden^(1 / inputs).
        The output starts near `level`.
        """
        weights = np.random.default_rng(seed).random(self.hidden * (len(centre) + 2) + 1)
        weights -= 0.5
        inner, outer = self.split_weights(weights)
        length = 0.7 * self.hidden ** (1 / len(centre)) * self.activation.reach
        w, bias = inner[:, :-1], inner[:, -1]
        w *= (length / np.sqrt(np.vecdot(w, w)))[:, None] / radius
        bias *= 2 * length
        outer[-1] = level - outer[:-1].dot(self.activation.value(bias))
        bias -= w @ centre
        return weights


class Point(NamedTuple):
    """Weights, with what they give on the training rows."""

    weights: Floats
    z: Floats
    h: Floats
    errors: Floats  # observed less fitted, times the root of the row's weight
    squares: float


class LeastSquaresProblem:
    """Minimise the weighted sum of squared errors plus `decay` times the sum of squared weights."""

    def __init__(self, net: Perceptron, x: Floats, y: Floats, roots: Floats | None, decay: float) -> None:
        self.net, self.x, self.y, self.roots, self.decay = net, x, y, roots, decay

    def evaluate_at(self, weights: Floats) -> Point:
        """The forward pass and the errors of `weights` on the training rows."""
        z, h, output = self.net.propagate_forward(weights, self.x)
        errors = self.y - output
        if self.roots is not None:
            errors *= self.roots
        return Point(weights, z, h, errors, float(errors.dot(errors)))

    def compute_loss(self, point: Point) -> float:
        """sum(e²) + decay sum(w²)."""
        if not self.decay:
            return point.squares
        return point.squares + self.decay * float(point.weights @ point.weights)

    def compute_outer_jacobian(self, point: Point) -> Floats:
        """H: the output's derivatives by v and b, weights by rows."""
        h = np.empty((self.net.hidden + 1, len(self.y)))
        h[:-1], h[-1] = point.h, 1.0
        return h if self.roots is None else h * self.roots

    def compute_jacobian(self, point: Point) -> Jacobian:
        """The derivatives of each row's output by the weights, in factors."""
        net = self.net
        assert net.activation.derivative is not None
        d = net.activation.derivative(point.z, point.h)
        d *= point.weights[-net.hidden - 1 : -1, None]
        if net.slope != 1:
            d *= net.slope
        if self.roots is not None:
            d *= self.roots
        return Jacobian(self.x, d, self.compute_outer_jacobian(point))

    def compute_gradient(self, point: Point) -> Floats:
        """Of half the loss for each row, so that step sizes do not depend on the number of rows."""
        return self.compute_descent(point, self.compute_jacobian(point)) / -len(self.y)

    def compute_descent(self, point: Point, jacobian: Jacobian) -> Floats:
        """J'e less the pull of the decay."""
        return jacobian.multiply_transposed(point.errors) - self.decay * point.weights


class Jacobian(NamedTuple):
    """J in factors, for it is never built: row i is the outer product of d[:, i] and x[i], then h[:, i]."""

    x: Floats
    d: Floats
    h: Floats

    def multiply_vector(self, weights: Floats) -> Floats:
        """J w, with one value for each row."""
        units = len(self.d)
        inner, outer = weights[: -units - 1].reshape(units, -1), weights[-units - 1 :]
        return np.einsum("ji,ji->i", inner @ self.x.T, self.d) + outer @ self.h

    def multiply_transposed(self, rows: Floats) -> Floats:
        """J' r, with one value for each weight."""
        return np.concatenate(((self.d * rows).dot(self.x).ravel(), self.h.dot(rows)))
