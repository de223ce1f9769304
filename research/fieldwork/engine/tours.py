"""A closed tour of some stops: the shortest of the networks' tours, improved by local search."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from forecasting.engine.base import Progress, ProgressEvent, Refused, ignore_progress
from forecasting.engine.periods import Floats, Ints
from research.fieldwork.engine import tour_networks
from research.fieldwork.engine.local_search import MAX_TRIVIAL_STOPS, improve_tour
from research.fieldwork.engine.tour_networks import HOPFIELD_MAX_STOPS, compute_tour_length

MAX_STOPS = 500
NETWORKS: dict[str, Callable[[Floats, np.random.Generator], Ints | None]] = {
    "kohonen": tour_networks.run_kohonen_ring,
    "elastic": tour_networks.run_elastic_net,
    "hopfield": tour_networks.run_hopfield_tank,
}


@dataclass(frozen=True)
class Tour:
    order: Ints  # begins at stop 0, to which the last leg returns
    length: float
    network: str
    network_lengths: dict[str, float | None]  # before local search; None if a network had no valid tour


def select_networks(stop_count: int, method: str) -> list[str]:
    """Return the keys of NETWORKS to run on `stop_count` stops. `method` is one such key, or "best".

    Raises:
        Refused: `stop_count` exceeds MAX_STOPS, or the limit of the requested network.
    """
    if stop_count > MAX_STOPS:
        raise Refused("too-many-stops", stops=stop_count, most=MAX_STOPS)
    eligible = [name for name in NETWORKS if name != "hopfield" or stop_count <= HOPFIELD_MAX_STOPS]
    if method == "hopfield" and method not in eligible:
        raise Refused("too-many-for-hopfield", stops=stop_count, most=HOPFIELD_MAX_STOPS)
    return eligible if method == "best" else [method]


def plan_tour(
    points: Floats,
    distances: Floats,
    method: str = "best",
    polish: bool = True,
    seed: int = 0,
    progress: Progress = ignore_progress,
) -> Tour:
    """Find a short closed tour that starts at stop 0.

    Args:
        points: Shape (n, 2): planar coordinates in any unit, which are the networks' input.
        distances: Shape (n, n), symmetric. Tours are compared and improved by these, and lengths are in
            their unit.
        method: A key of NETWORKS, or "best" for the shortest tour of all eligible networks.
        polish: Whether to improve that tour by local search.
        seed: Of the networks and the local search.
        progress: Called before each network runs.

    Raises:
        Refused: As `select_networks` does, or no network has a valid tour.
    """
    rng = np.random.default_rng(seed)
    # Coincident stops, such as the depths of a station, are one site to a network.
    sites, first_stops, site_indices = np.unique(points, axis=0, return_index=True, return_inverse=True)
    scaled_sites = (sites - sites.mean(axis=0)) / (np.ptp(sites, axis=0).max() or 1)
    site_distances = distances[np.ix_(first_stops, first_stops)]
    names = select_networks(len(points), method)
    orders = {}
    for index, name in enumerate(names):
        progress(ProgressEvent("training", index / (len(names) + 1)))
        order = NETWORKS[name](scaled_sites, rng) if len(sites) > MAX_TRIVIAL_STOPS else np.arange(len(sites))
        if order is not None:
            orders[name] = order
    if not orders:
        raise Refused("no-valid-tour")
    lengths = {name: compute_tour_length(order, site_distances) for name, order in orders.items()}
    best_network = min(lengths, key=lengths.__getitem__)
    site_order = improve_tour(orders[best_network], site_distances, rng) if polish else orders[best_network]
    stop_ranks = np.argsort(site_order)[site_indices]
    order = np.argsort((stop_ranks - stop_ranks[0]) % len(sites), kind="stable")
    network_lengths = {name: lengths.get(name) for name in names}
    return Tour(order, compute_tour_length(order, distances), best_network, network_lengths)
