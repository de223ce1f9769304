"""The station's page, from which a forecast starts."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from core.accounts.models import Role
from core.accounts.permissions import get_authenticated_user, get_post_data
from core.common.charts import render_sparkline
from core.common.exceptions import DomainError
from core.common.forms import parse_query_params
from forecasting import selectors
from forecasting.forms import ForecastForm, PageQueryForm
from forecasting.headlines import format_chance_scope
from forecasting.models import FREQUENCIES, HOURLY, MEAN, MINIMUM, IssuingModel
from forecasting.planning import ForecastRequest, get_model_options
from forecasting.refresh import is_default_model, is_issued_by
from forecasting.risk import select_risk_forecasts
from forecasting.services import build_settings_request, start_forecast
from forecasting.views.forecast import get_summary_context
from measurements.aggregation import Days
from measurements.charts import build_series_chart
from measurements.models import Series
from measurements.readings.views import get_chart_source
from measurements.selectors import DEFAULT_PARAMETER
from measurements.series import (
    REPORTED_SUFFIXES,
    SeriesKey,
    load_flagged_values,
    load_series,
    load_station_series,
)
from measurements.views.station_context import StationPageContext, get_station_context
from standards.network_classes import classify_stations
from standards.selectors import StandardSet

# A station that reports only this has a risk, and so opens on oxygen.
REPORTED_MINIMUM = DEFAULT_PARAMETER + REPORTED_SUFFIXES[MINIMUM]


def station_page(request: HttpRequest, code: str) -> HttpResponse:
    station_context = get_station_context(request, code)
    station, parameter, layer = station_context.station, station_context.parameter, station_context.layer
    codes = {measured.code for measured in station_context.parameters}
    if not request.GET.get("parameter") and DEFAULT_PARAMETER not in codes and REPORTED_MINIMUM in codes:
        return redirect(
            f"{request.path}?{urlencode(station_context.params | {'parameter': DEFAULT_PARAMETER})}"
        )
    form = ForecastForm(
        get_post_data(Role.ANALYST, request),
        parameters=station_context.parameters,
        has_bottom_layer=station_context.has_bottom_layer,
        initial={"parameter": parameter.code, "layer": layer},
    )
    if form.is_valid():
        try:
            return redirect(start_forecast(form.build_request(station), get_authenticated_user(request)))
        except DomainError as error:
            form.add_error(None, str(error))
    context = station_context.context | {"form": form, "tiles": _build_tiles(station_context)}
    standards = StandardSet()
    classifications = classify_stations([station], standards, layer)
    context["classification"] = classifications.get(station.pk)
    days = load_series(SeriesKey(station.code, parameter.code, layer))
    if station_context.series:
        record = build_series_chart(parameter, days, load_flagged_values(station, parameter, layer))
        link = f"{reverse('assessment:check', args=[code])}?{station_context.query}&date="
        if station_context.series.last_hour is not None:
            record["source"] = get_chart_source(station_context)
        context["record"] = record | {"link": link}
        context["frequency_label"] = FREQUENCIES[station_context.series.frequency]
    context["has_minimum"] = parameter.code + REPORTED_SUFFIXES[MINIMUM] in codes or bool(
        station_context.series and station_context.series.last_sensor_day
    )
    statistic = parse_query_params(PageQueryForm, request)["statistic"]
    context |= _get_forecast_context(station_context, statistic, days, standards)
    return render(request, "assessment/station.html", context, status=400 if form.errors else 200)


def _get_forecast_context(
    station_context: StationPageContext, statistic: str, days: Days, standards: StandardSet
) -> dict[str, Any]:
    """Return the hourly forecast, and that of `statistic` (default: the risk's) with its issuing model."""
    station, parameter, layer = station_context.station, station_context.parameter, station_context.layer
    threshold = station_context.threshold
    forecasts = selectors.get_forecasts_by_kind(station, parameter.code, layer)
    risk_forecast = select_risk_forecasts(forecasts.values()).get(station.pk)
    kind = selectors.ForecastKind(statistic or (risk_forecast.statistic if risk_forecast else MEAN))
    issuing = selectors.get_issuing_model(station, parameter, layer, kind.statistic)
    hourly = forecasts.pop(selectors.ForecastKind(MEAN, HOURLY), None)
    context: dict[str, Any] = {
        "hourly": hourly and get_summary_context(hourly, threshold),
        "issuing": issuing,
        "issuing_options": _format_changed_options(issuing),
        "is_default_model": is_default_model(issuing),
        "kinds": list(forecasts),
        "selected_kind": kind,
    }
    if forecast := forecasts.get(kind):
        risk_source = risk_forecast if forecast.statistic == MEAN else forecast
        context |= get_summary_context(forecast, threshold, risk_source=risk_source, standards=standards)
        context["chance_scope"] = format_chance_scope(forecast, days, threshold)
        context["is_from_previous_model"] = not is_issued_by(build_settings_request(forecast), issuing) or (
            issuing.frequency not in ("", forecast.frequency)
        )
    return context


def _format_changed_options(issuing: IssuingModel) -> list[str]:
    """Return the options that differ from the model's defaults. A saved model has its own page for them."""
    if issuing.saved_model:
        return []
    defaults = get_model_options(ForecastRequest(model=issuing.model))
    return [f"{name}={value}" for name, value in issuing.config.items() if value != defaults.get(name)]


def _build_tiles(station_context: StationPageContext) -> list[tuple[Series, str]]:
    layer_series = [series for series in station_context.all_series if series.layer == station_context.layer]
    records = load_station_series(
        station_context.station.pk, [series.parameter.code for series in layer_series], station_context.layer
    )
    return [
        (
            series,
            render_sparkline(records[code]["mean"]) if (code := series.parameter.code) in records else "",
        )
        for series in layer_series
    ]
