import pytest

from measurements.oxygen import compute_saturation


def test_saturation_of_fresh_water_at_sea_level_matches_published_values():
    assert compute_saturation([0, 10, 20, 30]) == pytest.approx([14.62, 11.29, 9.09, 7.56], abs=0.005)


def test_saturation_decreases_with_salinity_and_elevation():
    assert compute_saturation(20, salinity=35) == pytest.approx(7.39, abs=0.01)
    assert compute_saturation(20, elevation=1000) / compute_saturation(20) == pytest.approx(0.885, abs=0.002)
