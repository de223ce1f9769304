"""The laboratory's index, and a station's model builder and saved models."""

from dataclasses import asdict
from typing import Any
from urllib.parse import urlencode

from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from core.accounts.models import Role
from core.accounts.permissions import get_authenticated_user, has_role
from core.common.exceptions import DomainError
from core.common.forms import format_form_errors
from forecasting.engine.models.lagged.narx import Thesis
from forecasting.engine.periods import Frequency
from forecasting.messages import format_message
from forecasting.models import FREQUENCIES
from measurements.views.station_context import StationPageContext, get_station_context
from research.laboratory import labels, saved_models
from research.laboratory.forms.training import BuilderForm, encode_builder_query
from research.laboratory.models import Sweep
from research.laboratory.training import start_training, validate_training_request
from research.laboratory.views.families import build_family_tabs, get_requested_family
from research.laboratory.views.models import build_model_rows
from stations.models import Station
from stations.selectors import find_station

MAX_LISTED_MODELS = 100


def station_page(request: HttpRequest, code: str) -> HttpResponse:
    station_context, can_build = get_station_context(request, code), has_role(request.user, Role.ANALYST)
    context = station_context.context | {"form": None, "page": None, "with_station": False}
    if request.method == "POST":
        if not can_build:
            raise PermissionDenied
        form = BuilderForm(
            request.POST,
            get_requested_family(request),
            station_context.station,
            request.POST.getlist("inputs"),
        )
        if "HX-Request" in request.headers:
            return render(request, "laboratory/plan.html", context | _get_plan_context(form))
        try:
            if form.is_valid():
                return redirect(start_training(form.build_request(), get_authenticated_user(request)))
        except DomainError:
            pass  # `_get_plan_context` reports the same error
        context |= _get_builder_context(form, station_context) | _get_plan_context(form)
    elif can_build and station_context.series:
        form = BuilderForm(
            None, get_requested_family(request), station_context.station, request.GET.getlist("inputs")
        )
        form.set_initial_from_query(request.GET)
        form.initial.update(parameter=station_context.parameter.code, layer=station_context.layer)
        context |= _get_builder_context(form, station_context) | _get_plan_context(form.bind_initial_values())
    context["models"] = build_model_rows(
        saved_models.get_saved_models().filter(station=station_context.station)[:MAX_LISTED_MODELS]
    )
    return render(request, "laboratory/station.html", context)


def _get_builder_context(form: BuilderForm, station_context: StationPageContext) -> dict[str, Any]:
    thesis = Thesis().build_narx(Frequency.QUARTERLY)
    series = {"parameter": station_context.parameter.code, "layer": station_context.layer}
    return {
        "form": form,
        "families": build_family_tabs(form.family),
        "family_description": labels.FAMILIES.get(form.family, ("", ""))[1],
        "thesis_query": encode_builder_query(
            thesis.name, asdict(thesis), frequency=Frequency.QUARTERLY, **series
        ),
    }


def _get_plan_context(form: BuilderForm) -> dict[str, Any]:
    """Return the row and weight counts of the submitted model, or the validation error."""
    if not form.is_valid():
        return {"error": format_form_errors(form)}
    try:
        training_request = validate_training_request(form.build_request())
        plan = training_request.plan_training()
    except DomainError as error:
        return {"error": str(error)}
    return {
        "error": "",
        "training_request": training_request,
        "delays_query": urlencode(
            {
                "parameter": training_request.series.parameter,
                "layer": training_request.series.layer,
                "frequency": training_request.frequency,
                "family": training_request.family,
            }
        ),
        "plan": plan,
        "frequency": FREQUENCIES[training_request.frequency],
        "column_count": len(plan.layout.columns),
        "rows_per_weight": plan.rows["training"] / plan.weights if plan.weights else None,
        "notes": [format_message(note) for note in plan.notes],
    }


MODEL_PAGE_SIZE = 30
SWEEP_PAGE_SIZE = 10


def index_page(request: HttpRequest) -> HttpResponse:
    if code := request.GET.get("station"):
        return redirect("laboratory:station", find_station(code).code)
    page = Paginator(saved_models.get_saved_models(), MODEL_PAGE_SIZE).get_page(request.GET.get("page"))
    sweeps = Sweep.objects.select_related("parameter", "job").defer("stages").order_by("-id")
    context = {
        "stations": Station.objects.order_by("code").values_list("code", "name"),
        "page": page,
        "models": build_model_rows(page),
        "sweeps": Paginator(sweeps, SWEEP_PAGE_SIZE).get_page(request.GET.get("sweeps")),
    }
    return render(request, "laboratory/index.html", context)
