"""Convert a fitted sensor model to and from JSON values, exactly."""

from typing import Any, TypedDict

import numpy as np

from forecasting.engine.base import Refused, deserialize_fields, serialize_fields
from forecasting.engine.models.sensor.future_inputs import InputResponse
from forecasting.engine.models.sensor.model import FittedSensorModel
from forecasting.engine.models.sensor.training import Coefficients
from forecasting.engine.models.sensor.upstream import UpstreamResponse

# Coefficients are stored by position, so any change to the features or the lead basis needs a new version.
FORMAT_VERSION = 1


class SensorModelState(TypedDict):
    """The fields of `FittedSensorModel`, with arrays as nested lists."""

    version: int
    steps_per_day: int
    trained_until: int
    covariate_names: list[str]
    typical_errors: list[float]
    pooled: dict[str, Any]
    stations: dict[str, dict[str, Any]]
    input_responses: dict[str, dict[str, dict[str, Any]]]
    upstream_responses: dict[str, dict[str, Any]]


def serialize_model(model: FittedSensorModel) -> SensorModelState:
    """Return a state that `json.dumps` accepts."""
    return {
        "version": FORMAT_VERSION,
        "steps_per_day": model.steps_per_day,
        "trained_until": model.trained_until,
        "covariate_names": list(model.covariate_names),
        "typical_errors": model.typical_errors.tolist(),
        "pooled": serialize_fields(model.pooled),
        "stations": {station: serialize_fields(values) for station, values in model.stations.items()},
        "input_responses": {
            station: {name: serialize_fields(response) for name, response in responses.items()}
            for station, responses in model.input_responses.items()
        },
        "upstream_responses": {
            station: serialize_fields(response) for station, response in model.upstream_responses.items()
        },
    }


def deserialize_model(state: SensorModelState) -> FittedSensorModel:
    """Restore a model. Raises `Refused` for a state of another format version."""
    if state["version"] != FORMAT_VERSION:
        raise Refused("unknown-state-version", version=state["version"])
    return FittedSensorModel(
        steps_per_day=state["steps_per_day"],
        trained_until=state["trained_until"],
        covariate_names=tuple(state["covariate_names"]),
        typical_errors=np.array(state["typical_errors"]),
        pooled=Coefficients(**deserialize_fields(state["pooled"])),
        stations={
            code: Coefficients(**deserialize_fields(fields)) for code, fields in state["stations"].items()
        },
        input_responses={
            station: {name: InputResponse(**deserialize_fields(fields)) for name, fields in responses.items()}
            for station, responses in state["input_responses"].items()
        },
        upstream_responses={
            station: UpstreamResponse(**deserialize_fields(fields))
            for station, fields in state["upstream_responses"].items()
        },
    )
