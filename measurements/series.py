"""Loading daily series. Days that a sensor covered only in part are excluded."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from django.db.models import Sum, TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core.common.formatting import format_significant
from measurements.aggregation import (
    DAY,
    LAYER_METRES,
    Days,
    select_complete_days,
    truncate_days,
    unpack_days,
)
from measurements.models import IMPOSSIBLE, Layer, Measurement, Parameter, Series
from measurements.qc.messages import FLAG_LABELS
from measurements.timestamps import format_iso_time
from stations.models import Station
from stations.selectors import filter_by_stations


class Statistic(TextChoices):
    MEAN = "mean", gettext_lazy("Daily mean")
    MINIMUM = "minimum", gettext_lazy("Daily minimum")
    MAXIMUM = "maximum", gettext_lazy("Daily maximum")


LAST_HOUR = "last_hour"  # the mean from 23:00 to 24:00, which models read like a `Statistic`
# A file's own daily extremes are stored as parameters of their own, such as DO-min.
REPORTED_SUFFIXES = {Statistic.MINIMUM.value: "-min", Statistic.MAXIMUM.value: "-max"}
_STATISTIC_FIELDS = {Statistic.MINIMUM.value: "low", Statistic.MAXIMUM.value: "high", LAST_HOUR: "last_hour"}


class SeriesKey(NamedTuple):
    """The identity of a daily series. It serializes to a JSON list, which `SeriesKey(*items)` restores."""

    station: str  # code
    parameter: str  # code
    layer: str = Layer.SURFACE.value
    statistic: str = Statistic.MEAN.value


@dataclass(frozen=True)
class DailySeries:
    days: Days  # see `aggregation.DAY`; the field `mean` holds the statistic that was loaded
    revision: int


@dataclass(frozen=True)
class FlaggedValue:
    """A value that a flag excludes from the series."""

    day: date
    value: float
    reason: str


def to_day_number(day: date) -> int:
    return (day - date(1970, 1, 1)).days


def to_date(day: int) -> date:
    return date(1970, 1, 1) + timedelta(int(day))


def get_reported_value(day: np.void) -> tuple[str, float]:
    """The qualifier and value of a day's mean, with non-detects at their limit."""
    if not day["slack"]:
        return ">" if day["above"] else "", float(day["mean"])
    return "<", float(f"{day['mean'] + day['slack']:.7g}")  # `slack` has single precision


def format_reported_value(day: np.void) -> str:
    """Format a day's mean with its qualifier. A non-detect is formatted as its limit."""
    qualifier, value = get_reported_value(day)
    return f"{qualifier} {format_significant(value)}".lstrip()


def select_years(days: Days, first: int, last: int) -> Days:
    start, stop = days["day"].searchsorted(_get_year_starts(first, last + 1)).tolist()
    return days[start:stop]


@lru_cache(1024)
def _get_year_starts(*years: int) -> np.ndarray:
    return np.array([to_day_number(date(year, 1, 1)) for year in years], DAY["day"])


def load_network_series(
    parameters: Collection[str],
    stations: Collection[str] | None = None,
    layer: str = Layer.SURFACE,
    until: date | None = None,
    statistic: str = Statistic.MEAN,
) -> dict[str, dict[str, DailySeries]]:
    """`[parameter code][station code]`, in one query, with stations in the order of their codes."""
    stored = _load_stored_series(_get_source_codes(parameters, [statistic]), stations, layer, until)
    series_by_code = {code: _select_statistic(stored, code, statistic) for code in sorted(parameters)}
    return {code: by_station for code, by_station in series_by_code.items() if by_station}


def load_network_statistics(
    parameter: str,
    statistics: Collection[str],
    stations: Collection[str] | None = None,
    layer: str = Layer.SURFACE,
    until: date | None = None,
) -> dict[str, dict[str, DailySeries]]:
    """`[statistic][station code]`, in one query. `statistics` may include LAST_HOUR."""
    stored = _load_stored_series(_get_source_codes([parameter], statistics), stations, layer, until)
    return {statistic: _select_statistic(stored, parameter, statistic) for statistic in statistics}


def load_series(key: SeriesKey) -> Days:
    """Return the complete days of one series. The array is empty if the series does not exist."""
    by_statistic = load_network_statistics(key.parameter, [key.statistic], [key.station], key.layer)
    series = by_statistic[key.statistic].get(key.station)
    return series.days if series else np.empty(0, DAY)


def get_reported_keys(keys: Iterable[SeriesKey]) -> list[SeriesKey]:
    """For each key of a reported extreme, such as DO-min, the key of the statistic that it supplies."""
    return [
        key._replace(parameter=key.parameter.removesuffix(suffix), statistic=statistic)
        for key in keys
        for statistic, suffix in REPORTED_SUFFIXES.items()
        if key.parameter.endswith(suffix)
    ]


def _get_source_codes(parameters: Collection[str], statistics: Collection[str]) -> set[str]:
    suffixes = {"", *(REPORTED_SUFFIXES.get(statistic, "") for statistic in statistics)}
    return {code + suffix for code in parameters for suffix in suffixes}


