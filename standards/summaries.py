"""Results that are computed from one station's series, stored for every process to read.

A stored summary counts only while its fingerprint matches the revisions of its series and its other
inputs, so writers invalidate nothing. A reader computes and stores the ones that do not match.
"""

import hashlib
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import batched

from django.db import OperationalError, connection, transaction

from core import __version__
from measurements.series import iterate_stored_series, select_complete_series
from standards.grades import Records
from standards.models import StationSummary
from stations.selectors import filter_by_stations

# Part of every fingerprint. Increment it with any change to what a summary holds or how it is packed.
FORMAT_VERSION = 1
STATIONS_PER_WRITE = 100
_DIGEST_BYTES = 7  # leaves room in 63 bits for a sum of revisions


@dataclass(frozen=True, eq=False)
class SummaryQuery:
    """One kind of summary, for the stations in `revisions`."""

    name: str  # with `layer`, the key under which each station has one stored row
    layer: str
    parameters: Collection[str]
    revisions: Mapping[int, int]  # `get_revisions` of `parameters`
    # By station id, all else that `compute` depends on. Its `repr` must be the same in every process.
    inputs: Mapping[int, Hashable]
    compute: Callable[[int, Records], bytes]

    @property
    def key(self) -> str:
        return f"{self.layer} {self.name}"


def load_summaries(query: SummaryQuery) -> dict[int, bytes]:
    """Return the summaries by station id."""
    return load_many_summaries([query])[0]


def load_many_summaries(queries: Sequence[SummaryQuery]) -> list[dict[int, bytes]]:
    """`load_summaries` for each of `queries`, which share a layer. Never waits for SQLite's write lock."""
    summaries, stale_ids = _load_current_summaries(queries)
    computed = [row for rows in _compute_summaries(stale_ids) for row in rows]
    by_key = {query.key: summaries[query] for query in queries}
    for row in computed:
        by_key[row.key][row.station] = bytes(row.packed)
    if computed:
        with suppress(OperationalError), _disable_busy_timeout():
            _save_summaries(computed)
    return [summaries[query] for query in queries]


def store_summaries(queries: Sequence[SummaryQuery]) -> None:
    """Compute and store the summaries that are missing or stale. `queries` share a layer."""
    for rows in _compute_summaries(_load_current_summaries(queries)[1]):
        _save_summaries(rows)


def _load_current_summaries(
    queries: Sequence[SummaryQuery],
) -> tuple[dict[SummaryQuery, dict[int, bytes]], dict[SummaryQuery, set[int]]]:
    """Return for each query its valid stored summaries, and the ids of the stations that lack one."""
    summaries: dict[SummaryQuery, dict[int, bytes]] = {query: {} for query in queries}
    if not (station_ids := {station for query in queries for station in query.revisions}):
        return summaries, {}
    digest = cache(_compute_digest)
    expected = {
        query: {pk: revision + digest(query.inputs[pk]) for pk, revision in query.revisions.items()}
        for query in queries
    }
    by_key = {query.key: query for query in queries}
    rows = filter_by_stations(StationSummary.objects.filter(key__in=by_key), station_ids)
    for key, station, fingerprint, packed in rows.values_list("key", "station", "fingerprint", "packed"):
        if expected[by_key[key]].get(station) == fingerprint:
            summaries[by_key[key]][station] = bytes(packed)
    return summaries, {query: ids for query in queries if (ids := expected[query].keys() - summaries[query])}


def _compute_summaries(stale_ids: Mapping[SummaryQuery, set[int]]) -> Iterator[list[StationSummary]]:
    """Yield the rows of STATIONS_PER_WRITE stations at a time, with no cursor left open."""
    if not stale_ids:
        return
    layer, digest = next(iter(stale_ids)).layer, cache(_compute_digest)
    parameters = {code for query in stale_ids for code in query.parameters}
    for station_ids in batched(sorted(set().union(*stale_ids.values())), STATIONS_PER_WRITE, strict=False):
        rows = []
        for station, stored in iterate_stored_series(parameters, station_ids, layer):
            records, sources = select_complete_series(stored), {}
            for query in (query for query, ids in stale_ids.items() if station in ids):
                # From the rows that were read: a delivery may have changed them since they were compared.
                codes = tuple(code for code in stored if code in query.parameters)
                revision = sum(stored[code].revision for code in codes)
                if codes not in sources:
                    sources[codes] = Records((code, records[code]) for code in codes if code in records)
                packed = query.compute(station, sources[codes])
                row = StationSummary(key=query.key, station=station, packed=packed)
                row.fingerprint = revision + digest(query.inputs[station])
                rows.append(row)
        yield rows


def _compute_digest(inputs: Hashable) -> int:
    text = repr((__version__, FORMAT_VERSION, inputs))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:_DIGEST_BYTES])


def _save_summaries(rows: list[StationSummary]) -> None:
    rows = sorted(rows, key=lambda row: (row.key, row.station))  # one order of locks in every writer
    with transaction.atomic():
        StationSummary.objects.bulk_create(
            rows,
            update_conflicts=True,
            unique_fields=["key", "station"],
            update_fields=["fingerprint", "packed"],
        )


@contextmanager
def _disable_busy_timeout() -> Iterator[None]:
    """Make a write on SQLite fail at once while another connection writes."""
    if connection.vendor != "sqlite":
        yield
        return
    database = connection.connection
    (timeout_ms,) = database.execute("PRAGMA busy_timeout").fetchone()
    database.execute("PRAGMA busy_timeout = 0")
    try:
        yield
    finally:
        database.execute(f"PRAGMA busy_timeout = {timeout_ms}")
