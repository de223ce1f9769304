"""The oxygen threshold that a station's standard implies."""

import hashlib
from collections.abc import Collection
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
from django.db.models import Exists, QuerySet
from django.utils import timezone

from core.common.compiled_queries import CompiledQuery
from measurements.models import Series
from measurements.series import to_day_number
from measurements.thresholds import DEFAULT_THRESHOLDS
from standards.models import Assignment, Criterion, Standard
from standards.rules import Statistic
from standards.salinity import SALINITY_CODES
from standards.samples import is_in_season
from standards.selectors import AnyStation, Lineage, StandardRules, StandardSet
from stations.models import Station
from stations.selectors import get_station_rows

MAX_CACHED_THRESHOLDS = 4096


def get_oxygen_threshold(standard: StandardRules, day: date) -> float | None:
    """Return the standard's own threshold, else its strictest minimum, else its lowest oxygen limit.

    Criteria that are out of season on `day` count only if no other exists.
    """
    if standard.standard.oxygen_threshold is not None:
        return standard.standard.oxygen_threshold
    rules = [rule for rule in standard.rules if rule.parameter == "DO" and np.isfinite(rule.limit.low)]
    days = np.array([to_day_number(day)])
    rules = [rule for rule in rules if not rule.season or is_in_season(days, rule.season)[0]] or rules
    if minima := [rule.limit.low for rule in rules if rule.statistic == Statistic.MINIMUM]:
        return max(minima)
    return min((rule.limit.low for rule in rules), default=None)


def get_station_threshold(lineage: Lineage, day: date) -> float:
    """The fallback standard, which nobody chose, leaves the product's default threshold in force."""
    standard = None if lineage.is_fallback else lineage.get_rules(day.year)
    threshold = get_oxygen_threshold(standard, day) if standard else None
    return DEFAULT_THRESHOLDS["DO"] if threshold is None else threshold


def _get_stations(station_ids: Collection[int] | None) -> QuerySet[Station]:
    return Station.objects.all() if station_ids is None else Station.objects.filter(pk__in=station_ids)


def _select_assignment_columns(stations: QuerySet[Station], *fields: str) -> QuerySet[Station, Any]:
    return stations.values_list("pk", "standard", Exists(Assignment.objects.all()), *fields)


# Together with the day, the rows of these queries are all that one station's threshold depends on.
_STATION_QUERY = CompiledQuery(
    lambda station_id: _select_assignment_columns(
        Station.objects.filter(pk=station_id), "code", "water_body", "water_body_type", "basin__name"
    )
)
_SALINITY_QUERY = CompiledQuery(
    lambda station_id: Series.objects.filter(
        station=station_id, parameter__code__in=SALINITY_CODES
    ).values_list("layer", "revision")
)
_STANDARD_QUERIES = (
    CompiledQuery(lambda: Assignment.objects.values_list("standard", "scope", "name", "basin__name")),
    CompiledQuery(lambda: Standard.objects.values_list()),
    CompiledQuery(lambda: Criterion.objects.filter(parameter__code="DO").values_list()),
)


def load_oxygen_thresholds(station_ids: Collection[int] | None) -> dict[int, float]:
    """Return by station id, for all stations if `station_ids` is None."""
    station_id = next(iter(station_ids)) if station_ids and len(station_ids) == 1 else None
    if station_id is None:
        rows = tuple(_select_assignment_columns(_get_stations(station_ids)))
    else:
        rows = _STATION_QUERY.fetch_rows(station_id=station_id)
    if not any(code or has_assignments for _pk, code, has_assignments, *_fields in rows):
        return {row[0]: DEFAULT_THRESHOLDS["DO"] for row in rows}
    if station_id is None:
        return _compute_thresholds(station_ids)
    standard_rows = (query.fetch_rows() for query in _STANDARD_QUERIES)
    inputs = (timezone.localdate(), rows, _SALINITY_QUERY.fetch_rows(station_id=station_id), *standard_rows)
    return {station_id: _get_cached_threshold(station_id, hashlib.sha256(repr(inputs).encode()).digest())}


@lru_cache(MAX_CACHED_THRESHOLDS)
def _get_cached_threshold(station_id: int, input_digest: bytes) -> float:
    """Loading the standards costs several times a cached read of a forecast, which needs its threshold."""
    return _compute_thresholds([station_id])[station_id]


def _compute_thresholds(station_ids: Collection[int] | None) -> dict[int, float]:
    return get_oxygen_thresholds(get_station_rows(_get_stations(station_ids)), StandardSet())


def get_oxygen_thresholds(stations: Collection[AnyStation], standards: StandardSet) -> dict[int, float]:
    """Return today's threshold by station id."""
    lineages, today = standards.get_lineages(stations), timezone.localdate()
    thresholds = {lineage: get_station_threshold(lineage, today) for lineage in set(lineages.values())}
    return {pk: thresholds[lineage] for pk, lineage in lineages.items()}
