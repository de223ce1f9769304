"""Training by the gradient alone. Each algorithm yields a point for every epoch over all the rows."""

from collections.abc import Iterator

import numpy as np

from forecasting.engine.network.least_squares import MIN_GRADIENT
from forecasting.engine.network.perceptron import LeastSquaresProblem, Point
from forecasting.engine.periods import Floats


def _is_steep(gradient: Floats) -> bool:
    return bool(gradient @ gradient > (MIN_GRADIENT / 2) ** 2)


def iter_backpropagation(
    problem: LeastSquaresProblem, point: Point, rate: float, momentum: float
) -> Iterator[Point]:
    """step = momentum * last step - rate * gradient (Rumelhart, Hinton and Williams 1986).

    A step that raises the loss by over 4 % is dropped and the rate cut (Vogl et al. 1988).
    """
    step = np.zeros_like(point.weights)
    while _is_steep(gradient := problem.compute_gradient(point)):
        step = momentum * step - rate * gradient
        while problem.compute_loss(
            trial := problem.evaluate_at(point.weights + step)
        ) > 1.04 * problem.compute_loss(point):
            rate *= 0.7
            step = -rate * gradient
        if problem.compute_loss(trial) < problem.compute_loss(point):
            rate *= 1.05
        yield (point := trial)


def iter_quickprop(
    problem: LeastSquaresProblem, point: Point, rate: float, growth: float = 1.75
) -> Iterator[Point]:
    """Each weight jumps to the bottom of the parabola through its last two slopes (Fahlman 1988).

    The weights' parabolas ignore one another, so a jump that raises the loss is halved until it does not.
    """
    step = previous = np.zeros_like(point.weights)
    while _is_steep(gradient := problem.compute_gradient(point)):
        still_downhill = gradient * step < 0
        change = previous - gradient
        ratio = np.divide(gradient, change, out=np.zeros_like(change), where=change != 0)
        ratio[still_downhill & (ratio <= 0)] = growth  # the parabola has no bottom ahead
        step = np.clip(ratio, -growth, growth) * step - rate * gradient * (still_downhill | (step == 0))
        if step @ gradient >= 0:
            step = -rate * gradient
        while problem.compute_loss(
            trial := problem.evaluate_at(point.weights + step)
        ) > 1.04 * problem.compute_loss(point):
            step = step / 2
        previous = gradient
        yield (point := trial)


def iter_rprop(problem: LeastSquaresProblem, point: Point) -> Iterator[Point]:
    """Each weight has a step of its own, which grows while its slope keeps its sign.

    Riedmiller and Braun (1993), in the form that Igel and Hüsken (2000) call iRprop-.
    """
    size, previous = np.full_like(point.weights, 0.01), np.zeros_like(point.weights)
    while _is_steep(gradient := problem.compute_gradient(point)):
        agreement = gradient * previous
        size = np.clip(size * np.where(agreement > 0, 1.2, np.where(agreement < 0, 0.5, 1)), 1e-9, 50)
        previous = np.where(agreement < 0, 0, np.sign(gradient))
        yield (point := problem.evaluate_at(point.weights - size * previous))


def iter_scaled_conjugate_gradient(problem: LeastSquaresProblem, point: Point) -> Iterator[Point]:
    """Conjugate directions, with a damped estimate of curvature in place of a line search (Møller 1993)."""
    gradient = problem.compute_gradient(point)
    direction, damping, epoch = -gradient, 5e-7, 0
    while _is_steep(gradient):
        length, fall = float(direction @ direction), -float(direction @ gradient)
        probe = 5e-5 / np.sqrt(length)
        nearby = problem.compute_gradient(problem.evaluate_at(point.weights + probe * direction))
        curvature = float(direction @ (nearby - gradient) / probe)
        if curvature + damping * length <= 0:
            damping = -2 * curvature / length
        while True:
            damped = curvature + damping * length
            trial = problem.evaluate_at(point.weights + fall / damped * direction)
            # The fall in the loss, as a share of what the parabola promised.
            gain_ratio = (
                damped
                * (problem.compute_loss(point) - problem.compute_loss(trial))
                / len(problem.y)
                / fall**2
            )
            if gain_ratio >= 0.75:
                damping /= 4
            elif gain_ratio < 0.25:
                damping += damped * (1 - gain_ratio) / length
            if gain_ratio > 0:
                break
            if not damping < 1e20:
                return
        point, previous, gradient, epoch = trial, gradient, problem.compute_gradient(trial), epoch + 1
        direction = gradient @ (gradient - previous) / fall * direction - gradient
        if epoch % len(gradient) == 0 or direction @ gradient >= 0:
            direction = -gradient
        yield point
