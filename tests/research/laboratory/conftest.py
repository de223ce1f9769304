import pytest

from tests.support.measurements import make_seasonal_measurements, store_measurements


@pytest.fixture
def river(db):
    """Two stations with twelve years of monthly values, and one with a single year."""
    store_measurements(
        [
            *make_seasonal_measurements("S1", months=144),
            *make_seasonal_measurements("S1", parameter="T", months=144, level=12, seed=1),
            *make_seasonal_measurements("a/b 2", months=140, seed=2),
            *make_seasonal_measurements("short", months=12, seed=3),
        ]
    )
