import numpy as np
import pytest

from forecasting.engine.decay import compute_decayed_sum


@pytest.mark.parametrize(("half_life", "first"), [(0.5, 0), (0.5, 2900), (3000, 0), (3000, 8500)])
def test_compute_decayed_sum_over_several_chunks_equals_recursion(half_life, first):
    values, expected = np.random.default_rng(0).normal(size=(9000, 2)), [np.zeros(2)]
    for row in values:
        expected.append(row + expected[-1] * 2 ** (-1 / half_life))
    sums = compute_decayed_sum(values, half_life, first, axis=0)
    np.testing.assert_allclose(sums, expected[first + 1 :], atol=1e-9)
