"""Delays suggested by a station's correlations, for any model."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from core.common import charts
from core.common.exceptions import DomainError
from forecasting.engine.evaluation.lag_selection import Correlogram, compute_lag_correlograms
from forecasting.engine.models.lagged.delays import format_delays
from forecasting.engine.models.lagged.input_sets import SEASON, expand_inputs
from forecasting.messages import translate_engine_errors
from forecasting.selectors import load_panel
from measurements.selectors import find_parameter
from research.laboratory.training import TrainingRequest, resolve_input_codes, validate_training_request
from research.laboratory.types import DelaySuggestion, LagCorrelogram

MAX_DELAY_BY_FREQUENCY = {"daily": 30, "monthly": 24, "quarterly": 12}
MAX_INPUTS = 40


def suggest_delays(station: str, inputs: Sequence[str] = (), **series: Any) -> DelaySuggestion:
    """Return the correlograms of the target and `inputs`, and the model options that they suggest."""
    request = validate_training_request(TrainingRequest.from_fields(station=station, **series))
    codes = tuple(
        code
        for code in expand_inputs(resolve_input_codes(list(inputs)), request.series.parameter)
        if code != SEASON
    )
    if len(codes) > MAX_INPUTS:
        raise DomainError(_("Choose at most %(most)s inputs.") % {"most": MAX_INPUTS})
    panel = load_panel(
        find_parameter(request.series.parameter), request.frequency, [station], codes, request.series.layer
    )
    with translate_engine_errors():
        autocorrelation, *cross_correlations = compute_lag_correlograms(
            panel, codes, MAX_DELAY_BY_FREQUENCY[request.frequency]
        )
    # A value at delay 0 is unavailable at the forecast origin, so the config excludes that delay.
    delays_by_input = {
        correlogram.series: delays
        for correlogram in cross_correlations
        if (delays := set(correlogram.suggested) - {0})
    }
    return {
        "frequency": request.frequency,
        "config": {
            "feedback_delays": format_delays(autocorrelation.suggested or [1]),
            "inputs": list(delays_by_input),
            "input_delays": format_delays(sorted(set().union(*delays_by_input.values())) or [1]),
        },
        "correlograms": [
            _serialize_correlogram(correlogram) for correlogram in (autocorrelation, *cross_correlations)
        ],
        "too_few_values": sorted(set(codes) - {correlogram.series for correlogram in cross_correlations}),
    }


def _serialize_correlogram(correlogram: Correlogram) -> LagCorrelogram:
    return {
        "series": correlogram.series,
        "delays": correlogram.delays.tolist(),
        "suggested": list(correlogram.suggested),
        "plain": charts.serialize_values(correlogram.plain),
        "direct": charts.serialize_values(correlogram.direct),
        "threshold": charts.serialize_values(correlogram.threshold),
    }
