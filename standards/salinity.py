"""Which stations are in salt water."""

import re
from collections.abc import Collection
from functools import lru_cache

import numpy as np

from core.common.text import fold_text
from measurements.aggregation import Days
from measurements.models import Layer
from measurements.oxygen import estimate_salinity
from measurements.series import get_revisions
from standards.summaries import SummaryQuery, load_summaries
from stations.models import Station
from stations.selectors import StationRow

MIN_SALINITY = 5  # ppt: well above a polluted river, whose conductivity a fresh-water standard must judge
SALINITY_CODES = ("Sal", "EC")
_SALT = b"salt"
_SALT_TYPE = re.compile(
    r"\b(estuar|ocean|coast|marine|sea\b|seawater|salt|saline|brackish|transitional"
    r"|halic|deniz|kiyi|gecis|tuzlu)"
)


@lru_cache(256)
def is_salt_type(water_body_type: str) -> bool:
    return bool(_SALT_TYPE.search(fold_text(water_body_type)))


def find_salt_stations(stations: Collection[Station | StationRow]) -> set[int]:
    """Return the ids of those with a salt type of water body, or with no type and a high median salinity."""
    untyped = {station.pk: None for station in stations if not station.water_body_type}
    revisions = get_revisions(SALINITY_CODES, untyped, Layer.SURFACE)
    measured = load_summaries(
        SummaryQuery("salt", Layer.SURFACE, SALINITY_CODES, revisions, untyped, _pack_is_salt)
    )
    return {
        station.pk
        for station in stations
        if measured.get(station.pk) == _SALT or is_salt_type(station.water_body_type)
    }


def _pack_is_salt(_station: int, records: dict[str, Days]) -> bytes:
    if not records:
        return b""
    days = np.unique(np.concatenate([series["day"] for series in records.values()]))
    return _SALT if np.median(estimate_salinity(days, records)) >= MIN_SALINITY else b""
