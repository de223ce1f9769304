from forecasting.models.activation import ActivationFunction
from forecasting.models.base import (
    FORECAST_FREQUENCIES,
    FREQUENCIES,
    HOURLY,
    MAXIMUM,
    MEAN,
    MINIMUM,
    STATISTICS,
    SeriesModelBase,
)
from forecasting.models.fit import PoolFit, StationFit
from forecasting.models.forecast import SERVED_STATUSES, Evidence, Forecast, ForecastStatus
from forecasting.models.issuing_model import IssuingModel
from forecasting.models.saved_model import SavedModel

__all__ = [
    "FORECAST_FREQUENCIES",
    "FREQUENCIES",
    "HOURLY",
    "MAXIMUM",
    "MEAN",
    "MINIMUM",
    "SERVED_STATUSES",
    "STATISTICS",
    "ActivationFunction",
    "Evidence",
    "Forecast",
    "ForecastStatus",
    "IssuingModel",
    "PoolFit",
    "SavedModel",
    "SeriesModelBase",
    "StationFit",
]
