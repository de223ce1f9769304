"""The factored arithmetic against finite differences and dense matrices."""

import math

import numpy as np
import pytest

from forecasting.engine.network import normal_equations
from forecasting.engine.network.activations import ACTIVATIONS
from forecasting.engine.network.normal_equations import (
    ColumnSpace,
    PairedColumnSpace,
    RowSpace,
    count_effective_weights,
)
from forecasting.engine.network.perceptron import LeastSquaresProblem, Perceptron

DEFINITIONS = {
    "sigmoid": lambda z: 1 / (1 + math.exp(-z)),
    "tanh": math.tanh,
    "logarithmic": lambda z: math.log(1 + z) if z >= 0 else -math.log(1 - z),
    "sine": math.sin,
    "linear": lambda z: z,
    "step": lambda z: 1 if z >= 0 else -1,
}


def make_problem_and_point(activation="tanh", rows=30, decay=0.0):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=(rows, 4)), np.ones(rows)])
    net = Perceptron(3, ACTIVATIONS[activation], 0.7)
    problem = LeastSquaresProblem(net, x, rng.normal(size=rows), rng.uniform(0.5, 2, rows), decay)
    return problem, problem.evaluate_at(rng.normal(size=19))


def compute_finite_differences(function, weights, step=1e-6):
    differences = [
        function(weights + offset) - function(weights - offset) for offset in step * np.eye(len(weights))
    ]
    return np.array(differences).T / (2 * step)


def build_dense_jacobian(problem, point):
    return -compute_finite_differences(lambda weights: problem.evaluate_at(weights).errors, point.weights)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activation_matches_its_definition(name):
    z = np.linspace(-6, 6, 25)
    assert ACTIVATIONS[name].value(z) == pytest.approx([DEFINITIONS[name](value) for value in z])


@pytest.mark.parametrize("name", sorted(ACTIVATIONS.keys() - {"step"}))
def test_compute_gradient_matches_finite_differences(name):
    problem, point = make_problem_and_point(name, decay=0.3)
    expected = compute_finite_differences(
        lambda weights: problem.compute_loss(problem.evaluate_at(weights)), point.weights
    ) / (2 * 30)
    assert problem.compute_gradient(point) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("decay", [0, 0.3])
@pytest.mark.parametrize("rows", [10, 1500])
@pytest.mark.parametrize("space", [RowSpace, ColumnSpace, PairedColumnSpace])
def test_solve_step_in_each_space_matches_the_dense_solution(space, rows, decay):
    problem, point = make_problem_and_point(rows=rows, decay=decay)
    j = build_dense_jacobian(problem, point)
    descent = j.T @ point.errors - decay * point.weights
    solver = space(problem)
    solver.linearize_at(point)
    expected = np.linalg.solve(j.T @ j + (decay + 0.1) * np.eye(19), descent)
    assert solver.solve_step(0.1) == pytest.approx(expected, abs=1e-5)
    assert solver.compute_squared_gradient() == pytest.approx(descent @ descent)


def test_paired_column_space_without_cache_builds_the_same_matrix(monkeypatch):
    monkeypatch.setattr(normal_equations, "MAX_CACHED_VALUES", 0)
    problem, point = make_problem_and_point(rows=1500)
    solver, j = PairedColumnSpace(problem), build_dense_jacobian(problem, point)
    solver.linearize_at(point)
    assert np.tril(solver.matrix) == pytest.approx(np.tril(j.T @ j), abs=1e-4)


def test_count_effective_weights_matches_the_eigenvalue_formula():
    j = build_dense_jacobian(*make_problem_and_point(rows=10))
    eigenvalues = np.linalg.eigvalsh(j.T @ j)
    for matrix in (j.T @ j, j @ j.T):
        assert count_effective_weights(matrix, 0.5) == pytest.approx(
            np.sum(eigenvalues / (eigenvalues + 0.5))
        )
