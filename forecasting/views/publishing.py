"""Publishing a trial, and returning a series to `auto`."""

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from core.accounts.models import Role
from core.accounts.permissions import get_authenticated_user, require_role
from core.common.forms import parse_query_params
from forecasting.forms import PageQueryForm
from forecasting.models import MEAN
from forecasting.planning import ForecastRequest
from forecasting.selectors import get_backtest_summary
from forecasting.services import build_publish_request, enqueue_forecast, set_issuing_model, start_forecast
from forecasting.views.forecast import get_comparison_context, get_forecast_or_404
from measurements.series import SeriesKey
from measurements.views.station_context import get_station_context


@require_role(Role.ANALYST)
def publish(request: HttpRequest, pk: int) -> HttpResponse:
    """GET asks for confirmation, with the backtest. POST starts the forecast that is published."""
    forecast = get_forecast_or_404(pk)
    forecast_request = build_publish_request(forecast)
    if request.method == "POST":
        return redirect(start_forecast(forecast_request, get_authenticated_user(request)))
    context = get_comparison_context(request, forecast)
    leads = get_backtest_summary(forecast, None).by_lead
    published = context["published"]
    if published and published.frequency == forecast.frequency:
        published_errors = {score.lead: score.rmse for score in get_backtest_summary(published, None).by_lead}
    else:
        published_errors = {}
    ratio, published_ratio = forecast.verdict_ratio, published and published.verdict_ratio
    context |= {
        "leads": [(score, published_errors.get(score.lead)) for score in leads if score.n],
        "has_published_errors": bool(published_errors),
        "loses_to_baseline": forecast.verdict_code == "worse",
        # The seasonal average has no ratio of its own, and by definition it is 1.
        "loses_to_published": bool(published_errors and published_ratio)
        and (1.0 if forecast.verdict_code == "baseline" else ratio or 0.0) > published_ratio,
    }
    return render(request, "forecasting/publish.html", context)


@require_role(Role.ANALYST)
@require_POST
def reset_issuing_model(request: HttpRequest, code: str) -> HttpResponse:
    station_context = get_station_context(request, code)
    station, parameter, layer = station_context.station, station_context.parameter, station_context.layer
    statistic = parse_query_params(PageQueryForm, request)["statistic"] or MEAN
    with transaction.atomic():
        set_issuing_model(station, parameter, layer, None, statistic)
        forecast_request = ForecastRequest.from_series(
            SeriesKey(station.code, parameter.code, layer, statistic)
        )
        return redirect(enqueue_forecast(forecast_request, get_authenticated_user(request)))
