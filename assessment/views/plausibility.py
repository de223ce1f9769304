"""The plausibility page: one day of a series beside its season, saturation and neighbours."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import TypedDict

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from assessment import charts, plausibility
from assessment.forms import DateForm
from core.common.forms import parse_query_params
from measurements import oxygen, series
from measurements.aggregation import DAY, Days
from measurements.series import format_reported_value, to_date, to_day_number
from measurements.views.station_context import StationPageContext, get_station_context
from stations.models import Station
from stations.selectors import StationRow

CHART_HALF_WIDTH_DAYS = {"daily": 45, "monthly": 550, "quarterly": 1100}  # on each side of the day
NEIGHBOUR_COUNT = 3
SUPERSATURATION_PERCENT = 130
MAX_LISTED_FLAGS = 20
RANGE_CATEGORY_MESSAGES = {
    "usual": _("Within the usual range for the season."),
    "low": _("Low for the season, but as low a value has been seen in it before."),
    "high": _("High for the season, but as high a value has been seen in it before."),
    "lowest": _(
        "Lower than in this season of any other year. Check the field sheet, and see whether the "
        "neighbours fell too."
    ),
    "highest": _(
        "Higher than in this season of any other year. Check the field sheet, and see whether the "
        "neighbours rose too."
    ),
}


class Saturation(TypedDict):
    share: float  # the value divided by `capacity`
    capacity: float  # mg/L
    temperature: float  # °C
    salinity: float
    supersaturated: bool


@dataclass
class NeighbourRow:
    """The fields from `day` on describe the neighbour's value closest in time, if it has one."""

    station: StationRow
    distance_km: float | None
    days: Days
    day: date | None = None
    text: str = ""
    range_category: str = ""


def check(request: HttpRequest, code: str) -> HttpResponse:
    station_context = get_station_context(request, code)
    requested_date = parse_query_params(DateForm, request)["date"]
    station, parameter = station_context.station, station_context.parameter
    records = series.load_station_series(
        station.pk, {parameter.code, *oxygen.INPUT_PARAMETERS}, station_context.layer
    )
    days = records.get(parameter.code, np.empty(0, DAY))
    flagged = series.load_flagged_values(station, parameter, station_context.layer)
    sampled = np.union1d(days["day"], np.array([to_day_number(flag.day) for flag in flagged], int))
    if not len(sampled):
        return render(request, "assessment/check.html", station_context.context)

    day_index = (
        int(np.abs(sampled - to_day_number(requested_date)).argmin()) if requested_date else len(sampled) - 1
    )
    day = int(sampled[day_index])
    frequency = station_context.series.frequency if station_context.series else "monthly"
    half_width_days = plausibility.SEASON_HALF_WIDTH_DAYS[frequency]
    day_record = plausibility.find_nearest_day(days, day, 0)
    flags = [flag for flag in flagged if flag.day == to_date(day)]
    if day_record is None:
        lower = value = upper = flags[0].value
    else:
        value, censoring_half_width = float(day_record["mean"]), float(day_record["slack"])
        lower = value - censoring_half_width
        upper = math.inf if day_record["above"] else value + censoring_half_width
    seasonal_range = plausibility.compute_seasonal_range(days, day, half_width_days)
    range_category = seasonal_range.classify_interval(lower, upper) if seasonal_range else ""
    neighbours = _build_neighbour_rows(station_context, day, half_width_days)
    last = min(day + CHART_HALF_WIDTH_DAYS[frequency], int(sampled[-1]))
    window = max(last - 2 * CHART_HALF_WIDTH_DAYS[frequency], int(sampled[0])), last
    context = station_context.context | {
        "day": to_date(day),
        "unsampled_date": requested_date if requested_date != to_date(day) else None,
        "earlier": to_date(sampled[day_index - 1]) if day_index else None,
        "later": to_date(sampled[day_index + 1]) if day_index + 1 < len(sampled) else None,
        "day_summary": day_record is not None
        and {
            "text": format_reported_value(day_record),
            "count": int(day_record["count"]),
            "low": float(day_record["low"]),
            "high": float(day_record["high"]),
        },
        "flags": flags,
        "seasonal_range": seasonal_range,
        "range_category": range_category,
        "sentence": RANGE_CATEGORY_MESSAGES.get(range_category),
        "saturation": _compute_saturation(station, records, day, value) if parameter.code == "DO" else None,
        "neighbours": neighbours,
        "outliers": [
            (to_date(row["day"]), format_reported_value(row), low, high)
            for row, low, high in plausibility.find_outliers(days, half_width_days)
        ],
        "flagged": flagged[::-1][:MAX_LISTED_FLAGS],
        "figure": charts.build_plausibility_chart(
            station_context,
            records,
            flagged,
            [(row.station, row.days) for row in neighbours],
            day,
            window,
            half_width_days,
        )
        | {"link": f"?{station_context.query}&date="},
    }
    return render(request, "assessment/check.html", context)


def _compute_saturation(
    station: Station, records: Mapping[str, Days], day: int, value: float
) -> Saturation | None:
    measured = plausibility.find_nearest_day(records.get("T", np.empty(0, DAY)), day, 0)
    if measured is None:
        return None
    temperature = float(measured["mean"])
    salinity = float(oxygen.estimate_salinity(np.array([day]), records)[0])
    capacity = float(oxygen.compute_saturation(temperature, salinity, station.elevation or 0))
    share = value / capacity
    return {
        "share": share,
        "capacity": capacity,
        "temperature": temperature,
        "salinity": salinity,
        "supersaturated": 100 * share > SUPERSATURATION_PERCENT,
    }


def _build_neighbour_rows(
    station_context: StationPageContext, day: int, half_width_days: int
) -> list[NeighbourRow]:
    code = station_context.parameter.code
    date_range = [to_date(day) + timedelta(sign * half_width_days) for sign in (-1, 1)]
    stations = plausibility.find_neighbours(
        station_context.station, station_context.parameter, station_context.layer, *date_range
    )
    records = dict(
        series.iterate_station_series(
            [code], [station.pk for station, _km in stations], station_context.layer
        )
    )
    # Stations with a value near `day` sort before closer stations without one.
    stations.sort(
        key=lambda pair: (
            plausibility.find_nearest_day(records[pair[0].pk][code], day, half_width_days) is None
        )
    )
    rows = []
    for station, kilometres in stations[:NEIGHBOUR_COUNT]:
        days = records[station.pk][code]
        row = NeighbourRow(station, kilometres, days)
        if (nearest_day := plausibility.find_nearest_day(days, day, half_width_days)) is not None:
            seasonal_range = plausibility.compute_seasonal_range(
                days, int(nearest_day["day"]), half_width_days
            )
            mean = nearest_day["mean"]
            censoring_half_width = nearest_day["slack"]
            row.day, row.text = to_date(nearest_day["day"]), format_reported_value(nearest_day)
            if seasonal_range:
                row.range_category = seasonal_range.classify_interval(
                    mean - censoring_half_width, mean + censoring_half_width
                )
        rows.append(row)
    return rows