def _load_stored_series(
    parameters: Collection[str], stations: Collection[str] | None, layer: str, until: date | None
) -> dict[str, dict[str, DailySeries]]:
    rows = Series.objects.filter(parameter__code__in=parameters, layer=layer)
    if stations is not None:
        rows = rows.filter(station__code__in=stations)
    if until is not None:
        rows = rows.filter(first_day__lte=until)
    series_by_code: dict[str, dict[str, DailySeries]] = {}
    packed_rows = rows.values_list("parameter__code", "station__code", "revision", "packed")
    for parameter, station, revision, packed in sorted(packed_rows, key=lambda row: row[:2]):
        days = truncate_days(unpack_days(packed), to_day_number(until)) if until else unpack_days(packed)
        if len(days := select_complete_days(days)):
            series_by_code.setdefault(parameter, {})[station] = DailySeries(days, revision)
    return series_by_code


def _select_statistic(
    stored: dict[str, dict[str, DailySeries]], parameter: str, statistic: str
) -> dict[str, DailySeries]:
    """By station. A sensor's complete day outranks a reported extreme, which flags on readings miss."""
    measured = stored.get(parameter, {})
    if statistic == Statistic.MEAN:
        return measured
    sources = [
        (station, series.days[series.days["sensor"]], series.revision)
        for station, series in measured.items()
        if series.days["sensor"].any()
    ]
    if statistic in REPORTED_SUFFIXES:
        reported = stored.get(parameter + REPORTED_SUFFIXES[statistic], {})
        sources += [(station, series.days, series.revision) for station, series in reported.items()]
    by_station = {}
    for station, group in groupby(sorted(sources, key=lambda source: source[0]), lambda source: source[0]):
        _stations, arrays, revisions = zip(*group, strict=True)
        days = np.concatenate(arrays)
        days = _extract_statistic(days[np.unique(days["day"], return_index=True)[1]], statistic)
        if len(days):
            by_station[station] = DailySeries(days, sum(revisions))
    return by_station


def _extract_statistic(days: Days, statistic: str) -> Days:
    """A copy of `days` with `statistic` as each day's only value. Non-detects count as the lowest results."""
    days = days[~np.isnan(days[_STATISTIC_FIELDS[statistic]])]
    values, is_constant = days[_STATISTIC_FIELDS[statistic]].copy(), days["low"] == days["high"]
    is_non_detect = (days["slack"] > 0) & (is_constant | (statistic == Statistic.MINIMUM))
    days["slack"] = np.abs(values) * is_non_detect
    days["above"] &= is_constant | (statistic == Statistic.MAXIMUM)
    days["mean"] = days["low"] = days["high"] = values
    return days


def iterate_stored_series(
    parameters: Collection[str], stations: Collection[int], layer: str
) -> Iterator[tuple[int, dict[str, DailySeries]]]:
    """Each station's id and its series by parameter code, incomplete days included."""
    codes = dict(Parameter.objects.filter(code__in=parameters).values_list("pk", "code"))
    # Given a join or an exact layer, SQLite takes an index in another order, and sorts the arrays themselves.
    rows = Series.objects.filter(station__in=list(stations), parameter__in=list(codes), layer__contains=layer)
    records = rows.order_by("station", "parameter").values_list("station", "parameter", "revision", "packed")
    for station, group in groupby(records.iterator(100), key=lambda record: record[0]):
        stored = {
            codes[pk]: DailySeries(unpack_days(packed), revision) for _id, pk, revision, packed in group
        }
        yield station, stored


def select_complete_series(stored: Mapping[str, DailySeries]) -> dict[str, Days]:
    """The complete days of each series that has any."""
    return {code: days for code, series in stored.items() if len(days := select_complete_days(series.days))}


def iterate_station_series(
    parameters: Collection[str], stations: Collection[int], layer: str = Layer.SURFACE
) -> Iterator[tuple[int, dict[str, Days]]]:
    """Each station's id and its series by parameter code, with one station in memory at a time."""
    for station, stored in iterate_stored_series(parameters, stations, layer):
        if series_by_code := select_complete_series(stored):
            yield station, series_by_code


def load_station_series(station: int, parameters: Collection[str], layer: str) -> dict[str, Days]:
    return dict(iterate_station_series(parameters, [station], layer)).get(station, {})


def describe_flag(flag: str) -> str:
    """A check's flag is a code, and is translated. Any other is a reason in its author's words."""
    return _("impossible") if flag == IMPOSSIBLE else str(FLAG_LABELS.get(flag, flag))


def load_flagged_values(
    station: Station, parameter: Parameter, layer: str, limit: int = 1000
) -> list[FlaggedValue]:
    """The newest flagged values, oldest first. One with a depth may belong to either layer."""
    rows = Measurement.objects.current().filter(station=station, parameter=parameter).exclude(flag="")
    if layer == Layer.BOTTOM:
        rows = rows.filter(depth__gt=LAYER_METRES)
    return [
        FlaggedValue(
            date.fromisoformat(format_iso_time(time, clock, station.zone)[:10]),
            value,
            describe_flag(flag),
        )
        for time, clock, value, flag in rows.order_by("-time").values_list("time", "clock", "value", "flag")[
            :limit
        ]
    ][::-1]


def get_revisions(parameters: Collection[str], stations: Collection[int], layer: str) -> dict[int, int]:
    """By station id, the sum of the revisions of these series, for those of `stations` that have any."""
    rows = filter_by_stations(Series.objects.filter(parameter__code__in=parameters, layer=layer), stations)
    selected = set(stations)
    return {
        pk: int(total)
        for pk, total in rows.values_list("station").annotate(Sum("revision"))
        if pk in selected
    }
