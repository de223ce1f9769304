"""The station's what-if tab. Its query string is the whole scenario, so a link shares it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from core.common.formatting import format_exact, format_probability, format_significant
from core.common.forms import format_form_errors
from forecasting.charts import build_forecast_chart
from forecasting.messages import format_amount, format_period
from forecasting.models import MINIMUM, SERVED_STATUSES, Forecast, ForecastStatus
from forecasting.risk import compute_probabilities_below, compute_risk, get_headline_mask
from forecasting.scenario_charts import build_input_chart
from forecasting.scenario_forms import ScenarioForm
from forecasting.scenarios import CAVEAT, get_scenario_inputs, run_scenario
from measurements.views.station_context import get_station_context

MIN_NOTABLE_CHANCE = 0.02  # exceeds the rounding of two chances to whole percents


def scenario_page(request: HttpRequest, code: str) -> HttpResponse:
    station_context = get_station_context(request, code)
    served = Forecast.objects.filter(
        station=station_context.station,
        parameter=station_context.parameter,
        layer=station_context.layer,
        status__in=SERVED_STATUSES,
    ).select_related("station", "parameter")
    # The minimum comes first, because it gives the station its risk.
    forecasts = sorted(
        served,
        key=lambda row: (row.status != ForecastStatus.CURRENT, row.statistic != MINIMUM, row.frequency),
    )
    choices = {f"{row.frequency}-{row.statistic}": row for row in forecasts}
    context = station_context.context | {"forecast": None}
    if forecasts:
        default_kind = next(
            (kind for kind, row in choices.items() if get_scenario_inputs(row)), next(iter(choices))
        )
        kind = kind if (kind := request.GET.get("kind")) in choices else default_kind
        context |= {"kind": kind, "kinds": choices} | _get_scenario_context(
            request, choices[kind], station_context.threshold
        )
    return render(request, "forecasting/scenario.html", context)


def _get_scenario_context(
    request: HttpRequest, forecast: Forecast, threshold: float | None
) -> dict[str, Any]:
    inputs = get_scenario_inputs(forecast)
    form, scenario, error = ScenarioForm(request.GET, inputs), None, ""
    try:
        if not form.is_valid():
            raise DomainError(format_form_errors(form))
        if changes := form.get_changes():
            scenario = run_scenario(forecast, inputs, changes)
    except DomainError as refusal:
        error = str(refusal)
    context = {
        "forecast": forecast,
        "form": form,
        "error": error,
        "caveat": CAVEAT,
        "scenario": scenario,
        "threshold": threshold,
        "input_figures": [
            (scenario_input, build_input_chart(scenario_input, scenario.values[code] if scenario else None))
            for code, scenario_input in inputs.items()
        ],
    }
    if not scenario:
        return context
    return context | {
        "headline": _format_effect(forecast, scenario.forecast, threshold),
        "figure": build_forecast_chart(scenario.forecast, threshold, published=forecast, label=_("Scenario")),
        "rows": _build_rows(forecast, scenario.forecast, threshold),
    }


def _format_effect(published: Forecast, trial: Forecast, threshold: float | None) -> str:
    differences = trial.mean - published.mean
    index = int(np.abs(differences).argmax())
    text = _("The largest change is %(difference)s, in %(period)s.") % {
        "difference": format_amount(
            "+" * int(differences[index] > 0) + format_significant(differences[index], 2), published
        ),
        "period": format_period(published.starts[index], published.frequency),
    }
    return text if threshold is None else " ".join([text, *_format_risk_changes(published, trial, threshold)])


def _format_risk_changes(published: Forecast, trial: Forecast, threshold: float) -> Iterator[str]:
    before, after = compute_risk(published, threshold), compute_risk(trial, threshold)
    if not (before and after):
        return
    values = {
        "threshold": format_amount(format_exact(threshold), published),
        "before": format_probability(before.chance),
        "after": format_probability(after.chance),
    }
    if values["before"] == values["after"]:
        yield _("The highest chance of a value below %(threshold)s stays at %(after)s.") % values
    else:
        yield (
            _("The highest chance of a value below %(threshold)s goes from %(before)s to %(after)s.") % values
        )
    # The peak may lie in a period that the scenario leaves as it is.
    published_chances, trial_chances = (
        compute_probabilities_below(row, threshold) for row in (published, trial)
    )
    differences = np.abs(trial_chances - published_chances) * get_headline_mask(published)[0]
    index = int(differences.argmax())
    if differences[index] > abs(after.chance - before.chance) + MIN_NOTABLE_CHANCE:
        yield _("The chance changes most in %(period)s, from %(before)s to %(after)s.") % {
            "period": format_period(published.starts[index], published.frequency),
            "before": format_probability(published_chances[index]),
            "after": format_probability(trial_chances[index]),
        }


def _build_rows(published: Forecast, trial: Forecast, threshold: float | None) -> list[tuple[str, ...]]:
    columns = [
        [format_period(start, published.frequency) for start in published.starts],
        *([format_significant(value) for value in row.mean.tolist()] for row in (published, trial)),
    ]
    if threshold is not None:
        columns += [
            [format_probability(chance) for chance in compute_probabilities_below(row, threshold).tolist()]
            for row in (published, trial)
        ]
    return list(zip(*columns, strict=True))
