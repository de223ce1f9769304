"""Plotly figures as plain dictionaries. static/js/charts.js draws them in the page's theme."""

import html
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from django.utils.html import format_html
from django.utils.translation import gettext as _
from numpy.typing import ArrayLike

type Figure = dict[str, Any]
type Trace = dict[str, Any]

# charts.js replaces any "var(--name)" with that colour of static/css/site.css.
INK, MUTED, ACCENT, BAND = "var(--ink)", "var(--muted)", "var(--accent)", "var(--band)"
WARM, DANGER = "var(--series-2)", "var(--danger)"


def escape_text(text: object) -> str:
    """Plotly reads tags in names and titles, and %{...} in hover text; this keeps text as text."""
    return html.escape(str(text), quote=False).replace("%{", "&#37;{")


def serialize_values(values: ArrayLike) -> list[Any]:
    """Values for JSON: five significant digits, with None for a gap."""
    array = np.asarray(values)
    if array.dtype.kind == "M":
        return list(array.astype(str).tolist())
    return [float(f"{value:.5g}") if math.isfinite(value) else None for value in array.tolist()]


def build_line_trace(
    x: ArrayLike, y: ArrayLike, name: object, colour: str | None = None, **options: Any
) -> Trace:
    style = {"color": colour, "width": 1.8} | options.pop("line", {})
    return {
        "x": serialize_values(x),
        "y": serialize_values(y),
        "name": escape_text(name),
        "mode": "lines",
        "line": style,
    } | options


def build_marker_trace(
    x: ArrayLike, y: ArrayLike, name: object, colour: str | None = None, **options: Any
) -> Trace:
    style = {"color": colour, "size": 6} | options.pop("marker", {})
    return {
        "x": serialize_values(x),
        "y": serialize_values(y),
        "name": escape_text(name),
        "mode": "markers",
        "marker": style,
    } | options


def build_band_trace(
    x: ArrayLike, low: ArrayLike, high: ArrayLike, name: object, colour: str = BAND
) -> Trace:
    """The area between two lines."""
    x_values = serialize_values(x)
    return {
        "x": x_values + x_values[::-1],
        "y": serialize_values(low) + serialize_values(high)[::-1],
        "name": escape_text(name),
        "mode": "lines",
        "fill": "toself",
        "fillcolor": colour,
        "line": {"width": 0},
        "hoverinfo": "skip",
    }


def build_figure(traces: list[Trace], x_title: object = "", y_title: object = "", **layout: Any) -> Figure:
    for axis, title in (("xaxis", x_title), ("yaxis", y_title)):
        layout[axis] = ({"title": {"text": escape_text(title)}} if title else {}) | layout.get(axis, {})
    return {"data": traces, "layout": layout}


def build_error_curve_figure(curves: Mapping[str, Sequence[float]]) -> Figure | None:
    """Each named error, by epoch."""
    traces = [
        build_line_trace(range(1, len(errors) + 1), errors, name, mode="lines+markers")
        for name, errors in curves.items()
    ]
    integer_ticks = {"dtick": 1} if max(map(len, curves.values()), default=0) < 10 else {}
    return (
        build_figure(traces, _("Epoch"), _("Mean squared error"), showlegend=True, xaxis=integer_ticks)
        if traces
        else None
    )


SPARKLINE_VALUE_COUNT = 24
SPARKLINE_WIDTH, SPARKLINE_HEIGHT = 200, 40


def render_sparkline(values: ArrayLike, threshold: float | None = None) -> str:
    """The last values as a word-sized line of SVG, with the threshold if they came near or under it."""
    recent = np.asarray(values, dtype=float)[-SPARKLINE_VALUE_COUNT:]
    if len(recent) < 2:
        return ""
    low, high = recent.min(), recent.max()
    shows_threshold = threshold is not None and threshold > low - (high - low) / 4
    scaled = np.append(recent, threshold if threshold is not None and shows_threshold else low)
    *y_values, threshold_y = (
        ((scaled.max() - scaled) / (np.ptp(scaled) or 1) * SPARKLINE_HEIGHT).round().astype(int).tolist()
    )
    x_values = np.linspace(0, SPARKLINE_WIDTH, len(y_values)).round().astype(int).tolist()
    return format_html(
        '<svg class="sparkline" viewBox="0 0 {} {}" preserveAspectRatio="none" aria-hidden="true">'
        '{}<path d="M{}"/><path class="last" d="M{} {}h0"/></svg>',
        *(SPARKLINE_WIDTH, SPARKLINE_HEIGHT),
        format_html('<path class="limit" d="M0 {}H{}"/>', threshold_y, SPARKLINE_WIDTH)
        if shows_threshold
        else "",
        " ".join(f"{x} {y}" for x, y in zip(x_values, y_values, strict=True)),
        *(SPARKLINE_WIDTH, y_values[-1]),
    )
