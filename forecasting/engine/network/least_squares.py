"""Training by least squares. Each algorithm yields a point for every epoch, and ends when it converges."""

from collections.abc import Iterator

import numpy as np

from forecasting.engine.network.normal_equations import count_effective_weights, select_space
from forecasting.engine.network.perceptron import LeastSquaresProblem, Point

FIRST_MU, MIN_MU, MAX_MU = 1e-3, 1e-20, 1e10
MIN_GRADIENT = 1e-7  # of the mean squared error
CONVERGENCE_TOLERANCE = 1e-5  # Bayesian training ends when an epoch lowers the loss by a smaller share


def iter_levenberg_marquardt(
    problem: LeastSquaresProblem, point: Point, bayesian: bool = False
) -> Iterator[Point]:
    """Marquardt (1963), as Hagan and Menhaj (1994) apply it: mu falls tenfold on success, else rises."""
    space = select_space(problem, len(point.weights))
    rows, mu = len(problem.y), FIRST_MU
    while True:
        space.linearize_at(point)
        if not space.compute_squared_gradient() > (MIN_GRADIENT * rows / 2) ** 2:
            return
        loss = problem.compute_loss(point)
        while True:
            step = space.solve_step(mu)
            if (
                step is not None
                and problem.compute_loss(trial := problem.evaluate_at(point.weights + step)) < loss
            ):
                break
            mu *= 10
            if mu > MAX_MU:
                return
        point, mu = trial, max(mu / 10, MIN_MU)
        yield point
        if bayesian and (gamma := count_effective_weights(space.matrix, problem.decay)):
            if problem.compute_loss(point) > loss * (1 - CONVERGENCE_TOLERANCE):
                return
            noise = point.squares / max(rows - gamma, 1)
            # The evidence is trustworthy only near a minimum, so the decay moves towards it gradually.
            target_decay = gamma * noise / float(point.weights @ point.weights)
            problem.decay = min(max(target_decay, problem.decay / 2), problem.decay * 2)


def iter_bayesian_regularization(problem: LeastSquaresProblem, point: Point) -> Iterator[Point]:
    """Levenberg-Marquardt with the decay that maximises the evidence (MacKay 1992; Foresee and Hagan 1997).

    decay = alpha / beta, where alpha = gamma / sum(w²) and beta = (rows - gamma) / sum(e²).
    """
    problem.decay = problem.decay or 0.1 * float(problem.y.var()) or 1e-6
    return iter_levenberg_marquardt(problem, point, bayesian=True)


def iter_extreme_learning(problem: LeastSquaresProblem, point: Point) -> Iterator[Point]:
    """Keep the random hidden layer and solve for the output layer (Huang et al. 2006).

    It needs no derivative, so it is the one algorithm that can train step units.
    """
    h = problem.compute_outer_jacobian(point)
    weights = point.weights.copy()
    outer = problem.net.split_weights(weights)[1]
    ridge = problem.decay + FIRST_MU
    outer += np.linalg.solve(h @ h.T + ridge * np.eye(len(h)), h @ point.errors - ridge * outer)
    yield problem.evaluate_at(weights)
