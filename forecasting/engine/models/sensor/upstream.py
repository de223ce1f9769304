"""A correction of the forecast from the observed past of the station's upstream neighbour."""

from dataclasses import dataclass

import numpy as np

from forecasting.engine.decay import compute_decayed_sum
from forecasting.engine.models.sensor.anomalies import MAX_STANDARDIZED_CHANGE
from forecasting.engine.models.sensor.climatology import YEAR_DAYS
from forecasting.engine.models.sensor.filters import (
    Floats,
    Ints,
    fill_gaps,
    shift_series,
    slice_with_padding,
)
from forecasting.engine.models.sensor.regression import Design
from forecasting.engine.models.sensor.residual_regression import ResidualRegression
from forecasting.engine.models.sensor.sampling import OriginBatch
from forecasting.engine.models.sensor.series import SensorPanel
from forecasting.engine.models.sensor.volatility import compute_long_term_volatility

HALF_LIFE_DAYS = (0.1, 0.3, 1.0, 3.0, 10.0)  # spaced about threefold, to span travel times


@dataclass(frozen=True)
class UpstreamResponse:
    """One station's response to its neighbour; the arrays are those of a `Correction`."""

    station: str
    coefficients: Floats
    explained_variance: Floats
    held_out_gain: float


def fit_upstream_responses(panel: SensorPanel, regression: ResidualRegression) -> dict[str, UpstreamResponse]:
    """Return, by station code, the responses that held-out error supports."""
    stations = [panel.stations[sample.column] for sample in regression.samples]
    candidates = {
        index: _build_design(
            panel, panel.upstream[station], regression.samples[index].batch, regression.leads
        )
        for index, station in enumerate(stations)
        if panel.upstream.get(station) in panel.stations
    }
    return {
        stations[index]: UpstreamResponse(panel.upstream[stations[index]], *correction)
        for index, correction in regression.fit_corrections(candidates).items()
    }


def apply_upstream_response(
    response: UpstreamResponse, panel: SensorPanel, batch: OriginBatch, leads: Ints, basis: Floats
) -> tuple[Floats, Floats]:
    """Return the correction in scales and the factor on the error's size, both (leads, origins).

    They are 0 and 1 where the neighbour has no value at the origin.
    """
    design, is_current = _build_design(panel, response.station, batch, leads)
    factor = np.sqrt(1 - response.explained_variance[leads - 1, None] * is_current)
    return design.predict(response.coefficients, basis) * is_current, factor


def _build_design(
    panel: SensorPanel, station: str, batch: OriginBatch, leads: Ints
) -> tuple[Design, np.ndarray]:
    """Filter the changes of `station` over one day, and tell for each origin whether it has a value."""
    steps_per_day = panel.steps_per_day
    rows = batch.periods - panel.start
    values = slice_with_padding(panel.target[:, panel.stations.index(station)], 0, int(rows.max()) + 1)
    changes = values - shift_series(values, steps_per_day)
    changes /= compute_long_term_volatility(values, np.abs(changes), YEAR_DAYS * steps_per_day)
    changes = np.clip(fill_gaps(changes), -MAX_STANDARDIZED_CHANGE, MAX_STANDARDIZED_CHANGE)
    unit = batch.long_term_scale / batch.scale
    features = {
        f"change/{days}": unit
        * compute_decayed_sum(changes, days * steps_per_day)[rows]
        / (steps_per_day * min(2 * days + 1 / steps_per_day, 1))
        for days in HALF_LIFE_DAYS
    }
    features["change/at_lead_hour"] = unit * changes[rows - (-leads % steps_per_day)[:, None]]
    return Design.from_features(features), np.isfinite(values[rows])
