"""Each training algorithm against SciPy, a closed form, or its published rule."""

from itertools import islice

import numpy as np
import pytest
from scipy.optimize import least_squares, minimize_scalar

from forecasting.engine import Network
from forecasting.engine.network import gradient_optimizers
from forecasting.engine.network.perceptron import Point

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (80, 2))
Y = np.tanh(2 * X[:, 0] - X[:, 1]) + RNG.normal(0, 0.1, 80)


class QuadraticProblem:
    """The loss sum(curvature w²) of one row, on which each rule's steps can be worked out on paper."""

    y = np.zeros(1)

    def __init__(self, *curvature):
        self.curvature = np.array(curvature, dtype=float)

    def evaluate_at(self, weights):
        return Point(weights, None, None, None, float(self.curvature @ weights**2))

    def compute_loss(self, point):
        return point.squares

    def compute_gradient(self, point):
        return self.curvature * point.weights

    def trace_weights(self, algorithm, epochs, *options):
        points = algorithm(self, self.evaluate_at(np.ones(len(self.curvature))), *options)
        return np.array([point.weights for point in islice(points, epochs)])


@pytest.mark.parametrize("algorithm", ["lm", "scg", "rprop", "quickprop", "backprop"])
def test_training_converges_to_the_scipy_minimum(algorithm):
    def compute_residuals(w):
        return np.append(Y - w[3] * np.tanh(X @ w[:2] + w[2]) - w[4], np.sqrt(0.05) * w)

    best = least_squares(compute_residuals, np.full(5, 0.5), method="lm", xtol=1e-14, ftol=1e-14)
    options = {"hidden": 1, "activation": "tanh", "weight_decay": 0.05, "max_epochs": 3000, "scaling": None}
    network = Network(algorithm=algorithm, **options).fit(X, Y)
    assert Y - network.predict(X) == pytest.approx(best.fun[:80], abs=1e-4)


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "logarithmic", "sine"])
def test_network_with_nonlinear_activation_fits_a_surface(activation):
    x, test_inputs = np.split(np.random.default_rng(1).uniform(-1, 1, (400, 2)), [300])
    network = Network(activation=activation, max_epochs=100).fit(x, np.sin(2 * x[:, 0]) * x[:, 1])
    assert np.std(network.predict(test_inputs) - np.sin(2 * test_inputs[:, 0]) * test_inputs[:, 1]) < 0.02


def test_network_with_linear_units_equals_weighted_least_squares():
    weight, design = np.linspace(0, 2, 80), np.column_stack([X, np.ones(80)])
    solution = np.linalg.lstsq(design * np.sqrt(weight)[:, None], Y * np.sqrt(weight))[0]
    network = Network(hidden=2, activation="linear").fit(X, Y, sample_weight=weight)
    assert network.predict(X) == pytest.approx(design @ solution, abs=1e-6)


def test_elm_with_step_units_has_least_squares_output_layer():
    network = Network(hidden=8, activation="step", algorithm="elm", scaling=None).fit(X, Y)
    inner = network.weights_[:24].reshape(8, 3)
    units = np.column_stack([np.sign(X @ inner[:, :2].T + inner[:, 2]), np.ones(80)])
    assert network.predict(X) == pytest.approx(units @ np.linalg.lstsq(units, Y)[0], abs=2e-3)


def test_bayesian_regularisation_maximizes_the_evidence():
    w = Network(hidden=1, activation="tanh", algorithm="bayes", scaling=None).fit(X, Y).weights_
    h = np.tanh(X @ w[:2] + w[2])
    slopes, errors = w[3] * (1 - h**2), Y - w[3] * h - w[4]
    j = np.column_stack([X * slopes[:, None], slopes, h, np.ones(80)])

    def compute_minus_log_evidence(decay):
        """MacKay's, with the noise level at its best for this decay."""
        volume = np.linalg.slogdet(np.eye(5) + j.T @ j / decay)[1]
        return 80 * np.log(errors @ errors + decay * w @ w) + volume

    used = (j.T @ errors) @ w / (w @ w)  # at a minimum, J'e = decay w
    best = minimize_scalar(compute_minus_log_evidence, bounds=(1e-5, 1), options={"xatol": 1e-8}).x
    assert used == pytest.approx(best, rel=0.02)


def test_bayesian_regularisation_on_large_network_prevents_overfitting():
    test_inputs = np.random.default_rng(2).uniform(-1, 1, (300, 2))
    truth = np.tanh(2 * test_inputs[:, 0] - test_inputs[:, 1])
    bayes, plain = (
        np.std(Network(hidden=30, algorithm=algorithm, max_epochs=200).fit(X, Y).predict(test_inputs) - truth)
        for algorithm in ("bayes", "lm")
    )
    assert bayes < 0.06 < plain / 3


def test_backpropagation_with_momentum_adds_the_previous_step():
    second = 0.9 + 0.5 * -0.1 - 0.105 * 0.9
    assert QuadraticProblem(1).trace_weights(gradient_optimizers.iter_backpropagation, 2, 0.1, 0.5)[
        :, 0
    ] == pytest.approx([0.9, second])


def test_quickprop_on_parabola_reaches_minimum():
    # The first step overshoots, so the second is the parabola's alone.
    assert QuadraticProblem(3).trace_weights(gradient_optimizers.iter_quickprop, 2, 0.5)[
        :, 0
    ] == pytest.approx([-0.5, 0])


def test_rprop_step_size_grows_independently_of_gradient_magnitude():
    trajectory = QuadraticProblem(0.01, 100).trace_weights(gradient_optimizers.iter_rprop, 3)
    assert pytest.approx(np.tile([0.99, 0.978, 0.9636], (2, 1))) == trajectory.T


def test_conjugate_gradient_on_quadratic_converges_in_n_steps():
    trajectory = QuadraticProblem(1, 4, 20).trace_weights(
        gradient_optimizers.iter_scaled_conjugate_gradient, 3
    )
    assert np.abs(trajectory[2]).max() < 1e-4 < np.abs(trajectory[1]).max()
