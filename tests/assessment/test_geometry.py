import numpy as np
import pytest

from stations.geometry import compute_great_circle_km


def test_great_circle_with_broadcast_positions_returns_all_pairs():
    positions = np.array([(179.5, 0), (-179.5, 0), (0, 90)])
    degree_km, quadrant_km = 111.195, 10_007.557
    expected = [[0, degree_km, quadrant_km], [degree_km, 0, quadrant_km], [quadrant_km, quadrant_km, 0]]
    assert compute_great_circle_km(positions[:, None], positions) == pytest.approx(
        np.array(expected), abs=1e-3
    )
