"""Reads a logger's usual request without the file parser, which costs more than storing it does.

A request is plain if the parser would take each value as it stands, with a stored station and parameter.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NotRequired, TypedDict

import numpy as np
from django.utils import timezone

from core.common.raw_sql import fetch_rows
from measurements.models import Parameter, ParameterAlias, Series
from measurements.parsing.columns.resolver import LabelContext, LabelResolver, Target
from measurements.parsing.reference.aliases import TYPICAL_RANGES
from measurements.parsing.types import ParameterSpec, TimeKind
from measurements.parsing.values.numbers import is_no_data, round_significant
from measurements.qc.selectors import CONDUCTIVITY_CODE
from measurements.store.columns import Columns, select_rows
from stations.models import Station
from stations.zones import parse_zone

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MAX_CLOCK_ERROR = timedelta(hours=1)


class DeliveredValue(TypedDict):
    station: str
    date: str  # ISO 8601
    parameter: str
    value: float | None
    unit: NotRequired[str | None]
    qualifier: NotRequired[str]
    depth: NotRequired[float | None]


@dataclass(frozen=True)
class PlainValues:
    columns: Columns  # as `store.plan_addition` takes them, without the null values
    zones: dict[int, tzinfo]  # by station id


def read_plain_values(rows: Sequence[DeliveredValue]) -> PlainValues | None:
    """Return None unless the request is plain. Hold the write lock until the result is stored."""
    codes = {row["station"] for row in rows}
    stations = _load_stations(codes)
    if stations.keys() != codes or any(row.get("qualifier") for row in rows):
        return None
    latest = timezone.now() + _MAX_CLOCK_ERROR
    times = [_parse_time(row["date"], stations[row["station"]][1], latest) for row in rows]
    depths = np.array([row.get("depth") for row in rows], float)
    if None in times or (depths < 0).any() or not (quantities := _convert_values(rows)):
        return None
    columns = dict(zip(("time", "clock"), np.array(times, np.int64).T, strict=True)) | quantities
    columns |= {"station": np.array([stations[row["station"]][0] for row in rows]), "depth": depths}
    columns = select_rows(columns, ~np.isnan(columns["value"]))
    return PlainValues(columns, dict(stations.values())) if len(columns["value"]) else None


def _load_stations(codes: set[str]) -> dict[str, tuple[int, tzinfo]]:
    """Return the id and zone of those that have values. A station's first values may set its zone."""
    rows = fetch_rows(
        f"""SELECT code, id, time_zone FROM {Station._meta.db_table} s
            WHERE code IN ({", ".join(["%s"] * len(codes))})
            AND (SELECT 1 FROM {Series._meta.db_table} WHERE station_id = s.id LIMIT 1) = 1""",
        list(codes),
    )
    return {code: (pk, parse_zone(zone)) for code, pk, zone in rows}


def _load_parameters() -> list[tuple[int | None, ParameterSpec]]:
    """Return `matching.list_known_parameters`, each with its id, or with None if it is an alias."""
    rows = fetch_rows(
        f"""SELECT id, code, name, unit, name_tr, lowest, highest FROM {Parameter._meta.db_table}
            UNION ALL SELECT NULL, code, code, unit, '', NULL, NULL FROM {ParameterAlias._meta.db_table}"""
    )
    return [(pk, ParameterSpec(*fields)) for pk, *fields in sorted(rows, key=lambda row: row[0] or 0)]


def _parse_time(text: str, zone: tzinfo, latest: datetime) -> tuple[int, TimeKind] | None:
    """`plan_addition` declines a local time near a change of UTC offset."""
    timestamp = datetime.fromisoformat(text)
    offset = timestamp.utcoffset()
    timestamp = timestamp.replace(tzinfo=timestamp.tzinfo or zone)
    if "T" not in text or timestamp.microsecond or (offset or timedelta()) % timedelta(minutes=15):
        return None
    if not _EPOCH <= timestamp <= latest:
        return None
    return int(timestamp.timestamp()), TimeKind.LOCAL if offset is None else TimeKind.ZONED


def _convert_values(rows: Sequence[DeliveredValue]) -> Columns | None:
    """Return the columns `parameter` and `value`, in which a null is NaN."""
    values = np.array([row["value"] for row in rows], float)
    indices_by_label: dict[tuple[str, str], list[int]] = {}
    for index, row in enumerate(rows):
        indices_by_label.setdefault((row["parameter"], row.get("unit") or ""), []).append(index)
    if is_no_data(values).any() or len(dict(indices_by_label.keys())) < len(indices_by_label):
        return None  # where a label has several units, a blank one may stand for another
    parameters = _load_parameters()
    resolver = LabelResolver((spec for _pk, spec in parameters), {})
    ids, parameter_ids = {spec.code: pk for pk, spec in parameters}, np.empty(len(rows), np.int64)
    for (label, unit), indices in indices_by_label.items():
        description = resolver.resolve_label(label, LabelContext(unit))
        target = resolver.find_target(description)
        if isinstance(target, str) or description.layer or description.depth is not None:
            return None
        if not ids.get(target.spec.code) or (
            target.is_unit_assumed and not _is_typical(values[indices], target)
        ):
            return None
        if (target.offset, target.factor) != (0, 1):
            values[indices] = round_significant((values[indices] + target.offset) * target.factor)
        parameter_ids[indices] = ids[target.spec.code]
    return {"parameter": parameter_ids, "value": values}


def _is_typical(values: np.ndarray, target: Target) -> bool:
    """Whether values with no unit raise no question. The parser compares conductivity with salinity too."""
    lowest, highest = TYPICAL_RANGES.get(target.spec.code, (math.inf, -math.inf))
    return target.spec.code != CONDUCTIVITY_CODE and not ((values < lowest) | (values > highest)).any()
