"""Three neural networks for the travelling salesman problem, as compared by Yıldırımhan (2003).

The constants' lengths are relative to the unit square, which each network's points fill.
"""

import numpy as np
from numpy.random import Generator

from forecasting.engine.periods import Floats, Ints
from research.fieldwork.engine.projection import compute_euclidean_distances

NEURONS_PER_STOP = 2.5
INITIAL_RING_RADIUS = 0.1

# Rates and widths decay geometrically from the first value to the second.
KOHONEN_LEARNING_RATES = (0.8, 0.4)
KOHONEN_INITIAL_WIDTH = 1 / 8  # of the ring's neurons
KOHONEN_FINAL_WIDTH = 0.5  # in neurons
ELASTIC_WIDTHS = (0.2, 0.005)
ELASTIC_TENSION_RATIO = 10  # b / a
ELASTIC_JITTER = 1e-3  # breaks the initial symmetry
ELASTIC_MIN_LOG_WEIGHT = -30  # avoids subnormal floats, which are slow

HOPFIELD_MAX_STOPS = 20  # docs/fieldwork.md gives the excess length by size
HOPFIELD_DISTANCE_WEIGHTS = (0.3, 1.5)  # the range of D over the trials
HOPFIELD_FINAL_PENALTY = 1.5  # G in the last step
HOPFIELD_STEP_SIZE = 0.5
HOPFIELD_INITIAL_NOISE = 0.1


def run_kohonen_ring(points: Floats, rng: Generator, epochs: int = 40) -> Ints:
    """Order the stops with a self-organising map whose neurons form a ring.

    For each stop x, every neuron moves by rate * exp(-(k / width)²) * (x - w), where k is its distance
    along the ring from the neuron nearest to x. The rate and the width decay.

    Args:
        points: Shape (n, 2), filling the unit square centred on the origin.
        rng: Shuffles the stops in each epoch.
        epochs: Passes over the stops.

    Returns:
        Shape (n,): the stops' indices in visiting order.
    """
    stops, ring = _initialize_ring(points)
    size = len(ring)
    ring_distances = np.minimum(np.arange(size), size - np.arange(size))
    widths = size * KOHONEN_INITIAL_WIDTH, KOHONEN_FINAL_WIDTH
    first, last = np.array([widths, KOHONEN_LEARNING_RATES]).T
    for width, rate in np.geomspace(first, last, epochs).reshape(-1, 2).tolist():
        kernel = np.tile(rate * np.exp(-((ring_distances / width) ** 2)), 2)
        for stop in rng.permutation(stops):
            displacements = stop - ring
            winner = np.abs(displacements).argmin()
            ring += kernel[size - winner : 2 * size - winner] * displacements
    return _sort_along_ring(ring, stops)


def run_elastic_net(points: Floats, rng: Generator, iterations: int = 500) -> Ints:
    """Order the stops with the elastic net of Durbin and Willshaw (1987).

    dy_j = a sum_i w_ij (x_i - y_j) + b K (y_j+1 - 2 y_j + y_j-1), where w_ij is a Gaussian of width K
    in the distance, normalised over the neurons, and K decays. Each iteration solves dy_j = 0 for y_j,
    which converges in far fewer iterations than a fixed step size.

    Args:
        points: Shape (n, 2), filling the unit square centred on the origin.
        rng: Perturbs the initial ring.
        iterations: The number of values of K.

    Returns:
        Shape (n,): the stops' indices in visiting order.
    """
    stops, ring = _initialize_ring(points)
    ring += rng.normal(0, ELASTIC_JITTER, len(ring))
    # Single precision halves the time of the exponentials, which dominate the run time.
    homogeneous = np.column_stack([points, np.ones(len(points))]).astype(np.float32)
    for width in np.geomspace(*ELASTIC_WIDTHS, iterations):
        neurons = np.array([ring.real, ring.imag, -(np.abs(ring) ** 2) / 2]) / width**2
        logits = homogeneous @ neurons.astype(np.float32)
        weights = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), ELASTIC_MIN_LOG_WEIGHT))
        x_sums, y_sums, weight_sums = (homogeneous / weights.sum(axis=1, keepdims=True)).T @ weights
        tension = ELASTIC_TENSION_RATIO * width
        neighbour_sums = np.roll(ring, 1) + np.roll(ring, -1)
        ring = (x_sums + 1j * y_sums + tension * neighbour_sums) / (weight_sums + 2 * tension)
    return _sort_along_ring(ring, stops)


def run_hopfield_tank(points: Floats, rng: Generator, trials: int = 16, steps: int = 800) -> Ints | None:
    """Order the stops with the network of Hopfield and Tank (1985): V[x, i] = 1 if stop x is i-th.

    The network descends E = sum (row sums - 1)² / 2 + sum (column sums - 1)² / 2
    + D sum d[x, y] V[x, i] V[y, i + 1] + G sum V (1 - V) / 2, while G increases and drives V to 0 or 1.
    It can converge to a V that is no permutation matrix, so several trials run, each with another D.

    Args:
        points: Shape (n, 2), filling the unit square centred on the origin.
        rng: Draws the initial potentials.
        trials: The number of values of D.
        steps: Descent steps in each trial.

    Returns:
        Shape (n,): the visiting order of the shortest valid trial, or None if no trial is valid.
    """
    stop_count = len(points)
    distances = compute_euclidean_distances(points)
    distance_weights = np.geomspace(*HOPFIELD_DISTANCE_WEIGHTS, trials)[:, None, None]
    potentials = rng.normal(-np.log(stop_count) / 2, HOPFIELD_INITIAL_NOISE, (trials, stop_count, stop_count))
    for penalty in np.linspace(0, HOPFIELD_FINAL_PENALTY, steps):
        outputs = (1 + np.tanh(potentials)) / 2
        constraint_gradient = outputs.sum(axis=1, keepdims=True) + outputs.sum(axis=2, keepdims=True) - 2
        length_gradient = distances @ (np.roll(outputs, 1, axis=2) + np.roll(outputs, -1, axis=2))
        gradient = constraint_gradient + distance_weights * length_gradient + penalty * (0.5 - outputs)
        potentials -= HOPFIELD_STEP_SIZE * gradient
    is_active = potentials > 0
    is_valid = (is_active.sum(axis=1) == 1).all(axis=1) & (is_active.sum(axis=2) == 1).all(axis=1)
    orders = is_active[is_valid].argmax(axis=1)
    return min(orders, key=lambda order: compute_tour_length(order, distances), default=None)


def compute_tour_length(order: Ints, distances: Floats) -> float:
    """Return the length of the closed tour `order`, shape (n,), in the unit of `distances`, shape (n, n)."""
    return float(distances[order, np.roll(order, -1)].sum())


def _initialize_ring(points: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Return the stops, and a circle of neurons about their centroid, as complex numbers."""
    stops = points[:, 0] + 1j * points[:, 1]
    angles = np.linspace(0, 2 * np.pi, int(NEURONS_PER_STOP * len(stops)), endpoint=False)
    return stops, stops.mean() + INITIAL_RING_RADIUS * np.exp(1j * angles)


def _sort_along_ring(ring: np.ndarray, stops: np.ndarray) -> Ints:
    """Sort the stops by their nearest neuron, and break ties by projection onto the ring's tangent."""
    nearest = np.abs(stops[:, None] - ring).argmin(axis=1)
    tangents = (np.roll(ring, -1) - np.roll(ring, 1))[nearest]
    return np.lexsort(((stops * tangents.conj()).real, nearest))
