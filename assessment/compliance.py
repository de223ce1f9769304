"""The yearly compliance report of a selection of stations."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.utils import timezone

from assessment.filters import StationSelection
from measurements.models import Parameter
from standards.compliance import (
    FAILED,
    OUTCOME_RESULTS,
    UNSAMPLED,
    Result,
    StationCompliance,
    assess_stations,
)
from standards.rules import Rule
from standards.selectors import StandardRules, StandardSet

type ResultCounts = dict[str, int]


class CriterionSummary(NamedTuple):
    rule: Rule
    parameter: Parameter
    counts: ResultCounts  # of stations


@dataclass(frozen=True)
class ComplianceReport:
    year: int
    entries: list[StationCompliance]
    uses_fallback: bool  # some station is judged by the standard that applies until a default is chosen

    @cached_property
    def assessed(self) -> list[StationCompliance]:
        """The stations with a sample, those with most failures first."""
        return sorted(
            (entry for entry in self.entries if entry.is_sampled),
            key=lambda entry: -entry.outcomes.count(FAILED),
        )

    @property
    def unsampled(self) -> list[StationCompliance]:
        return [entry for entry in self.entries if entry.standard and not entry.is_sampled]

    @property
    def unsuited(self) -> list[StationCompliance]:
        return [entry for entry in self.entries if not entry.standard]

    @property
    def counts(self) -> ResultCounts:
        return _count_results(Counter(entry.result for entry in self.assessed))

    @property
    def is_provisional(self) -> bool:
        return self.year >= timezone.localdate().year

    @cached_property
    def summaries(self) -> list[tuple[StandardRules, list[CriterionSummary]]]:
        """For each standard, its sampled criteria with the number of stations that had each result."""
        by_standard: dict[StandardRules, list[bytes]] = {}
        for entry in self.assessed:
            assert entry.standard
            by_standard.setdefault(entry.standard, []).append(entry.outcomes)
        return [
            (standard, list(_summarize_criteria(standard, rows))) for standard, rows in by_standard.items()
        ]


def _summarize_criteria(standard: StandardRules, outcomes: list[bytes]) -> Iterator[CriterionSummary]:
    """`outcomes` has those of each station."""
    for rule, column in zip(standard.rules, map(bytes, zip(*outcomes, strict=True)), strict=True):
        if column.count(UNSAMPLED) < len(column):
            counts: Counter[Result | None] = Counter()
            for outcome, result in enumerate(OUTCOME_RESULTS):
                counts[result] += column.count(outcome)
            yield CriterionSummary(rule, standard.parameters[rule.parameter], _count_results(counts))


def _count_results(counts: Counter[Result | None]) -> ResultCounts:
    return {result.value: counts[result] for result in Result}


def get_report_year(requested: int | None, years: range) -> int:
    """Return `requested`, or else the newest of `years` (descending) that has ended."""
    last_year = timezone.localdate().year - 1
    return requested or next((year for year in years if year <= last_year), years[0] if years else last_year)


def build_report(selection: StationSelection, standards: StandardSet, year: int) -> ComplianceReport:
    entries = assess_stations(selection.stations, standards, selection.layer, year)
    lineages = standards.get_lineages(selection.stations).values()
    return ComplianceReport(
        year, entries, any(lineage.is_fallback and lineage.editions for lineage in lineages)
    )
