"""The figures of a what-if scenario and of a forecast's drivers."""

from django.utils.translation import gettext as _

from core.common import charts
from forecasting.engine.periods import Floats
from forecasting.models import Forecast
from forecasting.scenarios import ScenarioInput


def build_input_chart(scenario_input: ScenarioInput, values: Floats | None) -> charts.Figure:
    """The assumed future of an input, the range that a scenario may use, and the scenario's `values`."""
    dates, sensitivity = scenario_input.dates, scenario_input.sensitivity
    traces = [
        charts.build_band_trace(dates, sensitivity.lower, sensitivity.upper, _("Supported range")),
        charts.build_line_trace(dates, sensitivity.values, _("Assumed"), charts.MUTED, line={"dash": "dash"}),
    ]
    if values is not None:
        traces.append(
            charts.build_line_trace(dates, values, _("Scenario"), charts.WARM, mode="lines+markers")
        )
    return charts.build_figure(
        traces, "", scenario_input.parameter.unit, xaxis={"type": "date"}, hovermode="x unified"
    )


def build_driver_chart(forecast: Forecast, departures: dict[str, Floats]) -> charts.Figure:
    """Stack each driver's departure from the seasonal level, by label."""
    dates = charts.serialize_values(forecast.dates)
    traces = [
        {"type": "bar", "x": dates, "y": charts.serialize_values(values), "name": charts.escape_text(label)}
        for label, values in departures.items()
    ]
    return charts.build_figure(
        traces,
        "",
        forecast.parameter.unit,
        xaxis={"type": "date"},
        barmode="relative",
        hovermode="x unified",
        showlegend=True,
    )
