"""A saved model: its diagnostics, its uses, and its comparison with others."""

from collections.abc import Iterable
from itertools import chain
from typing import Any
from urllib.parse import urlencode

import numpy as np
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from core.accounts.models import Role
from core.accounts.permissions import get_authenticated_user, require_role
from core.common.exceptions import DomainError
from core.common.export import build_csv_response, generate_csv_chunks
from core.common.formatting import MISSING
from core.common.forms import Form, format_form_errors
from forecasting.charts import MAX_POINTS, build_epochs_chart
from forecasting.engine.evaluation import metrics
from forecasting.engine.evaluation.diagnostics import Correlogram
from forecasting.engine.models.lagged.fit import LaggedFit
from forecasting.engine.options import get_options
from forecasting.engine.periods import Frequency
from forecasting.engine.registry import FAMILIES
from forecasting.messages import format_period, format_skill_assessment
from forecasting.models import SavedModel
from forecasting.services import start_forecast
from forecasting.views.forecast import compute_subset_metrics
from measurements.models import Series
from research.laboratory import charts, labels
from research.laboratory import saved_models as reuse
from research.laboratory.forms.training import encode_builder_query
from research.laboratory.views.families import find_template

MAX_COMPARED_MODELS = 8
MAX_ID_DIGITS = 9


class HorizonForm(Form):
    horizon = forms.IntegerField(label=gettext_lazy("Horizon"), min_value=1, required=False)


def build_model_rows(models: Iterable[SavedModel]) -> list[dict[str, Any]]:
    """For `laboratory/includes/model_table.html`."""
    return [
        {
            "saved_model": model,
            "family": labels.get_family_label(model.family),
            "metrics": reuse.get_metrics(model),
            "verdict": reuse.get_skill_assessment(model),
        }
        for model in models
    ]


def model_page(request: HttpRequest, pk: int) -> HttpResponse:
    model = reuse.find_model(pk)
    if "HX-Request" in request.headers:
        return render(
            request, "laboratory/cross_correlation.html", _get_cross_correlation_context(request, model)
        )
    fit, diagnosis, frequency = reuse.restore_fit(model), model.diagnosis, Frequency(model.frequency)
    summary, (row,) = fit.summary, build_model_rows([model])
    series = {"parameter": model.parameter.code, "layer": model.layer, "frequency": model.frequency}
    fits = compute_subset_metrics(summary)
    context = (
        row
        | _get_cross_correlation_context(request, model)
        | {
            "series_query": urlencode({"parameter": model.parameter.code, "layer": model.layer}),
            "fit": fit,
            "details": summary.details,
            "family_template": find_template(f"laboratory/families/{model.family}.html"),
            "verdict_sentence": row["verdict"]
            and format_skill_assessment(row["verdict"], frequency.default_horizon),
            "notes": reuse.format_notes(model),
            "checklist": reuse.build_checklist_rows(model),
            "options": [
                (labels.get_option_label(name), labels.format_option_value(name, model.config[name]))
                for name in _get_option_names([model])
            ],
            "trained_until": format_period(
                frequency.get_first_day([model.trained_until]).tolist()[0], frequency
            ),
            "since_training": _score_since_training(model, fit),
            "frequency": frequency,
            "builder_query": encode_builder_query(model.family, model.config, **series),
            "fits": fits,
            "regressions": zip(fits, charts.build_regression_charts(summary), strict=True),
            "by_lead": charts.build_lead_error_chart(diagnosis.by_lead),
            "epochs": build_epochs_chart(summary),
            "response": charts.build_residual_response_chart(model, summary),
            "truncated_row_count": len(summary.periods) > MAX_POINTS and MAX_POINTS,
            "histogram": charts.build_error_histogram(summary),
            "autocorrelation": charts.build_correlogram_chart(Correlogram(**diagnosis.autocorrelation)),
        }
    )
    return render(request, "laboratory/model.html", context)


def _get_option_names(models: list[SavedModel]) -> list[str]:
    """Return the options set in any of `models`, in declaration order."""
    return list(
        dict.fromkeys(
            name for model in models for name in get_options(FAMILIES[model.family]) if name in model.config
        )
    )


