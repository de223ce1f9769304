import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core import __version__
from core.accounts.models import Role
from core.accounts.permissions import get_authenticated_user
from core.accounts.response_cache import mark_response_cacheable
from core.common.api.renderers import Table, build_table
from core.common.api.serializers import validate_data
from core.common.api.views import ListView
from core.common.exceptions import DomainError
from core.jobs.api import JobSerializer, build_accepted_response
from forecasting import selectors
from forecasting.api import serializers
from forecasting.api.published import read_published_state, serialize_published_state
from forecasting.export import HEADER
from forecasting.models import HOURLY, Forecast
from forecasting.planning import ForecastRequest
from forecasting.risk import get_risk_sources
from forecasting.selectors import find_activation
from forecasting.services import start_forecast
from forecasting.verification import verify_forecasts
from measurements.selectors import find_parameter
from measurements.thresholds import resolve_threshold, resolve_thresholds
from stations.selectors import find_basin, find_station

FORECASTS = Forecast.objects.select_related("station", "parameter")


def _serialize_forecasts(forecasts: Sequence[Forecast], query: dict[str, Any]) -> list[dict[str, Any]]:
    stale_ids, risk_sources = selectors.get_stale_forecast_ids(forecasts), get_risk_sources(forecasts)
    series = [(forecast.parameter.code, forecast.station_id) for forecast in forecasts]
    thresholds = resolve_thresholds(series, query.get("threshold"))
    return [
        serializers.serialize_forecast(
            forecast, risk_sources[forecast.pk], forecast.pk in stale_ids, threshold
        )
        for forecast, threshold in zip(forecasts, thresholds, strict=True)
    ]


def _compute_etag(forecasts: QuerySet[Forecast], request_path: str) -> str:
    """Digest all that can change in the CSV of `forecasts`, whose numbers are frozen."""
    fields = (
        "status",
        "layer",
        "frequency",
        "sources",
        "station__code",
        "parameter__code",
        "parameter__unit",
    )
    rows = list(forecasts.only(*fields).order_by("id"))
    stale_ids = selectors.get_stale_forecast_ids(rows)
    state = [
        (row.pk, row.status, row.pk in stale_ids, row.station.code, row.parameter.code, row.parameter.unit)
        for row in rows
    ]
    return f'"{hashlib.sha256(repr((__version__, request_path, state)).encode()).hexdigest()}"'


class PeriodRowsMixin:
    """In CSV: the columns of the `forecast` command, and then what tells forecasts apart."""

    def table(self, forecasts: Iterable[Mapping[str, Any]]) -> Table:
        extra_columns: tuple[str, ...] = (
            "chance_below",
            "threshold",
            "unit",
            "frequency",
            "layer",
            "issued_at",
            "out_of_date",
            "id",
        )
        extra_columns += ("current", "status", "unsampled", "statistic")
        rows = ({**forecast, **period} for forecast in forecasts for period in forecast["periods"])
        return build_table((*HEADER, *extra_columns), rows)


class PublishedForecastView(PeriodRowsMixin, APIView):
    @extend_schema(parameters=[serializers.SeriesQuerySerializer], responses=serializers.ForecastSerializer)
    def get(self, request: Request, code: str) -> Response:
        """A station's published forecast."""
        query = validate_data(serializers.SeriesQuerySerializer, request.query_params)
        state = read_published_state(code, query)
        if state and (payload := serialize_published_state(state, query)):
            mark_response_cacheable(request, lambda: read_published_state(code, query) == state)
            return Response(payload)
        forecast = selectors.find_published_forecast(  # resolves aliases, or raises with the cause
            code, query["parameter"], query["layer"], query.get("frequency", ""), query["statistic"]
        )
        return Response(_serialize_forecasts([forecast], query)[0])


@extend_schema_view(get=extend_schema(parameters=[serializers.ListQuerySerializer]))
class ForecastListView(PeriodRowsMixin, ListView):
    """The published forecasts of the network, a basin or a station."""

    write_role = Role.ANALYST
    queryset = FORECASTS
    serializer_class = serializers.ForecastSerializer
    filter_backends = ()

    def get_queryset(self) -> QuerySet[Forecast]:
        query = self.query = validate_data(serializers.ListQuerySerializer, self.request.query_params)
        series = find_parameter(query["parameter"]).code, query["layer"]
        if query["trials"] or query["history"]:
            forecasts = (selectors.get_trials if query["trials"] else selectors.get_issued_forecasts)(
                *series, query["statistic"]
            )
            if "frequency" in query:
                forecasts = forecasts.filter(frequency=query["frequency"])
            elif not query["trials"]:  # every delivery adds one
                forecasts = forecasts.exclude(frequency=HOURLY)
        else:
            forecasts = selectors.get_published_forecasts(
                *series, query.get("frequency", ""), query["statistic"]
            )
        forecasts = forecasts.select_related("station", "parameter")
        if "station" in query:
            forecasts = forecasts.filter(station=find_station(query["station"]))
        if "basin" in query:
            forecasts = forecasts.filter(station__basin=find_basin(query["basin"]))
        return forecasts

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Any:
        response = super().list(request, *args, **kwargs)
        if response.streaming:  # the middleware cannot hash a streamed body
            response["ETag"] = _compute_etag(self.get_queryset(), request.get_full_path())
        return response

    def serialize_rows(self, rows: Sequence[Forecast]) -> Iterable[Mapping[str, Any]]:
        return _serialize_forecasts(rows, self.query)

    @extend_schema(request=serializers.ForecastRequestSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Start a forecast. The job's result lists the forecasts made, and the stations refused."""
        fields = validate_data(serializers.ForecastRequestSerializer, request.data)
        stations = fields.pop("stations", []) + ([fields.pop("station")] if "station" in fields else [])
        if "basin" in fields:
            stations += find_basin(fields.pop("basin")).stations.values_list("code", flat=True)
            if not stations:
                raise DomainError(_("The basin has no stations."))
        if "activation" in fields:
            fields["config"] = find_activation(fields.pop("activation")).config | fields.get("config", {})
        return build_accepted_response(
            request,
            start_forecast(ForecastRequest(stations=stations, **fields), get_authenticated_user(request)),
        )


class ForecastView(PeriodRowsMixin, APIView):
    @extend_schema(
        parameters=[serializers.ThresholdQuerySerializer], responses=serializers.ForecastSerializer
    )
    def get(self, request: Request, pk: int) -> Response:
        query = validate_data(serializers.ThresholdQuerySerializer, request.query_params)
        return Response(_serialize_forecasts([get_object_or_404(FORECASTS, pk=pk)], query)[0])


class BacktestView(APIView):
    def table(self, backtests: Sequence[Mapping[str, Any]]) -> Table:
        return build_table(tuple(serializers.LeadSerializer().fields), backtests[0]["by_lead"])

    @extend_schema(
        parameters=[serializers.ThresholdQuerySerializer], responses=serializers.BacktestSerializer
    )
    def get(self, request: Request, pk: int) -> Response:
        """How the forecast's model did on periods that it had not seen, and what has been measured since."""
        forecast = get_object_or_404(FORECASTS, pk=pk)
        requested_threshold = validate_data(serializers.ThresholdQuerySerializer, request.query_params).get(
            "threshold"
        )
        threshold = resolve_threshold(forecast.parameter.code, requested_threshold, forecast.station_id)
        payload = {
            **selectors.get_backtest_summary(forecast, threshold)._asdict(),
            "observed": [
                None if math.isnan(v) else v for v in verify_forecasts([forecast])[0].observed.tolist()
            ],
        }
        return Response(serializers.BacktestSerializer(payload).data)
