from itertools import permutations

import numpy as np
import pytest

from forecasting.engine import Refused
from research.fieldwork.engine import tours
from research.fieldwork.engine.projection import compute_euclidean_distances, project_to_principal_plane
from research.fieldwork.engine.tour_networks import compute_tour_length, run_hopfield_tank
from research.fieldwork.engine.tours import NETWORKS, plan_tour


def make_random_points(count, seed=0):
    return np.random.default_rng(seed).random((count, 2))


def plan_euclidean_tour(points, **options):
    return plan_tour(points, compute_euclidean_distances(points), **options)


@pytest.mark.parametrize("network", NETWORKS)
def test_network_on_circle_finds_the_optimal_tour(network):
    angles = np.random.default_rng(1).permutation(12) * np.pi / 6
    tour = plan_euclidean_tour(
        np.column_stack([np.cos(angles), np.sin(angles)]), method=network, polish=False
    )
    assert tour.length == pytest.approx(24 * np.sin(np.pi / 12))


@pytest.mark.parametrize("count", [2, 3, 4, 5, 8])
def test_plan_tour_with_few_stops_is_optimal(count):
    points = make_random_points(count, seed=count)
    distances = compute_euclidean_distances(points)
    shortest = min(
        compute_tour_length(np.array([0, *rest]), distances) for rest in permutations(range(1, count))
    )
    assert plan_euclidean_tour(points).length == pytest.approx(shortest)


def test_plan_tour_on_lattice_is_within_three_percent_and_beats_networks():
    points = np.random.default_rng(0).permutation(np.argwhere(np.ones((10, 10)))).astype(float)
    tour = plan_euclidean_tour(points)
    assert tour.order[0] == 0
    assert sorted(tour.order) == list(range(100))
    assert tour.length <= 103
    assert tour.length < min(tour.network_lengths.values()) == tour.network_lengths[tour.network]


def test_plan_tour_visits_coincident_stops_consecutively():
    order = plan_euclidean_tour(np.tile(make_random_points(7), (2, 1))).order
    assert order[:2].tolist() == [0, 7]
    assert (order[1::2] - order[::2] == 7).all()


def test_hopfield_tank_above_its_limit_is_skipped_or_refused():
    assert list(plan_euclidean_tour(make_random_points(21)).network_lengths) == ["kohonen", "elastic"]
    with pytest.raises(Refused, match="too-many-for-hopfield"):
        plan_euclidean_tour(make_random_points(21), method="hopfield")


def test_hopfield_tank_before_convergence_returns_none():
    assert run_hopfield_tank(make_random_points(10) - 0.5, np.random.default_rng(0), steps=2) is None


def test_plan_tour_with_invalid_network_tour_skips_it_or_is_refused(monkeypatch):
    monkeypatch.setitem(tours.NETWORKS, "hopfield", lambda points, rng: None)
    assert plan_euclidean_tour(make_random_points(8)).network_lengths["hopfield"] is None
    with pytest.raises(Refused, match="no-valid-tour"):
        plan_euclidean_tour(make_random_points(8), method="hopfield")


def test_project_to_principal_plane_across_antimeridian_preserves_distances():
    positions = np.array([[179.5, 0], [-179.5, 0], [179.5, 1]])
    distances = compute_euclidean_distances(project_to_principal_plane(positions))
    assert distances[0, 1] == pytest.approx(distances[0, 2], rel=1e-3)
