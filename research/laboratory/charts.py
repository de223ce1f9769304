"""The figures of a saved model's diagnostics, of a comparison and of a sweep."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from core.common import charts
from forecasting.charts import MAX_POINTS, build_response_chart
from forecasting.engine.base import SUBSETS, FitSummary
from forecasting.engine.evaluation.diagnostics import Correlogram
from forecasting.engine.periods import Frequency
from forecasting.messages import SUBSET_NAMES
from forecasting.models import SavedModel

SUBSET_COLOURS = dict(zip(SUBSETS, (charts.ACCENT, charts.WARM, "var(--series-3)"), strict=True))
HISTOGRAM_BINS = 20
MAX_SCATTER_POINTS = 1000
MIN_RELATIVE_RANGE = 1e-9  # below it the observations are constant, and no line can be fitted
CRITICAL_Z = 1.96  # two-sided, p = 0.05
MAX_ANNOTATED_COLUMNS = 12  # a wider heat map has no room for values in its cells


def _iterate_subsets(summary: FitSummary) -> Iterator[tuple[str, str, np.ndarray]]:
    """The name, the colour and the rows of each subset that has any."""
    for index, name in enumerate(SUBSETS):
        if (rows := np.flatnonzero(summary.subset == index)).size:
            yield str(SUBSET_NAMES[name]), SUBSET_COLOURS[name], rows


def _build_bar_trace(x: Any, y: Any, name: str, colour: str, **attributes: Any) -> charts.Trace:
    x_values, y_values = charts.serialize_values(x), charts.serialize_values(y)
    return {
        "type": "bar",
        "x": x_values,
        "y": y_values,
        "name": name,
        "marker": {"color": colour},
    } | attributes


def _build_reference_line(x: Any, y: Any, name: str = "") -> charts.Trace:
    return charts.build_line_trace(
        x, y, name, charts.MUTED, line={"dash": "dot", "width": 1.2}, hoverinfo="skip", showlegend=bool(name)
    )


def build_regression_charts(summary: FitSummary) -> list[charts.Figure]:
    """Observed against fitted, for each subset and then for all, with the least-squares line through them."""
    subsets = [(colour, rows) for _name, colour, rows in _iterate_subsets(summary)]
    if len(subsets) > 1:
        subsets.append((charts.INK, np.arange(len(summary.subset))))
    value_range, figures = np.array([summary.observed.min(), summary.observed.max()]), []
    for colour, rows in subsets:
        observed, fitted, visible_rows = (
            summary.observed[rows],
            summary.fitted[rows],
            slice(None, None, len(rows) // MAX_SCATTER_POINTS + 1),
        )
        scatter = charts.build_marker_trace(
            observed[visible_rows], fitted[visible_rows], "", colour, marker={"opacity": 0.6, "size": 5}
        )
        traces = [_build_reference_line(value_range, value_range), scatter]
        if np.ptp(observed) > MIN_RELATIVE_RANGE * np.abs(observed).max():
            line = np.polynomial.Polynomial.fit(observed, fitted, 1)(value_range)
            traces.append(charts.build_line_trace(value_range, line, "", colour, hoverinfo="skip"))
        figures.append(charts.build_figure(traces, _("Observed"), _("Fitted"), showlegend=False))
    return figures


def build_residual_response_chart(model: SavedModel, summary: FitSummary) -> charts.Figure:
    """The fit over time, with each error beneath it in its subset's colour."""
    figure = build_response_chart(summary, model.frequency, model.parameter)
    days, errors = (
        Frequency(model.frequency).get_first_day(summary.periods),
        summary.observed - summary.fitted,
    )
    for name, colour, rows in _iterate_subsets(summary):
        if (visible_rows := rows[rows >= len(errors) - MAX_POINTS]).size:
            figure["data"].append(
                charts.build_marker_trace(
                    days[visible_rows], errors[visible_rows], name, colour, yaxis="y2", marker={"size": 4}
                )
            )
    layout = figure["layout"]
    layout["yaxis"]["domain"], layout["xaxis"]["anchor"] = [0.32, 1], "y2"
    layout["yaxis2"] = {
        "domain": [0, 0.26],
        "title": {"text": _("Error")},
        "zeroline": True,
        "zerolinecolor": "var(--edge)",
    }
    return figure


