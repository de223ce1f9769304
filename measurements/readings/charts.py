"""The chart of a record within a range of time, at the finest detail that is quick to draw."""

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from core.common import charts
from core.common.formatting import format_exact
from measurements.aggregation import Days, select_complete_days
from measurements.charts import build_censoring_traces, build_flag_trace, build_series_line, select_extremes
from measurements.readings.selectors import Readings, Record
from measurements.series import describe_flag
from measurements.time_ranges import TimeRange
from measurements.timestamps import DAY_SECONDS

MAX_LOADED_ROWS = 20_000  # a range with more is drawn from the daily series
MAX_POINTS = 3000
MAX_LARGE_MARKERS = 700
_GAP_FACTOR = 3.5  # a line breaks at a gap of this many median steps


def build_record_chart(record: Record, time_range: TimeRange, threshold: float | None) -> charts.Figure:
    """Times are on the station's clock."""
    if record.count_rows(time_range, MAX_LOADED_ROWS + 1) > MAX_LOADED_ROWS:
        days, (start, end) = record.load_days(), time_range.wall_times
        days = days[(days["day"] >= start // DAY_SECONDS) & (days["day"] <= end // DAY_SECONDS)]
        traces, flagged = _build_day_traces(days), record.load_flagged_readings(time_range)
        usable_values = np.r_[days["low"], days["high"]]
    else:
        readings = record.load_readings(time_range)
        usable, flagged = readings[readings.flags == ""], readings[readings.flags != ""]
        traces, usable_values = _build_reading_traces(usable), usable.values
    if len(flagged):
        traces.append(_build_flag_trace(flagged, usable_values))
    figure = charts.build_figure(
        traces,
        "",
        record.parameter.label,
        xaxis={"type": "date"},
        yaxis={"fixedrange": True},
        showlegend=True,
    )
    if threshold is not None:
        line = {"color": charts.DANGER, "width": 1, "dash": "dash"}
        shape = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": threshold, "y1": threshold}
        name = f"{_('Threshold')}: {format_exact(threshold)}"
        figure["layout"]["shapes"] = [shape | {"line": line, "name": name, "showlegend": True}]
    if not traces:
        position = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0.7, "showarrow": False}
        figure["layout"]["annotations"] = [position | {"text": _("No readings in this range")}]
    return figure


def _build_day_traces(days: Days) -> list[charts.Trace]:
    if not len(days):
        return []
    style: charts.Trace = {"max_points": MAX_POINTS, "xhoverformat": "%-d %b %Y"}
    traces = [
        build_series_line(days, name, colour, field=field, mode="lines", opacity=opacity, **style)
        for name, colour, field, opacity in (
            (_("Highest of the day"), charts.MUTED, "high", 0.45),
            (_("Lowest of the day"), charts.WARM, "low", 1),
        )
    ]
    if len(complete := select_complete_days(days)):
        traces.append(build_series_line(complete, _("Daily mean"), charts.ACCENT, **style))
    return traces


def _build_reading_traces(readings: Readings) -> list[charts.Trace]:
    if not len(readings):
        return []
    steps = np.diff(readings.times)
    is_gap = steps > _GAP_FACTOR * np.median(steps[steps > 0]) if steps.any() else steps > 0
    indices = select_extremes([readings.values], [readings.values], MAX_POINTS)
    breaks = np.flatnonzero(np.diff(np.r_[0, np.cumsum(is_gap)][indices])) + 1
    visible = readings[indices]
    x = _to_datetimes(np.insert(visible.wall_times, breaks, visible.wall_times[breaks]))
    name = _("Readings") if len(visible) == len(readings) else _("Highest and lowest readings")
    # A reading between two gaps has no line, so markers are drawn at every density.
    marker = {"size": 4 if len(visible) <= MAX_LARGE_MARKERS else 2}
    style: charts.Trace = {"mode": "lines+markers", "marker": marker, "line": {"width": 1.2}}
    line = charts.build_line_trace(x, np.insert(visible.values, breaks, np.nan), name, charts.ACCENT, **style)
    censored = {sign: visible[visible.qualifiers == sign] for sign in "<>"}
    points = {sign: (_to_datetimes(part.wall_times), part.values) for sign, part in censored.items()}
    return [line, *build_censoring_traces(points, charts.WARM)]


def _build_flag_trace(flagged: Readings, usable_values: NDArray[np.float64]) -> charts.Trace:
    """A dropout to zero is drawn at zero, and only a far outlier such as -9999 is clipped."""
    flagged = flagged[select_extremes([flagged.values], [flagged.values], MAX_POINTS // 2)]
    reasons = [describe_flag(flag) for flag in flagged.flags]
    return build_flag_trace(
        _to_datetimes(flagged.wall_times), flagged.values, reasons, usable_values, margin=1, size=6
    )


def _to_datetimes(wall_times: NDArray[np.int64]) -> NDArray[np.datetime64]:
    return wall_times.astype("datetime64[s]")
