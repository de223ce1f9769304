"""The figures of the forecast pages."""

from collections.abc import Callable, Sequence

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import ArrayLike, NDArray

from core.common import charts
from core.common.formatting import format_exact, format_percent, format_probability
from forecasting.engine.base import SUBSETS, FitSummary
from forecasting.engine.evaluation.metrics import Q10, Q90
from forecasting.engine.periods import Floats, Frequency, Ints
from forecasting.engine.results import Backtest
from forecasting.messages import SUBSET_NAMES, format_period
from forecasting.models import Forecast
from forecasting.risk import ClassProbabilities
from forecasting.verification import load_observations
from measurements.models import Parameter
from standards.charts import add_class_bands
from standards.rules import Rule

HISTORY_PERIODS = {
    "hourly": 96,
    "daily": 60,
    "monthly": 36,
    "quarterly": 20,
}  # periods shown before a forecast
HOVER_FORMATS = {"hourly": "%-d %b %Y %H:%M", "daily": "%-d %b %Y"}
MAX_POINTS = 3000
UNSAMPLED_OPACITY = 0.35


def _insert_gaps(periods: Ints, values: Floats) -> tuple[Ints, Floats]:
    """Insert NaN at missing periods, so that the line breaks there."""
    breaks = np.flatnonzero(np.diff(periods) > 1) + 1
    return np.insert(periods, breaks, periods[breaks] - 1), np.insert(values, breaks, np.nan)


def _build_observed_trace(forecast: Forecast, periods: Ints, values: Floats) -> charts.Trace:
    periods, values = _insert_gaps(periods, values)
    style = {
        "mode": "lines+markers",
        "marker": {"size": 5 if len(periods) < 200 else 3},
        "line": {"width": 1},
    }
    return charts.build_line_trace(
        forecast.to_wall_times(periods), values, _("Observed"), charts.INK, **style
    )


def _build_date_axis(frequency: Frequency) -> dict[str, str]:
    return {"type": "date", "hoverformat": HOVER_FORMATS.get(frequency, "%b %Y")}


def build_forecast_chart(
    forecast: Forecast,
    threshold: float | None,
    rule: Rule | None = None,
    published: Forecast | None = None,
    label: str = "",
) -> charts.Figure:
    """`published` is drawn for comparison with a trial. `label` replaces the name of its mean."""
    frequency, dates, quantiles = Frequency(forecast.frequency), forecast.dates, forecast.quantiles
    periods, means, has_ended = load_observations([forecast])
    is_history = (
        periods
        > forecast.origin - max(HISTORY_PERIODS[frequency], 0 if forecast.is_hourly else 2 * forecast.horizon)
    ) & (periods <= forecast.origin)
    is_verified = has_ended & np.isin(periods, forecast.periods)
    band_dates = dates
    if forecast.horizon == 1:  # a band needs a width
        half_width = (forecast.to_wall_times([forecast.origin + 2])[0] - dates[0]).astype(
            "timedelta64[m]"
        ) // 4
        band_dates, quantiles = (
            np.array([dates[0] - half_width, dates[0] + half_width]),
            quantiles.repeat(2, axis=0),
        )
    traces = [
        _build_observed_trace(forecast, periods[is_history], means[is_history]),
        charts.build_line_trace(
            dates,
            forecast.mean,
            label or _("Forecast"),
            charts.ACCENT,
            mode="lines" if forecast.is_hourly else "lines+markers",
            line={"width": 2.5},
        ),
    ]
    for index, coverage in enumerate((0.9, 0.8, 0.5)):
        band = charts.build_band_trace(band_dates, quantiles[:, index], quantiles[:, -1 - index], "")
        name = _("Intervals: %(narrow)s, %(middle)s, %(wide)s") % {
            "narrow": format_percent(0.5),
            "middle": format_percent(0.8),
            "wide": format_percent(0.9),
        }
        traces.append(
            band | {"name": name, "legendgroup": "bands", "showlegend": coverage == 0.5, "zorder": -1}
        )
    if (unsampled := forecast.unsampled).any():
        marker = {"symbol": "x", "size": 9}
        traces.append(
            charts.build_marker_trace(
                dates[unsampled],
                forecast.mean[unsampled],
                _("Season not sampled"),
                charts.MUTED,
                marker=marker,
            )
        )
    if published:
        name = _("Published forecast")
        traces.append(
            charts.build_line_trace(
                published.dates, published.mean, name, charts.MUTED, line={"dash": "dash"}
            )
        )
    if is_verified.any():
        traces.append(
            charts.build_marker_trace(
                forecast.to_wall_times(periods[is_verified]),
                means[is_verified],
                _("Observed since"),
                charts.WARM,
            )
        )
    if threshold is not None:
        endpoints = forecast.to_wall_times(
            [periods[is_history].min(initial=forecast.origin), forecast.periods[-1]]
        )
        name = _("Threshold: %(value)s") % {"value": format_exact(threshold)}
        style = {"line": {"dash": "dot", "width": 1.2}, "hoverinfo": "skip"}
        traces.append(charts.build_line_trace(endpoints, [threshold] * 2, name, charts.DANGER, **style))
    figure = charts.build_figure(
        traces, "", forecast.parameter.label, xaxis=_build_date_axis(frequency), hovermode="x unified"
    )
    return add_class_bands(figure, rule)


