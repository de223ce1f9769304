"""The default model: a NARX that is trained on all stations of a network at once.

This package holds the monthly and quarterly model; daily and hourly steps use `models.sensor`.

A constant marked "empirical" was set during development on the networks of docs/accuracy.md, with no
recorded search: change one only with that benchmark. A "guard" only prevents a division by zero or an
overflow, and a "limit" bounds time or memory.

A case is a station and an origin. A scale is a station's running mean absolute one-step error.
"""

from forecasting.engine.models.auto.model import Auto

__all__ = ["Auto"]
