"""The forecasting engine: arrays in and arrays out, with no Django and no I/O."""

from forecasting.engine.base import Refused
from forecasting.engine.network.estimator import Network
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Frequency

__all__ = ["Frequency", "Network", "Panel", "Refused"]