def build_class_chart(forecast: Forecast, class_probabilities: ClassProbabilities) -> charts.Figure:
    """Each period's class probabilities as a stacked bar, with the worst class at the bottom."""
    periods = [format_period(day, forecast.frequency) for day in forecast.dates.tolist()]
    opacities = np.where(forecast.unsampled, UNSAMPLED_OPACITY, 1).tolist()
    traces = [
        {
            "type": "bar",
            "x": periods,
            "y": charts.serialize_values(100 * probabilities),
            "name": charts.escape_text(f"{label} {name}"),
            "marker": {"color": f"var(--class-{rank})", "opacity": opacities},
            "text": [
                charts.escape_text(f"{label} {format_probability(probability)}")
                if forecast.horizon <= 6
                else label
                for probability in probabilities
            ],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "hovertext": [
                charts.escape_text(format_probability(probability)) for probability in probabilities
            ],
            "hoverinfo": "name+text",
        }
        for (rank, _numeral, name), label, probabilities in zip(
            class_probabilities.table.classes,
            class_probabilities.labels,
            class_probabilities.chances.T,
            strict=True,
        )
    ]
    return charts.build_figure(
        traces[::-1],
        "",
        _("Chance (%)"),
        barmode="stack",
        bargap=0.12,
        hovermode="x unified",
        uniformtext={"mode": "hide", "minsize": 11},
        legend={"traceorder": "reversed"},
        xaxis={"type": "category", "nticks": 5, "tickangle": 0, "fixedrange": True},
        yaxis={"range": [0, 100], "fixedrange": True},
    )


def build_response_chart(
    training: FitSummary,
    frequency: str,
    parameter: Parameter,
    to_times: Callable[[ArrayLike], NDArray[np.datetime64]] | None = None,
) -> charts.Figure:
    """Observed and fitted values over time. `to_times` converts periods; default: to their first days."""
    period_frequency, visible = Frequency(frequency), slice(-MAX_POINTS, None)
    to_times = to_times or period_frequency.get_first_day
    periods, fitted = _insert_gaps(training.periods[visible], training.fitted[visible])
    traces = [
        charts.build_marker_trace(
            to_times(training.periods[visible]),
            training.observed[visible],
            _("Observed"),
            charts.INK,
            marker={"size": 4},
        ),
        charts.build_line_trace(to_times(periods), fitted, _("Fitted"), charts.ACCENT),
    ]
    return charts.build_figure(
        traces, "", parameter.label, xaxis=_build_date_axis(period_frequency), hovermode="x unified"
    )


def build_scatter_chart(training: FitSummary) -> charts.Figure:
    """Observed against fitted, by subset, with the identity line."""
    observed, fitted, subset = (
        values[-MAX_POINTS:] for values in (training.observed, training.fitted, training.subset)
    )
    traces = [
        charts.build_marker_trace(
            observed[rows], fitted[rows], SUBSET_NAMES[name], marker={"opacity": 0.65, "symbol": subset_index}
        )
        for subset_index, name in enumerate(SUBSETS)
        if (rows := subset == subset_index).any()
    ]
    endpoints = [observed.min(), observed.max()] if len(observed) else []
    traces.append(
        charts.build_line_trace(
            endpoints, endpoints, "", charts.MUTED, line={"dash": "dot"}, showlegend=False, hoverinfo="skip"
        )
    )
    return charts.build_figure(traces, _("Observed"), _("Fitted"))


def build_epochs_chart(training: FitSummary) -> charts.Figure | None:
    curves = {str(SUBSET_NAMES[name]): errors for name, errors in training.errors.items() if len(errors)}
    return charts.build_error_curve_figure(curves)


def build_backtest_chart(forecast: Forecast, backtest: Backtest, lead: int) -> charts.Figure:
    frequency, column = Frequency(forecast.frequency), lead - 1
    dates, quantiles = (
        forecast.to_wall_times(backtest.targets[:, column]),
        backtest.model.quantiles[:, column],
    )
    baseline_name = _("Last day repeated") if forecast.is_hourly else _("Seasonal average")
    traces = [
        charts.build_marker_trace(dates, backtest.observed[:, column], _("Observed"), charts.INK),
        charts.build_line_trace(dates, backtest.model.mean[:, column], _("Forecast"), charts.ACCENT),
        charts.build_line_trace(
            dates, backtest.baseline.mean[:, column], baseline_name, charts.WARM, line={"dash": "dot"}
        ),
        charts.build_band_trace(
            dates,
            quantiles[:, Q10],
            quantiles[:, Q90],
            _("%(share)s interval") % {"share": format_percent(0.8)},
        ),
    ]
    return charts.build_figure(
        traces, "", forecast.parameter.label, xaxis=_build_date_axis(frequency), hovermode="x unified"
    )


def build_track_record_chart(issued: Sequence[Forecast]) -> charts.Figure:
    """Draw each of `issued`, newest first, that has the newest's frequency over the observed values."""
    newest = issued[0]
    frequency = Frequency(newest.frequency)
    forecasts = [forecast for forecast in issued if forecast.frequency == frequency]
    periods, means, has_ended = load_observations(forecasts)
    first_period = min(forecast.origin for forecast in forecasts) - HISTORY_PERIODS[frequency] // 3
    is_visible = has_ended & (periods > first_period)
    traces = [_build_observed_trace(newest, periods[is_visible], means[is_visible])]
    for forecast in forecasts:
        style = {"opacity": 0.6, "legendgroup": "issued", "showlegend": forecast is newest}
        traces.append(
            charts.build_line_trace(
                forecast.dates, forecast.mean, _("Issued forecasts"), charts.ACCENT, **style
            )
        )
    return charts.build_figure(traces, "", newest.parameter.label, xaxis=_build_date_axis(frequency))
