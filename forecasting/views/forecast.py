"""A stored forecast: its chart, its backtest and its calculation's outputs."""

from datetime import date
from typing import Any, TypedDict

import numpy as np
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from core.common.export import build_csv_response, generate_csv_chunks
from core.common.forms import parse_query_params
from forecasting import charts, export, selectors
from forecasting.engine.base import SUBSETS, FitSummary
from forecasting.engine.evaluation import metrics
from forecasting.forms import PageQueryForm
from forecasting.headlines import format_headline
from forecasting.messages import (
    SUBSET_NAMES,
    format_fit_time,
    format_notes,
    format_period,
    format_verdict,
    get_verdict_style,
)
from forecasting.models import HOURLY, MEAN, Forecast, ForecastStatus
from forecasting.risk import (
    ClassProbabilities,
    compute_class_probabilities,
    compute_probabilities_below,
)
from forecasting.serialization import summarize_backtest
from forecasting.verification import verify_forecasts
from measurements.thresholds import get_threshold, get_threshold_params, resolve_threshold
from measurements.views.station_context import STATION_FILTERS, StationPageContext
from standards.selectors import StandardSet

# Data is old when two more periods could have been reported since.
MAX_DATA_AGE_DAYS = {"hourly": 1, "daily": 3, "monthly": 75, "quarterly": 200}


class SubsetMetrics(TypedDict):
    name: str
    rows: int
    r: float
    r2: float
    mse: float
    rmse: float


def get_forecast_or_404(pk: int) -> Forecast:
    return get_object_or_404(Forecast.objects.select_related("station", "parameter", "saved_model"), pk=pk)


def _get_heading_context(forecast: Forecast) -> dict[str, Any]:
    return {
        "forecast": forecast,
        "station": forecast.station,
        "parameter": forecast.parameter,
        "verdict": format_verdict(forecast),
        "fit_time": format_fit_time(forecast),
        "verdict_style": get_verdict_style(forecast),
    }


def get_page_context(request: HttpRequest, forecast: Forecast) -> dict[str, Any]:
    """Return what `forecasting/forecast_base.html` needs."""
    station, parameter = forecast.station, forecast.parameter
    threshold = get_threshold(request, parameter, forecast.station_id)
    threshold_params = get_threshold_params(request, parameter)
    filter_params = {name: request.GET[name] for name in STATION_FILTERS if request.GET.get(name)}
    station_context = StationPageContext(
        station, parameter, forecast.layer, [], threshold, threshold_params, filter_params
    )
    return _get_heading_context(forecast) | {"threshold": threshold, "station_context": station_context}


def get_comparison_context(request: HttpRequest, forecast: Forecast) -> dict[str, Any]:
    """Return the page context, with what `forecasting/comparison.html` needs."""
    context, published = (
        get_page_context(request, forecast),
        _get_published_forecast(forecast, HOURLY if forecast.is_hourly else ""),
    )
    comparison = [
        (
            title,
            candidate,
            format_headline(candidate, context["threshold"]),
            format_verdict(candidate),
            get_verdict_style(candidate),
        )
        if candidate
        else (title, None, "", "", "")
        for title, candidate in ((_("This forecast"), forecast), (_("Published forecast"), published))
    ]
    return context | {"published": published, "comparison": comparison}


def _get_published_forecast(forecast: Forecast, frequency: str = "") -> Forecast | None:
    forecasts = selectors.get_published_forecasts(
        forecast.parameter.code, forecast.layer, frequency, forecast.statistic
    )
    forecasts = forecasts.select_related("station", "parameter", "saved_model").defer("saved_model__state")
    return forecasts.filter(station=forecast.station).first()


def _format_staleness(forecast: Forecast) -> str:
    """Return the warning for a served forecast whose station's data has changed, or else an empty string."""
    if not forecast.is_served or not selectors.get_stale_forecast_ids([forecast]):
        return ""
    if selectors.is_refresh_pending():
        return _("The station's data has changed since this forecast was made. A new one is on its way.")
    return _(
        "The station's data has changed since this forecast was made, and its refresh was cancelled or "
        "failed. An analyst can renew it with Forecast on the station's page."
    )


def get_summary_context(
    forecast: Forecast,
    threshold: float | None,
    published: Forecast | None = None,
    *,
    risk_source: Forecast | None = None,
    standards: StandardSet | None = None,
) -> dict[str, Any]:
    """Return the context of `forecasting/summary.html`. `published` is drawn beside a trial."""
    threshold = resolve_threshold(forecast.parameter.code, threshold, forecast.station_id)
    is_old = (date.today() - forecast.data_until).days > MAX_DATA_AGE_DAYS[forecast.frequency]
    classes = compute_class_probabilities(forecast, standards)
    return _get_heading_context(forecast) | {
        "threshold": threshold,
        "headline": format_headline(forecast, threshold, risk_source),
        "figure": charts.build_forecast_chart(
            forecast, threshold, classes.rule if classes else None, published
        ),
        "classes": classes,
        "class_figure": classes and charts.build_class_chart(forecast, classes),
        "age": timesince(forecast.data_until, depth=1) if is_old else "",
        "out_of_date": _format_staleness(forecast),
        "notes": format_notes(forecast),
    }


