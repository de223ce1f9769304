"""Imported at worker startup: registers the handlers, and preloads SciPy, which web processes do not need."""

import forecasting.engine.network.estimator  # noqa: F401
from research.laboratory import job_handlers  # noqa: F401
