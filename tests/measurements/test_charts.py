import numpy as np

from measurements.aggregation import DAY
from measurements.charts import MAX_POINTS, downsample_days


def test_downsample_days_of_long_series_keeps_minima():
    days = np.zeros(30_000, DAY)
    days["mean"] = np.random.default_rng(0).normal(8, 1, len(days))
    days["low"], days["high"] = days["mean"] - 1, days["mean"] + 1
    minima = np.arange(77, len(days), 1001)
    days["low"][minima] = 0.5
    indices = downsample_days(days)
    assert len(indices) <= MAX_POINTS + 2
    assert {*minima, days["mean"].argmin()} <= set(indices)
