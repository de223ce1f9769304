"""The classes of many stations, through their stored summaries."""

import struct
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from standards.classify import Classification, classify_latest_year, classify_year, compare_years
from standards.grades import PACKED_GRADE, PackedGrades, Records, pack_grades
from standards.selectors import AnyStation, Lineage, StandardSet
from standards.summaries import SummaryQuery, load_many_summaries
from stations.selectors import StationRow

# `year`, `rank`, `sufficient`, and the lengths of `deciding` and `grades`. These follow, and then `missing`.
_HEADER = struct.Struct("<HB?2H")
_SEPARATOR = "\0"


def classify_stations(
    stations: Collection[AnyStation], standards: StandardSet, layer: str, year: int | None = None
) -> dict[int, Classification]:
    """Return by station id the class in `year`, or else the latest class. A station needs a grade."""
    return classify_stations_by_year(stations, standards, layer, [year])[0]


def classify_stations_by_year(
    stations: Collection[AnyStation], standards: StandardSet, layer: str, years: Sequence[int | None]
) -> list[dict[int, Classification]]:
    """Return `classify_stations` for each of `years`."""
    lineages = standards.get_lineages(stations)
    queries = [build_class_query(stations, standards, layer, year) for year in years]
    return [
        {pk: _unpack_classification(packed, lineages[pk]) for pk, packed in summaries.items() if packed}
        for summaries in load_many_summaries(queries)
    ]


def rank_stations(
    stations: Collection[StationRow], standards: StandardSet, layer: str, year: int
) -> list[tuple[StationRow, Classification]]:
    """Return the stations that have a grade in `year`, the worst class first."""
    classifications = classify_stations(stations, standards, layer, year)
    pairs = ((station, classifications[station.pk]) for station in stations if station.pk in classifications)
    return sorted(pairs, key=lambda pair: (-pair[1].rank, -len(pair[1].deciding)))


def get_class_changes(
    stations: Collection[AnyStation], years: Mapping[int, int], standards: StandardSet, layer: str
) -> dict[int, int]:
    """Return `compare_years` for each station id in `years`, which gives that station's year."""
    return {
        pk: int(packed)
        for summaries in load_many_summaries(build_change_queries(stations, years, standards, layer))
        for pk, packed in summaries.items()
    }


def get_prevailing_year(latest: Mapping[int, Classification]) -> int | None:
    """Return the newest year of the `latest` classes, or the year before while more stations have that."""
    if not (counts := Counter(classification.year for classification in latest.values())):
        return None
    newest = max(counts)
    return newest if counts[newest] >= counts[newest - 1] else newest - 1


def get_recent_years(classifications: Mapping[int, Classification]) -> dict[int, int]:
    """Return by station id the year of its class, where that is the newest one or the one before."""
    oldest = max((classification.year for classification in classifications.values()), default=0) - 1
    return {pk: entry.year for pk, entry in classifications.items() if entry.year >= oldest}


def build_class_query(
    stations: Collection[AnyStation], standards: StandardSet, layer: str, year: int | None
) -> SummaryQuery:
    def pack_class(records: Records, elevation: float | None, lineage: Lineage) -> bytes:
        if year is None:
            return _pack_classification(classify_latest_year(records, elevation, lineage))
        return _pack_classification(classify_year(records, elevation, lineage, year))

    lineages = standards.get_lineages(stations)
    classed_stations = [station for station in stations if lineages[station.pk].has_classes]
    return standards.build_query(f"class {year or 'latest'}", classed_stations, layer, pack_class)


def build_change_queries(
    stations: Collection[AnyStation], years: Mapping[int, int], standards: StandardSet, layer: str
) -> list[SummaryQuery]:
    def build_query(year: int) -> SummaryQuery:
        return standards.build_query(
            f"class change {year}",
            [station for station in stations if years.get(station.pk) == year],
            layer,
            lambda records, elevation, lineage: b"%d" % compare_years(records, elevation, lineage, year),
        )

    return [build_query(year) for year in set(years.values())]


def _pack_classification(classification: Classification | None) -> bytes:
    """Return no bytes for a year without a grade."""
    if not (classification and classification.standard and classification.grades):
        return b""
    deciding, grades = classification.deciding, classification.grades
    header = classification.year, classification.rank, classification.sufficient, len(deciding), len(grades)
    return (
        _HEADER.pack(*header)
        + pack_grades([*deciding, *grades], classification.standard.rules)
        + _SEPARATOR.join(classification.missing).encode()
    )


def _unpack_classification(packed: bytes, lineage: Lineage) -> Classification:
    year, rank, is_sufficient, deciding_count, grade_count = _HEADER.unpack_from(packed)
    standard = lineage.get_rules(year)
    assert standard  # there are grades
    grades_start = _HEADER.size + deciding_count * PACKED_GRADE.size
    grades_stop = grades_start + grade_count * PACKED_GRADE.size
    deciding = PackedGrades(packed[_HEADER.size : grades_start], standard.rules)
    grades = PackedGrades(packed[grades_start:grades_stop], standard.rules)
    missing = tuple(packed[grades_stop:].decode().split(_SEPARATOR)) if len(packed) > grades_stop else ()
    return Classification(year, standard, grades, rank, deciding, is_sufficient, missing)
