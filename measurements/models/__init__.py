from measurements.models.batch import BatchKind, BatchState, ImportBatch, Original
from measurements.models.input_forecast import InputForecastBlock
from measurements.models.measurement import (
    DETAIL_COLUMNS,
    IMPOSSIBLE,
    Action,
    Confirmation,
    Conflict,
    FlagSource,
    Measurement,
    Relocation,
    Supersession,
)
from measurements.models.parameter import Parameter, ParameterAlias
from measurements.models.quality_control import QcEnrollment, QcExemption, QcOverride
from measurements.models.series import HourlyBlock, Layer, Series

__all__ = [
    "DETAIL_COLUMNS",
    "IMPOSSIBLE",
    "Action",
    "BatchKind",
    "BatchState",
    "Confirmation",
    "Conflict",
    "FlagSource",
    "HourlyBlock",
    "ImportBatch",
    "InputForecastBlock",
    "Layer",
    "Measurement",
    "Original",
    "Parameter",
    "ParameterAlias",
    "QcEnrollment",
    "QcExemption",
    "QcOverride",
    "Relocation",
    "Series",
    "Supersession",
]
