"""Which stations and years an unsaved change to standards or assignments would alter."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from django.utils import timezone
from django.utils.translation import gettext as _

from core.common.formatting import MISSING, format_exact
from measurements.aggregation import Days
from measurements.models import Layer
from measurements.series import iterate_station_series
from standards.classify import classify_year, get_sampled_years
from standards.compliance import assess_year
from standards.grades import Records
from standards.selectors import Lineage, StandardSet
from standards.thresholds import get_station_threshold
from stations.selectors import StationRow, get_station_rows

MAX_LISTED_STATIONS = 100
MAX_COMPARED_YEARS = 1000  # of all stations together: about two seconds, in the request


class Change(NamedTuple):
    station: StationRow
    subject: str  # a span of years, the standard or the threshold
    before: str
    after: str


@dataclass(frozen=True)
class Preview:
    changes: list[Change]
    station_count: int
    uncompared_count: int  # stations whose results may change, but were not compared

    @property
    def unlisted_count(self) -> int:
        return max(self.station_count - MAX_LISTED_STATIONS, 0)


def build_preview(before: StandardSet, after: StandardSet) -> Preview:
    """Compare the surface layer of every station whose standard differs between `before` and `after`."""
    stations = get_station_rows()
    old, new = before.get_lineages(stations), after.get_lineages(stations)
    affected = {
        station.pk: station
        for station in stations
        if (old[station.pk].digest, old[station.pk].is_fallback)
        != (new[station.pk].digest, new[station.pk].is_fallback)
    }
    changes = {pk: list(_compare_settings(station, old[pk], new[pk])) for pk, station in affected.items()}
    # Beyond those listed, a station that already has a change need not be evaluated to be counted.
    pending = [pk for index, pk in enumerate(affected) if index < MAX_LISTED_STATIONS or not changes[pk]]
    year_count, uncompared_count = 0, 0
    codes = before.required_codes | after.required_codes
    for pk, records in iterate_station_series(codes, pending, Layer.SURFACE):
        if year_count >= MAX_COMPARED_YEARS:
            uncompared_count = sum(other >= pk for other in pending)  # the series come in the order of ids
            break
        changes[pk] += _compare_years(affected[pk], Records(records), old[pk], new[pk])
        year_count += len(get_sampled_years(records, codes))
    changed = [rows for rows in changes.values() if rows]
    listed = [change for rows in changed[:MAX_LISTED_STATIONS] for change in rows]
    return Preview(listed, len(changed), uncompared_count)


def _compare_settings(station: StationRow, old: Lineage, new: Lineage) -> Iterator[Change]:
    codes = [lineage.editions[0].code if lineage.editions else MISSING for lineage in (old, new)]
    if codes[0] != codes[1]:
        yield Change(station, _("Standard"), *codes)
    first, second = (get_station_threshold(lineage, timezone.localdate()) for lineage in (old, new))
    if first != second:
        yield Change(station, _("Threshold"), f"{format_exact(first)} mg/L", f"{format_exact(second)} mg/L")


def _compare_years(
    station: StationRow, records: Mapping[str, Days], old: Lineage, new: Lineage
) -> Iterator[Change]:
    def describe_outcomes(year: int) -> tuple[str, str]:
        return _describe_outcome(station, records, old, year), _describe_outcome(station, records, new, year)

    for (first, second), group in groupby(
        get_sampled_years(records, old.codes | new.codes), describe_outcomes
    ):
        years = list(group)
        if first != second:
            yield Change(station, "–".join(map(str, sorted({years[0], years[-1]}))), first, second)


def _describe_outcome(station: StationRow, records: Mapping[str, Days], lineage: Lineage, year: int) -> str:
    entry = assess_year(station, records, lineage, year)
    if not entry.is_sampled or not entry.result:
        return MISSING
    text = str(entry.result.label)
    if entry.failures:
        counts = Counter(criterion.rule.parameter for criterion in entry.failures)
        names = (code if count == 1 else f"{code} ({count})" for code, count in counts.items())
        text += f": {', '.join(names)}"
    if numeral := classify_year(records, station.elevation, lineage, year).numeral:
        text = f"{_('Class %(numeral)s') % {'numeral': numeral}} · {text}"
    return text