def _get_cross_correlation_context(request: HttpRequest, model: SavedModel) -> dict[str, Any]:
    """Select the `input` in the query, or else the input most correlated with the residuals."""
    correlograms = {
        code: Correlogram(**values) for code, values in model.diagnosis.cross_correlations if values["lags"]
    }
    code = request.GET.get("input", "")
    if code not in correlograms:
        code = max(
            correlograms,
            key=lambda code: np.abs(correlograms[code].get_z_scores(1)).max(initial=0),
            default="",
        )
    return {
        "inputs": list(correlograms),
        "input": code,
        "cross_correlation": code and charts.build_correlogram_chart(correlograms[code]),
    }


def _score_since_training(model: SavedModel, fit: LaggedFit) -> dict[str, float] | None:
    """Return the count and one-step RMSE of the periods observed after `trained_until`."""
    first_new_day = Frequency(model.frequency).get_first_day(model.trained_until + 1).item()
    series = Series.objects.filter(station=model.station, parameter=model.parameter, layer=model.layer)
    if not series.filter(last_day__gte=first_new_day).exists():
        return None
    prediction = reuse.predict_one_step(model, fit)
    is_new = (prediction.periods > model.trained_until) & np.isfinite(prediction.observed)
    return {
        "periods": int(is_new.sum()),
        "rmse": metrics.compute_rmse(prediction.observed[is_new], prediction.predicted[is_new]),
    }


def compare_models(request: HttpRequest) -> HttpResponse:
    ids = list(dict.fromkeys(request.GET.getlist("model")))
    if not 2 <= len(ids) <= MAX_COMPARED_MODELS or not all(
        pk.isdecimal() and len(pk) <= MAX_ID_DIGITS for pk in ids
    ):
        raise DomainError(
            _("Choose from 2 to %(most)s saved models to compare.") % {"most": MAX_COMPARED_MODELS}
        )
    models = [reuse.find_model(int(pk)) for pk in ids]
    differences = [
        (
            labels.get_option_label(name),
            [labels.format_option_value(name, model.config.get(name, MISSING)) for model in models],
        )
        for name in _get_option_names(models)
        if len({repr(model.config[name]) for model in models if name in model.config}) > 1
    ]
    checks = [{row.statistic: row for row in reuse.build_checklist_rows(model)} for model in models]
    context = {
        "models": build_model_rows(models),
        "is_same_record": len(
            {
                (model.station_id, model.parameter_id, model.layer, model.frequency, model.trained_until)
                for model in models
            }
        )
        == 1,
        "differences": differences,
        "checks": [
            (name, [model_checks.get(name) for model_checks in checks])
            for name in dict.fromkeys(chain.from_iterable(checks))
        ],
        "by_lead": charts.build_lead_ratio_chart(models),
    }
    return render(request, "laboratory/compare.html", context)


def download_one_step(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    rows = reuse.build_one_step_rows(reuse.find_model(pk))
    return build_csv_response(f"model-{pk}-one-step.csv", generate_csv_chunks(reuse.ONE_STEP_HEADER, rows))


@require_role(Role.ANALYST)
@require_POST
def forecast_with_model(request: HttpRequest, pk: int) -> HttpResponse:
    if not (form := HorizonForm(request.POST)).is_valid():
        raise DomainError(format_form_errors(form))
    return redirect(
        start_forecast(
            reuse.build_forecast_request(reuse.find_model(pk), **form.cleaned_data),
            get_authenticated_user(request),
        )
    )


@require_role(Role.ANALYST)
@require_POST
def change_issuing(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(
        reuse.switch_issuing(reuse.find_model(pk), "start" in request.POST, get_authenticated_user(request))
    )


@require_role(Role.ANALYST)
@require_POST
def delete_model(request: HttpRequest, pk: int) -> HttpResponse:
    model = reuse.find_model(pk)
    reuse.delete_model(model)
    messages.success(request, _("The model “%(name)s” was deleted.") % {"name": model.name})
    return redirect("laboratory:station", model.station.code)
