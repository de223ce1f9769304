"""The figures of the assessment pages."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from assessment.plausibility import YEAR_DAYS, compute_seasonal_quantiles
from assessment.profiles import Profile, get_season_names
from assessment.trends import TrendSummary
from core.common import charts
from measurements.aggregation import DAY, Days
from measurements.charts import (
    DAY_AXIS,
    MAX_POINTS,
    build_censored_markers,
    build_series_line,
    build_series_traces,
    downsample_days,
)
from measurements.models import Parameter
from measurements.oxygen import compute_daily_saturation
from measurements.series import FlaggedValue, to_date, to_day_number
from measurements.views.station_context import StationPageContext
from standards.charts import add_class_bands
from standards.selectors import StandardSet
from stations.selectors import StationRow

COLOURS = (charts.ACCENT, *(f"var(--series-{number})" for number in range(2, 7)), charts.MUTED, charts.INK)
SEASON_COLOURS = tuple(f"var(--series-{number})" for number in (6, 4, 2, 3))
SYMBOLS = ("circle", "square", "diamond", "cross", "star", "pentagon", "hourglass", "bowtie")
MAX_TICK_LABELS = 30
PANEL_GAP = 0.05  # fraction of the figure's height


def build_trend_chart(trend_summary: TrendSummary, days: Days) -> charts.Figure:
    """Plot `days`, with Sen's slope and its confidence interval through the median day."""
    detected = days[(days["slack"] == 0) & ~days["above"]]
    plotted_days = detected[downsample_days(detected)]
    style = {"size": 4 if len(plotted_days) < 800 else 2.5, "opacity": 0.6}
    traces = [
        charts.build_marker_trace(
            plotted_days["day"].astype("datetime64[D]"),
            plotted_days["mean"],
            _("Observed"),
            charts.MUTED,
            marker=style,
        )
    ]
    traces += build_censored_markers(days, charts.WARM)
    if trend_summary.trend and trend_summary.trend.has_slope:
        test, middle = trend_summary.trend.test, np.median(days["day"])
        level = np.median(days["mean"] - test.slope * (days["day"] - middle) / YEAR_DAYS)
        ends = np.array([days["day"][0], middle, days["day"][-1]], int)
        x, years = ends.astype("datetime64[D]"), (ends - middle) / YEAR_DAYS
        if np.isfinite([test.low, test.high]).all():
            traces.append(
                charts.build_band_trace(
                    x, level + test.low * years, level + test.high * years, _("The slope's interval")
                )
            )
        line = {"width": 2.5, "dash": "solid" if trend_summary.direction else "dash"}
        traces.append(
            charts.build_line_trace(x, level + test.slope * years, _("Sen's slope"), charts.ACCENT, line=line)
        )
    return charts.build_figure(traces, "", trend_summary.parameter.label, xaxis=DAY_AXIS)


def _smooth_quantiles(edge: NDArray[np.float64]) -> NDArray[np.float64]:
    """Apply a triangular filter, because moving-window quantiles are step functions."""
    weights = np.array([1, 2, 3, 2, 1]) / 9
    return np.convolve(np.pad(edge, 2, "edge"), weights, "valid")


def build_plausibility_chart(
    station_context: StationPageContext,
    records: Mapping[str, Days],
    flagged: Sequence[FlaggedValue],
    neighbours: Sequence[tuple[StationRow, Days]],
    day: int,
    window: tuple[int, int],
    half_width_days: int,
) -> charts.Figure:
    """Plot the days in `window` with their seasonal range, the `neighbours` and oxygen saturation."""

    def select_window(days: Days) -> Days:
        return days[(days["day"] >= window[0]) & (days["day"] <= window[1])]

    days = records.get(station_context.parameter.code, np.empty(0, DAY))
    marks = [flag for flag in flagged if window[0] <= to_day_number(flag.day) <= window[1]]
    traces = build_series_traces(select_window(days), marks, station_context.station)
    if len(select_window(days)):
        traces[0]["line"]["width"], traces[0]["zorder"] = 2.5, 1
    day_grid = np.unique(np.linspace(window[0], window[1], 250).astype(int))
    low, _median, high = compute_seasonal_quantiles(days, day_grid, half_width_days)
    sampled = np.flatnonzero(np.isfinite(low))
    for number, run in enumerate(np.split(sampled, np.flatnonzero(np.diff(sampled) > 1) + 1)):
        if len(run):
            band = charts.build_band_trace(
                day_grid[run].astype("datetime64[D]"),
                _smooth_quantiles(low[run]),
                _smooth_quantiles(high[run]),
                _("Usual for the season"),
            )
            traces.append(band | {"legendgroup": "usual", "showlegend": not number, "zorder": -2})
    if station_context.parameter.code == "DO" and "DO" in records:
        saturation_days, concentrations = compute_daily_saturation(
            {**records, "DO": select_window(days)}, station_context.station.elevation or 0
        )
        saturation_days["mean"], saturation_days["slack"], saturation_days["above"] = concentrations, 0, False
        if len(saturation_days):
            traces.append(
                build_series_line(
                    saturation_days,
                    _("At saturation"),
                    charts.INK,
                    mode="lines",
                    line={"dash": "dot", "width": 1.2},
                )
            )
    for colour, symbol, (station, neighbour_days) in zip(COLOURS[2:], SYMBOLS[1:], neighbours, strict=False):
        if len(part := select_window(neighbour_days)):
            traces.append(
                build_series_line(
                    part, station, colour, line={"width": 1}, marker={"symbol": symbol}, opacity=0.75
                )
            )
            traces += build_censored_markers(part, colour, showlegend=False)
    iso_date = to_date(day).isoformat()
    mark = {
        "type": "line",
        "x0": iso_date,
        "x1": iso_date,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "layer": "below",
    }
    mark["line"] = {"color": "var(--series-2)", "width": 2, "dash": "dash"}
    return charts.build_figure(traces, "", station_context.parameter.label, xaxis=DAY_AXIS, shapes=[mark])


