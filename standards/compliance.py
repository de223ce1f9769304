"""Whether each station met each criterion of its standard in a year."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

from django.db.models import TextChoices
from django.utils.translation import pgettext_lazy

from measurements.aggregation import Days
from measurements.models import Parameter
from standards.grades import Grade, PackedGrades, compute_grade, pack_grades
from standards.rules import Rule
from standards.selectors import AnyStation, Lineage, StandardRules, StandardSet
from standards.summaries import SummaryQuery, load_summaries


class Result(TextChoices):
    FAIL = "fail", pgettext_lazy("compliance", "Fail")
    INSUFFICIENT = "insufficient", pgettext_lazy("compliance", "Insufficient data")
    PASS = "pass", pgettext_lazy("compliance", "Pass")


# A criterion's outcome is an index into this: its result, or UNSAMPLED.
OUTCOME_RESULTS = (Result.FAIL, Result.INSUFFICIENT, Result.PASS, Result.INSUFFICIENT)
FAILED, UNSAMPLED = 0, 3


@dataclass(frozen=True, slots=True)
class CriterionResult:
    number: int  # the criterion's position in its standard, counted from 1
    rule: Rule
    parameter: Parameter
    grade: Grade | None  # None without a sample
    result: Result


class StationCompliance:
    """One station in one year. A report counts `outcomes`, and unpacks only the `criteria` that it shows."""

    def __init__(self, station: AnyStation, standard: StandardRules | None, packed: bytes) -> None:
        """`standard` is None where no assigned one suits the station's water."""
        criterion_count = len(standard.rules) if standard else 0
        self.station, self.standard = station, standard
        self.outcomes, self._packed_grades = packed[:criterion_count], packed[criterion_count:]
        self.is_sampled = bool(self._packed_grades)

    @cached_property
    def criteria(self) -> list[CriterionResult]:
        if (standard := self.standard) is None:
            return []
        grades = iter(PackedGrades(self._packed_grades, standard.rules))
        return [
            CriterionResult(
                number,
                rule,
                standard.parameters[rule.parameter],
                None if outcome == UNSAMPLED else next(grades),
                OUTCOME_RESULTS[outcome],
            )
            for number, (rule, outcome) in enumerate(zip(standard.rules, self.outcomes, strict=True), 1)
        ]

    @property
    def sampled(self) -> list[CriterionResult]:
        return [criterion for criterion in self.criteria if criterion.grade]

    @property
    def has_computed_value(self) -> bool:
        return any(criterion.grade and criterion.grade.computed for criterion in self.criteria)

    @property
    def failures(self) -> list[CriterionResult]:
        return [criterion for criterion in self.criteria if criterion.result == Result.FAIL]

    @property
    def unsampled_codes(self) -> list[str]:
        sampled_codes = {criterion.rule.parameter for criterion in self.sampled}
        codes = dict.fromkeys(criterion.rule.parameter for criterion in self.criteria)
        return [code for code in codes if code not in sampled_codes]

    @property
    def result(self) -> Result | None:
        """The worst result among the criteria, so a station passes only if it passes all."""
        if not self.outcomes:
            return None
        worst = min(self.outcomes)
        return (
            Result.INSUFFICIENT if worst != FAILED and UNSAMPLED in self.outcomes else OUTCOME_RESULTS[worst]
        )


def get_result(grade: Grade, standard: StandardRules) -> Result:
    """As with its class, a ladder's criterion cannot pass on samples from too little of the year."""
    if grade.best > grade.rule.target_rank:
        return Result.FAIL
    if grade.worst <= grade.rule.target_rank and (grade.covered or not standard.classes):
        return Result.PASS
    return Result.INSUFFICIENT


def assess_year(
    station: AnyStation, records: Mapping[str, Days], lineage: Lineage, year: int
) -> StationCompliance:
    packed = _pack_assessment(records, station.elevation, lineage, year)
    return StationCompliance(station, lineage.get_rules(year), packed)


def assess_stations(
    stations: Collection[AnyStation], standards: StandardSet, layer: str, year: int
) -> list[StationCompliance]:
    """Return one entry for each of `stations`, in their order."""
    lineages = standards.get_lineages(stations)
    summaries = load_summaries(build_compliance_query(stations, standards, layer, year))
    return [
        StationCompliance(station, lineages[station.pk].get_rules(year), summaries[station.pk])
        if station.pk in summaries
        else assess_year(station, {}, lineages[station.pk], year)
        for station in stations
    ]


def build_compliance_query(
    stations: Collection[AnyStation], standards: StandardSet, layer: str, year: int
) -> SummaryQuery:
    return standards.build_query(f"compliance {year}", stations, layer, partial(_pack_assessment, year=year))


def _pack_assessment(
    records: Mapping[str, Days], elevation: float | None, lineage: Lineage, year: int
) -> bytes:
    """Return a byte with each criterion's outcome, followed by the grades of the sampled ones."""
    if (standard := lineage.get_rules(year)) is None:
        return b""
    grades = [compute_grade(rule, records, elevation, year) for rule in standard.rules]
    outcomes = (
        OUTCOME_RESULTS.index(get_result(grade, standard)) if grade else UNSAMPLED for grade in grades
    )
    return bytes(outcomes) + pack_grades(filter(None, grades), standard.rules)
