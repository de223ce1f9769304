from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from core.common.forms import parse_query_params
from forecasting import charts, selectors
from forecasting.forms import PageQueryForm
from forecasting.messages import format_period
from forecasting.models import HOURLY, MEAN, ForecastStatus
from forecasting.verification import verify_forecasts
from measurements.views.station_context import get_station_context

MAX_LISTED_TRIALS = 40


def track_record_page(request: HttpRequest, code: str) -> HttpResponse:
    station_context = get_station_context(request, code)
    query = parse_query_params(PageQueryForm, request)
    statistic, is_hourly = query["statistic"] or MEAN, query["frequency"] == HOURLY
    series = station_context.parameter.code, station_context.layer, statistic
    filters = Q(station=station_context.station) & (
        Q(frequency=HOURLY) if is_hourly else ~Q(frequency=HOURLY)
    )
    issued = selectors.get_issued_forecasts(*series).filter(filters)
    # A reissue repeats the periods of an earlier forecast, which would be scored twice.
    issued = issued.exclude(is_reissue=True, status=ForecastStatus.SUPERSEDED)
    trials = selectors.get_trials(*series).filter(filters)
    page = Paginator(issued.select_related("station", "parameter").order_by("-id"), 40).get_page(
        request.GET.get("page")
    )
    verifications = verify_forecasts(list(page))
    rows = [
        (verification, format_period(verification.forecast.starts[0], verification.forecast.frequency))
        for verification in verifications
    ]
    context = station_context.context | {
        "page": page,
        "rows": rows,
        "kinds": list(selectors.get_forecasts_by_kind(station_context.station, *series[:2])),
        "selected_kind": selectors.ForecastKind(statistic, HOURLY if is_hourly else ""),
        "undone_ids": selectors.get_undone_forecast_ids(list(page)),
        "trials": trials.order_by("-id")[:MAX_LISTED_TRIALS],
    }
    if verifications:
        context["figure"] = charts.build_track_record_chart(list(page))
    return render(request, "forecasting/track_record.html", context)
