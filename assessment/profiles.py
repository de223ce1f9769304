"""Longitudinal profiles: a parameter's seasonal medians from upstream to downstream."""

from dataclasses import dataclass

import numpy as np
from django.utils.dates import MONTHS_3
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from assessment.spans import get_span_start, select_days_since
from core.common.formatting import format_significant
from core.common.templatetags.common import water_type
from core.common.text import fold_text
from forecasting.engine.periods import Frequency
from measurements import series
from measurements.aggregation import average_by_period
from measurements.models import Parameter
from stations.selectors import StationRow


def group_by_course(stations: list[StationRow]) -> dict[str, list[StationRow]]:
    """Return by name the stations of each water body, in their order.

    Stations that name no water body form one course for each basin and type, unless an order repeats,
    which shows that they lie on several.
    """
    groups: dict[tuple[str, str, str], list[StationRow]] = {}
    for station in sorted(
        (station for station in stations if station.order is not None), key=lambda p: p.order or 0
    ):
        kind = "" if station.water_body else station.water_body_type
        groups.setdefault((station.basin or "", station.water_body, kind), []).append(station)
    courses = {}
    for (basin, water_body, kind), members in groups.items():
        if len(members) > 1 and (water_body or len({station.order for station in members}) == len(members)):
            parts = [basin, water_body or _("Ordered stations"), kind and water_type(kind)]
            courses[" · ".join(dict.fromkeys(filter(None, parts)))] = members
    return {name: courses[name] for name in sorted(courses, key=fold_text)}


def get_season_names() -> list[str]:
    return [f"{MONTHS_3[month].title()}–{MONTHS_3[month + 2].title()}" for month in (1, 4, 7, 10)]


@dataclass(frozen=True)
class Profile:
    parameter: Parameter
    stations: list[StationRow]
    medians: NDArray[np.float64]  # stations by quarters of the year, NaN where none was sampled
    counts: list[int]  # of each station's sampled quarters
    first_year: int
    last_year: int

    @property
    def rows(self) -> list[tuple[StationRow, list[float], int]]:
        return list(zip(self.stations, self.medians.tolist(), self.counts, strict=True))

    def describe_extremum(self, harmful_direction: int) -> str:
        """Describe the minimum if `harmful_direction` is negative, and else the maximum."""
        extremum = np.nanargmax if harmful_direction >= 0 else np.nanargmin
        station_index, season = np.unravel_index(extremum(self.medians), self.medians.shape)
        text = (
            _("%(parameter)s is highest at %(station)s in %(season)s: %(value)s.")
            if harmful_direction >= 0
            else _("%(parameter)s is lowest at %(station)s in %(season)s: %(value)s.")
        )
        value = f"{format_significant(self.medians[station_index, season])} {self.parameter.unit}".strip()
        return text % {
            "parameter": self.parameter,
            "station": self.stations[station_index],
            "season": get_season_names()[season],
            "value": value,
        }


def build_profile(
    stations: list[StationRow], parameter: Parameter, layer: str, span: int | None
) -> Profile | None:
    """Medians over the same years for all stations: the network's last `span`, or all."""
    station_records = series.iterate_station_series(
        [parameter.code], [station.pk for station in stations], layer
    )
    start = get_span_start(span)
    quarters = {
        station_id: average_by_period(Frequency.QUARTERLY.get_period(days["day"]), days["mean"])
        for station_id, records in station_records
        if len(days := select_days_since(records[parameter.code], start))
    }
    if not quarters:
        return None
    first, last = (
        extremum(int(extremum(periods)) for periods, _means in quarters.values()) // 4
        for extremum in (min, max)
    )
    medians, counts = np.full((len(stations), 4), np.nan), [0] * len(stations)
    for row, station in enumerate(stations):
        periods, means = quarters.get(station.pk, (np.empty(0, int), np.empty(0)))
        for season in range(4):
            if len(values := means[periods % 4 == season]):
                medians[row, season] = np.median(values)
                counts[row] += len(values)
    return Profile(parameter, stations, medians, counts, 1970 + first, 1970 + last)
