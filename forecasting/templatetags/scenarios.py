from typing import Any

from django import template
from django.utils.translation import gettext as _

from core.common.formatting import format_significant
from forecasting.messages import format_amount
from forecasting.models import Forecast
from forecasting.scenario_charts import build_driver_chart
from forecasting.scenarios import get_explanation, get_scenario_inputs

register = template.Library()


@register.inclusion_tag("forecasting/scenario_drivers.html", name="forecast_drivers")
def render_drivers(forecast: Forecast, query: str) -> dict[str, Any]:
    """Split `forecast` into season, recent readings and inputs. `query` goes into the what-if link."""
    if not (explanation := get_explanation(forecast)):
        return {"figure": None}
    parts, inputs = explanation.split_forecast(forecast.mean), get_scenario_inputs(forecast)
    departures = {_("Recent readings"): parts.recent}
    if parts.inputs.any():
        names = ", ".join(str(scenario_input.parameter) for scenario_input in inputs.values())
        departures[names or _("Inputs")] = parts.inputs
    averages = [(_("Season"), format_significant(parts.season.mean()))]
    averages += [
        (label, "+" * int(values.mean() > 0) + format_significant(values.mean(), 2))
        for label, values in departures.items()
    ]
    return {
        "forecast": forecast,
        "query": query,
        "has_scenarios": forecast.is_served and bool(inputs),
        "averages": [(label, format_amount(number, forecast)) for label, number in averages],
        "figure": build_driver_chart(forecast, departures),
    }
