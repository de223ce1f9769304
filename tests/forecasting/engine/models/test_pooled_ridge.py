import numpy as np
import pytest

from forecasting.engine.models.sensor.regression import Design, Penalties, PooledRidge


def test_solve_step_one_station_equals_the_pooled_solution():
    random = np.random.default_rng(0)
    design = Design.from_features({"a": random.normal(size=50), "b": random.normal(size=(3, 50))})
    basis, weights, residuals = (
        random.normal(size=(3, 2)),
        random.uniform(size=50),
        random.normal(size=(3, 50)),
    )
    start, penalties = random.normal(size=(2, 2, 2)), Penalties(4, 30)
    single = PooledRidge([design], [weights], basis, penalties).solve_step([residuals], start[:1])
    # A station with no weight adds nothing to the pool.
    pool = PooledRidge([design] * 2, [weights, 0 * weights], basis, penalties)
    stations, pooled = pool.solve_step([residuals] * 2, start)
    assert single[0] == pytest.approx(stations[:1]) and single[1] == pytest.approx(pooled)
