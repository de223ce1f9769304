from datetime import date
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from core.accounts.models import Role
from core.accounts.permissions import get_authenticated_user, get_post_data
from core.common.exceptions import DomainError
from core.common.forms import parse_query_params
from forecasting.engine.models.lagged.delays import format_delays
from forecasting.engine.models.lagged.input_sets import parse_input_names
from forecasting.messages import SUBSET_NAMES, format_period
from forecasting.models import FREQUENCIES
from measurements.selectors import find_parameter
from measurements.views.station_context import get_station_context
from research.laboratory.forms.station_inputs import list_upstream_inputs
from research.laboratory.forms.studies import (
    DelayStudyForm,
    FrequencyForm,
    RankingForm,
    RankingQueryForm,
    ReservoirForm,
)
from research.laboratory.forms.training import encode_builder_query
from research.laboratory.models import Ranking
from research.laboratory.studies import charts, lag_selection, ranking, reservoir
from research.laboratory.studies.selectors import get_visible_rankings, get_visible_reservoir_studies
from research.laboratory.types import RankingReport
from research.laboratory.views.families import get_requested_family

DEFAULT_INPUT_COUNT = 5  # without `inputs` in the query, the series with the most values
MAX_LISTED_STUDIES = 8
VERDICT_LABELS = {
    "better": _("Better"),
    "unproven": _("Gain not proven"),
    "similar": _("Similar"),
    "constant": _("Constant record"),
    "worse": _("Worse"),
    "too-little-evidence": _("Too little evidence"),
}


def ranking_page(request: HttpRequest, code: str) -> HttpResponse:
    station_context, form = (
        get_station_context(request, code),
        RankingForm(get_post_data(Role.ANALYST, request)),
    )
    if form.is_valid():
        try:
            task = ranking.plan_ranking(
                code,
                parameter=station_context.parameter.code,
                layer=station_context.layer,
                **form.cleaned_data,
            )
            return redirect(ranking.start_ranking(task, get_authenticated_user(request)))
        except DomainError as error:
            form.add_error(None, str(error))
    rankings = get_visible_rankings(request.user).filter(
        station=station_context.station, parameter=station_context.parameter, layer=station_context.layer
    )
    if pk := parse_query_params(RankingQueryForm, request)["job"]:
        rankings = rankings.filter(pk=pk)
    stored_ranking = rankings.first()
    context: dict[str, Any] = station_context.context | {"form": form, "ranking": stored_ranking}
    if stored_ranking:
        context |= _get_ranking_context(stored_ranking, station_context.parameter.unit)
    return render(request, "laboratory/studies/ranking.html", context, status=400 if form.errors else 200)


def _get_ranking_context(stored_ranking: Ranking, unit: str) -> dict[str, Any]:
    report: RankingReport = stored_ranking.report
    return {
        "report": report,
        "period_range": [
            format_period(date.fromisoformat(day), report["frequency"])
            for day in (report["first_period"], report["last_period"])
        ],
        "frequency": FREQUENCIES[report["frequency"]],
        "rows": [
            {
                **row,
                "name": charts.get_model_label(row["model"]),
                "verdict_label": VERDICT_LABELS.get(row["verdict"]),
            }
            for row in report["models"]
        ],
        "exclusions": [
            (charts.get_model_label(model), reason)
            for model, reason in ranking.format_exclusions(report).items()
        ],
        "figure": charts.build_ranking_chart(report, unit),
    }


def delays_page(request: HttpRequest, code: str) -> HttpResponse:
    station_context, frequency = (
        get_station_context(request, code),
        parse_query_params(FrequencyForm, request)["frequency"],
    )
    family = get_requested_family(request)
    other_series = [
        series
        for series in station_context.all_series
        if series.layer == station_context.layer and series.parameter != station_context.parameter
    ]
    default_inputs = [
        series.parameter.code
        for series in sorted(other_series, key=lambda series: -series.count)[:DEFAULT_INPUT_COUNT]
    ]
    upstream_inputs = list_upstream_inputs(station_context.station)
    default_inputs += [
        name for name in upstream_inputs if name.endswith(f":{station_context.parameter.code}")
    ]
    inputs = [
        *request.GET.getlist("inputs", default_inputs),
        *parse_input_names(request.GET.get("station_inputs", "")),
    ]
    own_codes = {"none", *(series.parameter.code for series in station_context.all_series)}
    context = station_context.context | {
        "form": DelayStudyForm(initial={"frequency": frequency}),
        "other_series": other_series,
        "station_inputs": [
            name for name in dict.fromkeys([*upstream_inputs, *inputs]) if name not in own_codes
        ],
        "family": family,
    }
    series_fields = {"parameter": station_context.parameter.code, "layer": station_context.layer}
    try:
        suggestion = lag_selection.suggest_delays(code, inputs, frequency=frequency, **series_fields)
    except DomainError as error:
        return render(request, "laboratory/studies/delays.html", context | {"error": error, "inputs": inputs})
    parameter_labels = {series.parameter.code: str(series.parameter) for series in station_context.all_series}
    context |= {
        "error": None,
        "suggestion": suggestion,
        "frequency": FREQUENCIES[suggestion["frequency"]],
        "inputs": [correlogram["series"] for correlogram in suggestion["correlograms"]]
        + suggestion["too_few_values"],
        "builder_query": encode_builder_query(
            family, suggestion["config"], frequency=suggestion["frequency"], **series_fields
        ),
        "panels": [
            (
                parameter_labels.get(correlogram["series"], correlogram["series"]),
                format_delays(correlogram["suggested"]),
                charts.build_lag_chart(correlogram, is_autocorrelation=not index),
            )
            for index, correlogram in enumerate(suggestion["correlograms"])
        ],
    }
    return render(request, "laboratory/studies/delays.html", context)


def reservoir_page(request: HttpRequest) -> HttpResponse:
    form = ReservoirForm(get_post_data(Role.ANALYST, request))
    if form.is_valid():
        try:
            return redirect(
                reservoir.start_reservoir_study(
                    reservoir.ReservoirRequest(**form.cleaned_data), get_authenticated_user(request)
                )
            )
        except DomainError as error:
            form.add_error(None, str(error))
    context = {
        "form": form,
        "studies": get_visible_reservoir_studies(request.user).defer("report")[:MAX_LISTED_STUDIES],
    }
    return render(request, "laboratory/studies/reservoir.html", context, status=400 if form.errors else 200)


def reservoir_study_page(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(get_visible_reservoir_studies(request.user), pk=pk)
    release, report = find_parameter(study.request["release"]), study.report
    rows = [
        row
        | {
            "name": charts.get_model_label(row["model"]),
            "metrics": [row[name] for name in reservoir.RESERVOIR_METRICS],
        }
        for row in report["rows"]
    ]
    context = {
        "study": study,
        "release": release,
        "rows": rows,
        "best": rows[report["best"]],
        "subsets": [(name, *report["subsets"][subset]) for subset, name in SUBSET_NAMES.items()],
        "efficiency_chart": charts.build_efficiency_chart(report["rows"]),
        "release_chart": charts.build_release_chart(report["latest"], release.label),
    }
    return render(request, "laboratory/studies/reservoir_study.html", context)
