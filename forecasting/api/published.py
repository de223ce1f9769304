"""A station's published forecast, which clients poll more than any other route.

Its payload is a function of a `PublishedState`, so an equal state proves that a cached response is current.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.db.models import Q
from django.utils import timezone

from core.common.compiled_queries import CompiledModelQuery, CompiledQuery, Rows
from forecasting.api.serializers import serialize_forecast
from forecasting.models import SERVED_STATUSES, Forecast, ForecastStatus
from forecasting.risk import select_risk_source
from forecasting.selectors import REVISION_FIELDS, select_stale_forecast_ids
from measurements.models import Series
from measurements.thresholds import resolve_threshold

_SERVED_FORECASTS = CompiledModelQuery(
    Forecast,
    lambda station, parameter, layer: Q(
        station__code=station, parameter__code=parameter, layer=layer, status__in=SERVED_STATUSES
    ),
    relations=["station", "parameter"],
    deferred=["explanation"],
)
_REVISIONS = CompiledQuery(
    lambda station_id: Series.objects.filter(station=station_id).values_list(*REVISION_FIELDS)
)


class PublishedState(NamedTuple):
    forecast_rows: Rows  # the served forecasts of one station, parameter and layer
    series_rows: Rows
    threshold: float | None
    minute: float  # the risk omits the periods that have ended, and no period ends within a minute


def read_published_state(station: str, query: Mapping[str, Any]) -> PublishedState | None:
    """Return None if nothing is served under exactly these codes. `query` is a `SeriesQuerySerializer`'s."""
    parameter = query["parameter"]
    if not (rows := _SERVED_FORECASTS.fetch_rows(station=station, parameter=parameter, layer=query["layer"])):
        return None
    station_id = _SERVED_FORECASTS.get_value(rows[0], "station_id")
    return PublishedState(
        rows,
        _REVISIONS.fetch_rows(station_id=station_id),
        resolve_threshold(parameter, query.get("threshold"), station_id),
        timezone.now().timestamp() // 60,
    )


def serialize_published_state(state: PublishedState, query: Mapping[str, Any]) -> dict[str, Any] | None:
    """Return the payload of the forecast that `get_published_forecasts` selects, or None if there is none."""
    served = _SERVED_FORECASTS.build_instances(state.forecast_rows)
    current = [row for row in served if row.status == ForecastStatus.CURRENT]
    candidates = (
        [row for row in served if row.frequency == query["frequency"]] if "frequency" in query else current
    )
    if not (forecast := next((row for row in candidates if row.statistic == query["statistic"]), None)):
        return None
    is_stale = bool(select_stale_forecast_ids([forecast], state.series_rows))
    return serialize_forecast(forecast, select_risk_source(forecast, current), is_stale, state.threshold)
