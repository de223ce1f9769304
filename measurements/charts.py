"""Plotly traces and figures of a daily series."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from core.common import charts
from core.common.formatting import format_significant
from measurements.aggregation import Days
from measurements.models import Parameter
from measurements.series import FlaggedValue

MAX_POINTS = 3000
_MAX_SPARSE_POINTS = 150  # a shorter series gets larger markers
_GAP_FACTOR, _MIN_GAP_DAYS = 3.5, 10  # a line breaks at a gap over both this many median steps and days
_OUTLIER_MARGIN = 0.3  # fraction of the value range beyond which a flagged value is clipped
DAY_AXIS = {"type": "date", "hoverformat": "%-d %b %Y"}


def select_extremes(
    lows: Sequence[NDArray[np.float64]], highs: Sequence[NDArray[np.float64]], max_points: int
) -> NDArray[np.intp]:
    """Return the indices to plot: in each bucket, the minimum of each of `lows` and maximum of `highs`."""
    count = len(lows[0])
    if count <= max_points:
        return np.arange(count)
    size = -(-count // (max_points // (len(lows) + len(highs))))
    buckets = np.arange(-(-count // size) * size).clip(max=count - 1).reshape(-1, size)
    indices = [buckets[:, 0] + values[buckets].argmin(axis=1) for values in lows]
    indices += [buckets[:, 0] + values[buckets].argmax(axis=1) for values in highs]
    return np.unique(np.concatenate([*indices, [0, count - 1]]))


def downsample_days(days: Days, max_points: int = MAX_POINTS) -> NDArray[np.intp]:
    """Return the indices to plot: in each bucket of days, the extremes of the mean and of single results."""
    return select_extremes([days["low"], days["mean"]], [days["mean"], days["high"]], max_points)


def build_series_line(
    days: Days, name: object, colour: str, max_points: int = MAX_POINTS, field: str = "mean", **overrides: Any
) -> charts.Trace:
    """A line that breaks where sampling paused."""
    indices, steps = downsample_days(days, max_points), np.diff(days["day"])
    segment = np.r_[
        0, np.cumsum(steps > max(_GAP_FACTOR * np.median(steps), _MIN_GAP_DAYS) if len(steps) else [])
    ]
    breaks = np.flatnonzero(np.diff(segment[indices])) + 1
    visible_days = days[indices]
    x = np.insert(visible_days["day"], breaks, visible_days["day"][breaks] - 1).astype("datetime64[D]")
    size = 5 if len(indices) < _MAX_SPARSE_POINTS else 2.5
    # A non-detect is no reading: the line goes to its limit, where `build_censored_markers` puts the marker.
    censored = np.insert((visible_days["slack"] > 0) | visible_days["above"], breaks, False)
    marker = {
        "size": np.where(censored, 0, size).tolist() if censored.any() else size,
        "opacity": 1,
        "line": {"width": 0},
    }
    style = {"mode": "lines+markers", "marker": marker | overrides.pop("marker", {})}
    style["line"] = {"width": 1.6 if len(indices) < _MAX_SPARSE_POINTS else 1} | overrides.pop("line", {})
    values = visible_days["mean"] + visible_days["slack"] if field == "mean" else visible_days[field]
    return charts.build_line_trace(x, np.insert(values, breaks, np.nan), name, colour, **style | overrides)


def build_censored_markers(
    days: Days, colour: str, max_points: int = MAX_POINTS, **overrides: Any
) -> list[charts.Trace]:
    points = {}
    for sign, mask in (("<", days["slack"] > 0), (">", days["above"])):
        censored_days = days[mask][downsample_days(days[mask], max_points)]
        points[sign] = (
            censored_days["day"].astype("datetime64[D]"),
            censored_days["mean"] + censored_days["slack"],
        )
    return build_censoring_traces(points, colour, **overrides)


def build_censoring_traces(
    points: Mapping[str, tuple[NDArray[np.datetime64], NDArray[np.float64]]], colour: str, **overrides: Any
) -> list[charts.Trace]:
    """Open triangles that point from each limit toward the true value. `points` has x and y by qualifier."""
    kinds = {
        "<": ("triangle-down-open", _("Non-detect, at its limit")),
        ">": ("triangle-up-open", _("Greater than shown")),
    }
    traces = []
    for sign, (x, y) in points.items():
        if len(x):
            symbol, name = kinds[sign]
            template = f"%{{x}}: {charts.escape_text(sign)} %{{y}}"
            style = {"marker": {"symbol": symbol, "size": 9}, "hovertemplate": template}
            traces.append(charts.build_marker_trace(x, y, name, colour, **style | overrides))
    return traces


def build_flagged_markers(flagged: Sequence[FlaggedValue], days: Days) -> list[charts.Trace]:
    if not flagged:
        return []
    x = np.array([value.day for value in flagged], "datetime64[D]")
    values, reasons = np.array([value.value for value in flagged]), [value.reason for value in flagged]
    return [build_flag_trace(x, values, reasons, np.r_[days["low"], days["high"] + days["slack"]])]


def build_flag_trace(
    x: NDArray[np.datetime64],
    values: NDArray[np.float64],
    reasons: Sequence[str],
    usable_values: NDArray[np.float64],
    margin: float = _OUTLIER_MARGIN,
    size: int = 9,
) -> charts.Trace:
    """Cross markers, clipped to `margin` around `usable_values` so that outliers do not stretch the axis."""
    texts = [
        charts.escape_text(f"{format_significant(value)} ({reason})")
        for value, reason in zip(values.tolist(), reasons, strict=True)
    ]
    if len(usable_values):
        low, high = float(usable_values.min()), float(usable_values.max())
        distance = margin * (max(high - low, abs(high)) or 1)
        values = values.clip(low - distance, high + distance)
    style = {"marker": {"symbol": "x", "size": size}, "text": texts, "hovertemplate": "%{x}: %{text}"}
    return charts.build_marker_trace(x, values, _("Flagged, not used"), charts.DANGER, **style)


def build_series_traces(days: Days, flagged: Sequence[FlaggedValue], name: object) -> list[charts.Trace]:
    traces = [build_series_line(days, name, charts.ACCENT)] if len(days) else []
    if np.count_nonzero(days["high"] > days["low"]):
        # The daily mean omits the diel minimum and the lowest replicate.
        mode = "lines" if np.median(days["count"]) > 3 else "markers"
        varying_days = days if mode == "lines" else days[days["high"] > days["low"]]
        traces.append(
            build_series_line(
                varying_days, _("Lowest of the day"), charts.MUTED, field="low", zorder=-1, mode=mode
            )
        )
    return traces + build_censored_markers(days, charts.WARM) + build_flagged_markers(flagged, days)


def build_series_chart(
    parameter: Parameter, days: Days, flagged: Sequence[FlaggedValue] = ()
) -> charts.Figure:
    traces = build_series_traces(days, flagged, _("Daily mean"))
    return charts.build_figure(traces, "", parameter.label, xaxis=DAY_AXIS)
