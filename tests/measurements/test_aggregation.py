import numpy as np

from measurements.aggregation import average_by_period


def test_average_by_period_with_gaps_returns_only_sampled_periods():
    periods, means = average_by_period(np.array([7, 3, 3, 7, 7]), [1, 4, 6, 2, 6])
    assert (periods.tolist(), means.tolist()) == ([3, 7], [5, 3])