def build_profile_chart(profile: Profile, standards: StandardSet) -> charts.Figure:
    positions = np.arange(len(profile.stations))
    names = [charts.escape_text(station) for station in profile.stations]
    style = {"mode": "lines+markers", "text": names, "hovertemplate": "%{text}: %{y}"}
    traces = [
        charts.build_line_trace(
            positions,
            medians,
            season,
            colour,
            line={"width": 2.2},
            marker={"symbol": symbol, "size": 8},
            **style,
        )
        for season, medians, colour, symbol in zip(
            get_season_names(), profile.medians.T, SEASON_COLOURS, SYMBOLS, strict=False
        )
        if np.isfinite(medians).any()
    ]
    tick_step = math.ceil(len(names) / MAX_TICK_LABELS)
    ticks = {
        "tickvals": positions[::tick_step].tolist(),
        "ticktext": [charts.escape_text(p.code) for p in profile.stations[::tick_step]],
    }
    figure = charts.build_figure(
        traces, _("From upstream to downstream"), profile.parameter.label, xaxis=ticks, showlegend=True
    )
    table = standards.get_common_rules(profile.stations, profile.last_year)
    return add_class_bands(figure, table.class_rules.get(profile.parameter.code) if table else None)


def build_comparison_chart(lines: Sequence[tuple[StationRow, Parameter, Days]]) -> charts.Figure:
    """A panel for each parameter, over one time axis. A station keeps its colour and symbol in each."""
    stations = list(dict.fromkeys(station for station, _parameter, _days in lines))
    parameters = list(dict.fromkeys(parameter for _station, parameter, _days in lines))
    axes = {parameter: str(number) if number > 1 else "" for number, parameter in enumerate(parameters, 1)}
    traces: list[dict[str, Any]] = []
    max_points = max(2 * MAX_POINTS // len(lines), 400)
    for station, parameter, days in lines:
        style_index = stations.index(station) if len(stations) > 1 else parameters.index(parameter)
        name = f"{station}" if len(stations) > 1 or len(parameters) == 1 else f"{parameter}"
        shared = {"yaxis": f"y{axes[parameter]}", "legendgroup": str(style_index)}
        is_first = all(trace["legendgroup"] != str(style_index) for trace in traces)
        traces.append(
            build_series_line(
                days,
                name,
                COLOURS[style_index],
                max_points,
                marker={"symbol": SYMBOLS[style_index]},
                showlegend=is_first,
                **shared,
            )
        )
        traces += build_censored_markers(days, COLOURS[style_index], max_points, showlegend=False, **shared)
    layout: dict[str, Any] = {
        "xaxis": DAY_AXIS | {"anchor": f"y{list(axes.values())[-1]}"},
        "showlegend": True,
    }
    for number, parameter in enumerate(parameters):
        short_title = f"{parameter.code} ({parameter.unit})" if parameter.unit else parameter.code
        title = parameter.label if len(parameters) == 1 else short_title
        domain = [
            1 - (number + 1) / len(parameters) + (PANEL_GAP if number + 1 < len(parameters) else 0),
            1 - number / len(parameters),
        ]
        layout[f"yaxis{axes[parameter]}"] = {"title": {"text": charts.escape_text(title)}, "domain": domain}
    return charts.build_figure(traces, **layout)
