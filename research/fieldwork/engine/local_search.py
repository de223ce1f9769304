"""Tour improvement by iterated 2-opt (Croes 1958; Martin, Otto and Felten 1991)."""

import numpy as np
from numpy.random import Generator

from forecasting.engine.periods import Floats, Ints

NEIGHBOUR_COUNT = 10  # candidates for a 2-opt move at each stop
PERTURBATIONS_PER_STOP = 30
MAX_SEGMENT_LENGTH = 30  # in stops
MIN_RELATIVE_GAIN = 1e-12  # of the longest distance; a smaller gain is rounding error
MAX_TRIVIAL_STOPS = 3  # all closed tours of so few stops have the same length


def improve_tour(order: Ints, distances: Floats, rng: Generator) -> Ints:
    """Run 2-opt, then repeat a double-bridge perturbation and 2-opt, accepting each non-worsening result.

    Args:
        order: Shape (n,): a permutation of the stops.
        distances: Shape (n, n), symmetric, in any unit.
        rng: Draws the perturbations.

    Returns:
        Shape (n,): a permutation whose closed tour is no longer than that of `order`.
    """
    stop_count = len(order)
    if stop_count <= MAX_TRIVIAL_STOPS:
        return order
    tour = _MutableTour(order, distances)
    tour.run_two_opt(order.tolist())
    perturbation_count = PERTURBATIONS_PER_STOP * stop_count
    max_length = min(MAX_SEGMENT_LENGTH, (stop_count - 1) // 2)
    segment_lengths = rng.integers(1, max_length, (perturbation_count, 2), endpoint=True).tolist()
    starts = rng.integers(stop_count, size=perturbation_count).tolist()
    for start, (first_length, second_length) in zip(starts, segment_lengths, strict=True):
        snapshot = tour.stops[:], tour.indices[:]
        added_distance, endpoints = tour.swap_segments(start, first_length, second_length)
        if added_distance > tour.run_two_opt(endpoints):
            tour.stops, tour.indices = snapshot
    return np.array(tour.stops)


class _MutableTour:
    """Stored as lists: a move reads a few scalars, for which NumPy indexing is slow."""

    def __init__(self, order: Ints, distances: Floats) -> None:
        self.stops: list[int] = order.tolist()
        self.indices: list[int] = np.argsort(order).tolist()  # the inverse permutation of `stops`
        self.distances: list[list[float]] = distances.tolist()
        off_diagonal = distances + np.diag(np.full(len(order), np.inf))
        neighbour_count = min(NEIGHBOUR_COUNT, len(order) - 1)
        self.neighbours: list[list[int]] = off_diagonal.argsort()[:, :neighbour_count].tolist()
        self.min_gain = MIN_RELATIVE_GAIN * float(distances.max())

    def run_two_opt(self, pending_stops: list[int]) -> float:
        """Apply 2-opt moves at `pending_stops` until none improves the tour. Return the distance saved."""
        total_gain = 0.0
        while pending_stops:
            total_gain += self._apply_move(pending_stops.pop(), pending_stops)
        return total_gain

    def swap_segments(self, start: int, first: int, second: int) -> tuple[float, list[int]]:
        """Swap the adjacent segments of `first` and `second` stops from index `start`: a double bridge.

        Return the distance added and the endpoints of the changed edges.
        """
        offsets = (-1, 0, first - 1, first, first + second - 1, first + second)
        endpoints = a, b, c, d, e, f = [self.stops[(start + offset) % len(self.stops)] for offset in offsets]
        self._reverse_segment(start, first + second)
        self._reverse_segment(start, second)
        self._reverse_segment(start + second, first)
        cost = self.distances
        return cost[a][d] + cost[e][b] + cost[c][f] - cost[a][b] - cost[c][d] - cost[e][f], endpoints

    def _apply_move(self, a: int, pending_stops: list[int]) -> float:
        """Replace the edges a-b and c-d by a-c and b-d, if that is shorter for some neighbour c of a."""
        stops, indices, cost, stop_count = self.stops, self.indices, self.distances, len(self.stops)
        for direction in (1, -1):
            b = stops[(indices[a] + direction) % stop_count]
            for c in self.neighbours[a]:
                gain = cost[a][b] - cost[a][c]
                if gain <= 0:
                    break
                d = stops[(indices[c] + direction) % stop_count]
                gain += cost[c][d] - cost[b][d]
                if gain > self.min_gain:
                    start, end = (indices[b], indices[d]) if direction == 1 else (indices[a], indices[c])
                    length = (end - start) % stop_count
                    # Reversing the complement gives the same cycle, so reverse the shorter segment.
                    if 2 * length < stop_count:
                        self._reverse_segment(start, length)
                    else:
                        self._reverse_segment(end, stop_count - length)
                    pending_stops += a, b, c, d
                    return gain
        return 0.0

    def _reverse_segment(self, start: int, length: int) -> None:
        stops, indices, stop_count = self.stops, self.indices, len(self.stops)
        for offset in range(length // 2):
            left, right = (start + offset) % stop_count, (start + length - 1 - offset) % stop_count
            stops[left], stops[right] = stops[right], stops[left]
            indices[stops[left]], indices[stops[right]] = left, right
