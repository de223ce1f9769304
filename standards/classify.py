"""Annual quality classes per parameter, group and station."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from measurements.aggregation import Days
from measurements.series import select_years, to_date
from standards.coverage import select_common_seasons
from standards.grades import Grade, compute_grade, get_certain_rank
from standards.rules import NUMERALS, Rule
from standards.samples import select_samples
from standards.selectors import Lineage, StandardRules
from standards.statistics import compute_rank_range, compute_windows

# A parameter that is absent for this many sampled years has left the station's programme.
REFERENCE_YEARS = 2


@dataclass(frozen=True, slots=True)
class Classification:
    """The class of several parameters, which is that of the worst."""

    year: int
    standard: StandardRules | None
    grades: Sequence[Grade]
    rank: int  # 0 where nothing decides
    deciding: Sequence[Grade]
    sufficient: bool = True  # False where the year has too few samples for a class; `rank` is then 0
    missing: tuple[str, ...] = ()  # codes of the earlier years' parameters that an insufficient year lacks

    @classmethod
    def from_grades(
        cls, year: int, standard: StandardRules | None, grades: Iterable[Grade]
    ) -> Classification:
        grades = tuple(grades)
        rank = max((grade.rank for grade in grades), default=0)
        deciding = tuple(grade for grade in grades if rank and grade.rank == rank)
        return cls(year, standard, grades, rank, deciding)

    @classmethod
    def from_insufficient(
        cls, year: int, standard: StandardRules | None, grades: Iterable[Grade], missing: Iterable[str] = ()
    ) -> Classification:
        return cls(year, standard, tuple(grades), 0, (), sufficient=False, missing=tuple(missing))

    @property
    def numeral(self) -> str:
        return NUMERALS[self.rank - 1] if self.rank else ""

    @property
    def codes(self) -> list[str]:
        return [grade.rule.parameter for grade in self.deciding]

    @property
    def is_saline(self) -> bool:
        """Whether conductivity alone puts it in the last class, as it does any estuary."""
        return self.codes == ["EC"] and self.rank > len(self.deciding[0].rule.bounds)

    @property
    def sample_count(self) -> int:
        """The largest sample count among the deciding parameters."""
        return max((grade.sample_count for grade in self.deciding), default=0)

    @property
    def groups(self) -> dict[str, Classification]:
        members: dict[str, list[Grade]] = {}
        for grade in self.grades:
            members.setdefault(grade.rule.group, []).append(grade)
        classify = Classification.from_grades if self.sufficient else Classification.from_insufficient
        return {name: classify(self.year, self.standard, grades) for name, grades in members.items()}


def get_sampled_years(records: Mapping[str, Days], codes: Collection[str]) -> range:
    """From the first to the last year with a value of a parameter in `codes`."""
    day_numbers = [days["day"] for code, days in records.items() if code in codes]
    if not day_numbers:
        return range(0)
    return range(
        to_date(min(days[0] for days in day_numbers)).year,
        to_date(max(days[-1] for days in day_numbers)).year + 1,
    )


def classify_year(
    records: Mapping[str, Days], elevation: float | None, lineage: Lineage, year: int
) -> Classification:
    """`records` holds a station's series by parameter code.

    A sparsely sampled parameter can make the class worse, but its absence cannot make it better. So the
    year has no class if no parameter covers it, or if it lacks a parameter that was recently in a worse
    class, or if it lacks most of the recent parameters and is not in the last class anyway.
    """
    standard = lineage.get_rules(year)
    rules = standard.class_rules.values() if standard else ()
    grades = [grade for rule in rules if (grade := compute_grade(rule, records, elevation, year))]
    classification = Classification.from_grades(year, standard, grades)
    if not grades:
        return classification
    covered_codes = {grade.rule.parameter for grade in grades if grade.covered}
    uncovered_rules = [rule for rule in rules if rule.parameter not in covered_codes]
    missing = _compute_reference_grades(uncovered_rules, records, elevation, lineage, year)
    is_last_class = any(classification.rank > len(grade.rule.bounds) for grade in classification.deciding)
    if (
        not covered_codes
        or any(grade.rank > classification.rank for grade in missing)
        or (len(missing) > len(covered_codes) and not is_last_class)
    ):
        return Classification.from_insufficient(
            year, standard, grades, (grade.rule.parameter for grade in missing)
        )
    return classification


def classify_years(
    records: Mapping[str, Days], elevation: float | None, lineage: Lineage, since: int = 0
) -> list[Classification]:
    """Return a classification for each year from `since` on that has a grade."""
    classifications = (
        classify_year(records, elevation, lineage, year)
        for year in get_sampled_years(records, lineage.codes)
        if year >= since
    )
    return [classification for classification in classifications if classification.grades]


def classify_latest_year(
    records: Mapping[str, Days], elevation: float | None, lineage: Lineage
) -> Classification | None:
    """Return the classification of the last year that has a class."""
    classifications = (
        classify_year(records, elevation, lineage, year)
        for year in reversed(get_sampled_years(records, lineage.codes))
    )
    return next((classification for classification in classifications if classification.rank), None)


def compare_years(records: Mapping[str, Days], elevation: float | None, lineage: Lineage, year: int) -> int:
    """Return 1 if the class in `year` is worse than the year before, -1 if it is better, and else 0.

    A change counts only if it also holds on the parameters and seasons that both years sampled.
    """
    years = year - 1, year
    before, after = (classify_year(records, elevation, lineage, compared_year) for compared_year in years)
    if not (before.rank and after.rank) or before.rank == after.rank or before.standard is not after.standard:
        return 0
    rank_before = rank_after = 0
    for rule in (grade.rule for grade in after.grades):
        first, second = select_common_seasons(
            *(
                compute_windows(rule, select_samples(rule, records, elevation, compared_year)[0])
                for compared_year in years
            )
        )
        if len(first):
            rank_before = max(rank_before, get_certain_rank(*compute_rank_range(rule, first)))
            rank_after = max(rank_after, get_certain_rank(*compute_rank_range(rule, second)))
    is_confirmed = rank_before and rank_after and (rank_after - rank_before) * (after.rank - before.rank) > 0
    return (1 if after.rank > before.rank else -1) if is_confirmed else 0


def _compute_reference_grades(
    rules: Iterable[Rule], records: Mapping[str, Days], elevation: float | None, lineage: Lineage, year: int
) -> list[Grade]:
    """Return each rule's last covered grade in the station's REFERENCE_YEARS before `year`."""
    rules = [rule for rule in rules if rule.parameter in records or rule.parameter == "DOsat"]
    earlier = (select_years(days, 1, year - 1) for code, days in records.items() if code in lineage.codes)
    if not rules or not (last_days := [days["day"][-1] for days in earlier if len(days)]):
        return []
    last_year, grades = to_date(max(last_days)).year, []
    for rule in rules:
        for reference_year in range(last_year, last_year - REFERENCE_YEARS, -1):
            if (grade := compute_grade(rule, records, elevation, reference_year)) and grade.covered:
                grades.append(grade)
                break
    return grades


def get_applied_standards(classifications: Iterable[Classification | None]) -> list[StandardRules]:
    """Return the distinct standards that `classifications` were made by."""
    by_code = {
        classification.standard.code: classification.standard
        for classification in classifications
        if classification and classification.standard and classification.grades
    }
    return [by_code[code] for code in sorted(by_code)]