def build_error_histogram(summary: FitSummary) -> charts.Figure:
    errors = (summary.observed - summary.fitted).round(9)
    edges = np.histogram_bin_edges(errors, HISTOGRAM_BINS)
    bin_centres = (edges[1:] + edges[:-1]) / 2
    traces = [
        _build_bar_trace(bin_centres, np.histogram(errors[rows], edges)[0], name, colour)
        for name, colour, rows in _iterate_subsets(summary)
    ]
    return charts.build_figure(
        traces, _("Observed less fitted"), _("Rows"), barmode="stack", bargap=0.08, showlegend=True
    )


def build_correlogram_chart(correlogram: Correlogram) -> charts.Figure | None:
    if not correlogram.lags:
        return None
    limit = CRITICAL_Z / np.sqrt(correlogram.pairs)
    traces = [
        _build_bar_trace(correlogram.lags, correlogram.r, _("Correlation"), charts.ACCENT, showlegend=False),
        _build_reference_line(correlogram.lags, limit, _("Limit of chance (p = 0.05)")),
        _build_reference_line(correlogram.lags, -limit),
    ]
    return charts.build_figure(traces, _("Lag, in periods"), _("Correlation"), bargap=0.45, showlegend=True)


def build_lead_error_chart(by_lead: Sequence[Mapping[str, Any]]) -> charts.Figure | None:
    if not (scored := [score for score in by_lead if score["n"]]):
        return None
    leads = [score["lead"] for score in scored]
    traces = [
        _build_bar_trace(leads, [score[key] for score in scored], name, colour)
        for key, name, colour in (
            ("rmse", _("This model"), charts.ACCENT),
            ("baseline_rmse", _("Seasonal average"), "var(--edge)"),
        )
    ]
    return charts.build_figure(traces, _("Lead"), _("RMSE"), xaxis={"dtick": 1})


def build_lead_ratio_chart(models: Sequence[SavedModel]) -> charts.Figure | None:
    """Plot RMSE relative to the seasonal average, which is comparable between series."""
    traces = []
    for model in models:
        if scored := [score for score in model.diagnosis.by_lead if score["baseline_rmse"]]:
            leads, ratios = (
                [score["lead"] for score in scored],
                [score["rmse"] / score["baseline_rmse"] for score in scored],
            )
            traces.append(
                charts.build_line_trace(leads, ratios, f"{model.name} (#{model.pk})", mode="lines+markers")
            )
    if not traces:
        return None
    traces.append(
        _build_reference_line([1, max(trace["x"][-1] for trace in traces)], [1, 1], _("Seasonal average"))
    )
    return charts.build_figure(traces, _("Lead"), _("RMSE over the seasonal average's"), xaxis={"dtick": 1})


def build_heat_map(
    cells: Mapping[str, Mapping[str, float | None]], x_title: str, scale: Sequence[tuple[float, str]]
) -> charts.Figure:
    """Plot `cells[row][column]`. `scale` holds (value, colour) stops in ascending order."""
    columns = list(dict.fromkeys(column for row in cells.values() for column in row))
    low, high = scale[0][0], scale[-1][0]
    trace = {
        "type": "heatmap",
        "x": [charts.escape_text(column) for column in columns],
        "y": [charts.escape_text(row) for row in cells],
        "z": [
            charts.serialize_values(np.array([row.get(column) for column in columns], dtype=float))
            for row in cells.values()
        ],
        "zmin": low,
        "zmax": high,
        "colorscale": [[(value - low) / (high - low), colour] for value, colour in scale],
        "textfont": {"color": "#17262d"},  # the cells are light in either theme
        "xgap": 2,
        "ygap": 2,
        "showscale": False,
        "hoverongaps": False,
        "hovertemplate": "%{y}<br>%{x}: %{z:.3f}<extra></extra>",
        "texttemplate": "%{z:.2f}" if len(columns) <= MAX_ANNOTATED_COLUMNS else "",
    }
    axis = {"type": "category", "showgrid": False, "showline": False, "fixedrange": True}
    return charts.build_figure(
        [trace], x_title, xaxis=axis, yaxis=axis | {"autorange": "reversed", "dtick": 1}
    )
