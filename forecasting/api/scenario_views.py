from collections.abc import Sequence

from drf_spectacular.utils import extend_schema
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.accounts.models import Role
from core.common.api.serializers import validate_data
from core.common.charts import serialize_values
from forecasting.api.scenario_serializers import (
    InputChangeSerializer,
    ScenarioRequestSerializer,
    ScenarioSerializer,
)
from forecasting.api.serializers import SeriesQuerySerializer, serialize_forecast
from forecasting.models import Forecast
from forecasting.scenarios import CAVEAT, InputChange, get_explanation, get_scenario_inputs, run_scenario
from forecasting.selectors import find_published_forecast
from measurements.thresholds import resolve_threshold


class ScenarioView(APIView):
    write_role = Role.VIEWER  # a scenario stores nothing
    renderer_classes = [JSONRenderer]

    @extend_schema(parameters=[SeriesQuerySerializer], responses=ScenarioSerializer)
    def get(self, request: Request, code: str) -> Response:
        """What drives a published forecast, and the inputs that a scenario may change."""
        return _respond_with_scenario(request, code, [])

    @extend_schema(
        parameters=[SeriesQuerySerializer], request=ScenarioRequestSerializer, responses=ScenarioSerializer
    )
    def post(self, request: Request, code: str) -> Response:
        """Change the future of inputs, and get the result beside the published forecast."""
        changes = validate_data(ScenarioRequestSerializer, request.data)["changes"]
        return _respond_with_scenario(
            request, code, [InputChange(**validate_data(InputChangeSerializer, change)) for change in changes]
        )


def _respond_with_scenario(request: Request, code: str, changes: Sequence[InputChange]) -> Response:
    query = validate_data(SeriesQuerySerializer, request.query_params)
    forecast = find_published_forecast(
        code, query["parameter"], query["layer"], query.get("frequency", ""), query["statistic"]
    )
    threshold = resolve_threshold(forecast.parameter.code, query.get("threshold"), forecast.station_id)
    inputs, explanation = get_scenario_inputs(forecast), get_explanation(forecast)
    scenario = run_scenario(forecast, inputs, changes)
    drivers = None
    if explanation:
        parts = explanation.split_forecast(forecast.mean)
        drivers = {name: serialize_values(getattr(parts, name)) for name in ("season", "recent", "inputs")}
    payload = {
        "forecast": forecast.pk,
        "threshold": threshold,
        "caveat": str(CAVEAT),
        "inputs": [
            {
                "input": input_code,
                "unit": scenario_input.parameter.unit,
                "is_forecast": scenario_input.sensitivity.is_forecast,
                "dates": serialize_values(scenario_input.dates),
                "assumed": serialize_values(scenario_input.sensitivity.values),
                "scenario": serialize_values(scenario.values[input_code]),
                "lower": serialize_values(scenario_input.sensitivity.lower),
                "upper": serialize_values(scenario_input.sensitivity.upper),
            }
            for input_code, scenario_input in inputs.items()
        ],
        "drivers": drivers,
        "published": _serialize_outcome(forecast, threshold),
        "scenario": _serialize_outcome(scenario.forecast, threshold),
    }
    return Response(payload)


def _serialize_outcome(forecast: Forecast, threshold: float | None) -> dict[str, object]:
    payload = serialize_forecast(forecast, forecast, False, threshold)
    return {"risk": payload["risk"] and payload["risk"]["chance"], "periods": payload["periods"]}