def build_period_rows(
    forecast: Forecast, threshold: float | None, classes: ClassProbabilities | None
) -> list[dict[str, Any]]:
    """Return the rows of `forecasting/periods.html`."""
    blank = [None] * forecast.horizon
    columns = {
        "period": [format_period(start, forecast.frequency) for start in forecast.starts],
        "unsampled": forecast.unsampled.tolist(),
        "values": forecast.table.tolist(),
        "chance": blank if threshold is None else compute_probabilities_below(forecast, threshold).tolist(),
        "classes": classes.chances.tolist() if classes else blank,
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def forecast_page(request: HttpRequest, pk: int) -> HttpResponse:
    forecast = get_forecast_or_404(pk)
    if forecast.is_trial or (forecast.status == ForecastStatus.ALTERNATE and not forecast.is_hourly):
        context = get_comparison_context(request, forecast)
    else:
        context = get_page_context(request, forecast)
    context |= get_summary_context(forecast, context["threshold"], context.get("published"))
    context["verification"] = verification = verify_forecasts([forecast])[0]
    rows = build_period_rows(forecast, context["threshold"], context["classes"])
    context["rows"] = [
        row | {"observed": value} for row, value in zip(rows, verification.observed.tolist(), strict=True)
    ]
    if forecast.status == ForecastStatus.SUPERSEDED:
        context["newer"] = _get_published_forecast(forecast, forecast.frequency) or _get_published_forecast(
            forecast
        )
    context["is_undone"] = bool(selectors.get_undone_forecast_ids([forecast]))
    return render(request, "forecasting/forecast.html", context)


def download(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    forecast = get_forecast_or_404(pk)
    name = f"forecast-{forecast.station.code}-{forecast.parameter.code}"
    if forecast.is_hourly or forecast.statistic != MEAN:
        name += f"-{HOURLY if forecast.is_hourly else forecast.statistic}"
    if request.GET.get("form") == "efi":
        return build_csv_response(f"{name}-efi.csv", export.generate_efi_chunks([forecast]))
    return build_csv_response(
        f"{name}.csv", generate_csv_chunks(export.HEADER, export.iter_forecast_rows([forecast]))
    )


def backtest_page(request: HttpRequest, pk: int) -> HttpResponse:
    forecast = get_forecast_or_404(pk)
    context = get_page_context(request, forecast)
    lead, threshold = parse_query_params(PageQueryForm, request)["lead"] or 1, context["threshold"]
    if lead > forecast.horizon:
        raise DomainError(_("This forecast has no lead beyond %(horizon)s.") % {"horizon": forecast.horizon})
    if evidence := selectors.load_evidence(forecast):
        backtest = evidence[1]
        summary = summarize_backtest(backtest, -np.inf if threshold is None else threshold)
        context |= {"lead": lead, "origins": len(backtest.origins)}
        if len(backtest.origins):
            context["figure"] = charts.build_backtest_chart(forecast, backtest, lead)
    else:
        summary = selectors.get_backtest_summary(forecast, forecast.low_threshold)
        context["is_summary"] = True
    if any(score.n for score in summary.by_lead):
        context |= {"leads": summary.by_lead, "low": summary.low_values}
    return render(request, "forecasting/backtest.html", context)


def outputs_page(request: HttpRequest, pk: int) -> HttpResponse:
    forecast = get_forecast_or_404(pk)
    if (evidence := selectors.load_evidence(forecast)) is None:
        return render(request, "forecasting/replaced_fit.html", get_page_context(request, forecast))
    training = evidence[0]
    context = get_page_context(request, forecast) | {
        "training": training,
        "fits": compute_subset_metrics(training),
        "response": charts.build_response_chart(
            training, forecast.frequency, forecast.parameter, forecast.to_wall_times
        ),
        "scatter": charts.build_scatter_chart(training),
        "epochs": charts.build_epochs_chart(training),
    }
    return render(request, "forecasting/outputs.html", context)


def compute_subset_metrics(training: FitSummary) -> list[SubsetMetrics]:
    """Return R, R², MSE and RMSE for each subset that has rows and then for all."""
    masks = {SUBSET_NAMES[name]: training.subset == subset_index for subset_index, name in enumerate(SUBSETS)}
    subsets = {str(name): rows for name, rows in masks.items() if rows.any()}
    if len(subsets) > 1:
        subsets[_("All rows")] = np.ones(len(training.subset), bool)
    subset_metrics: list[SubsetMetrics] = []
    for name, rows in subsets.items():
        observed, fitted = training.observed[rows], training.fitted[rows]
        correlation = metrics.compute_correlation(observed, fitted)
        subset_metrics.append(
            {
                "name": name,
                "rows": int(rows.sum()),
                "r": correlation,
                "r2": correlation * correlation,
                "mse": metrics.compute_mse(observed, fitted),
                "rmse": metrics.compute_rmse(observed, fitted),
            }
        )
    return subset_metrics
