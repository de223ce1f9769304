"""One criterion evaluated at one station in one year."""

import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from measurements.aggregation import Days
from measurements.series import select_years
from standards.coverage import is_year_covered
from standards.rules import EXTREME_STATISTICS, NUMERALS, Rule
from standards.samples import get_source_codes, select_samples
from standards.statistics import (
    Estimate,
    compute_estimate,
    compute_rank_range,
    compute_windows,
    find_exceedances,
)

# The rule's index, whether there is an estimate, the estimate, and then the other fields of `Grade`.
PACKED_GRADE = struct.Struct("<H?3d2I2B2?")


@dataclass(frozen=True, slots=True)
class Grade:
    rule: Rule
    estimate: Estimate | None  # None where no window of a rolling statistic is complete
    sample_count: int  # days with a value
    exceedance_count: int  # days or windows that are certainly outside `rule.limit`
    best: int  # these two differ where censored results or too few samples leave the class open
    worst: int
    computed: bool  # saturation, from oxygen and temperature
    covered: bool  # see `coverage.is_year_covered`

    @property
    def rank(self) -> int:
        return get_certain_rank(self.best, self.worst)

    @property
    def numeral(self) -> str:
        return "–".join(NUMERALS[rank - 1] for rank in sorted({self.best, self.worst}))


class PackedGrades(Sequence[Grade]):
    """The result of `pack_grades`, unpacked on first use: a page of the network shows few of its grades."""

    __slots__ = ("_grades", "_packed", "_rules")

    def __init__(self, packed: bytes, rules: Sequence[Rule]) -> None:
        self._packed, self._rules = packed, rules
        self._grades: list[Grade] | None = None

    def __len__(self) -> int:
        return len(self._packed) // PACKED_GRADE.size

    def __getitem__(self, index: Any) -> Any:
        return self._unpack_grades()[index]

    def __iter__(self) -> Iterator[Grade]:
        return iter(self._unpack_grades())

    def _unpack_grades(self) -> list[Grade]:
        if self._grades is None:
            records = PACKED_GRADE.iter_unpack(self._packed)
            self._grades = [
                Grade(self._rules[index], Estimate(value, low, high) if has_estimate else None, *fields)
                for index, has_estimate, value, low, high, *fields in records
            ]
        return self._grades


class Records(dict[str, Days]):
    """A station's series by parameter code, for which `compute_grade` computes each grade only once."""

    @cached_property
    def grades(self) -> dict[tuple[int, float | None, int], Grade | None]:
        """By the `id` of the rule, the elevation and the year."""
        return {}


def pack_grades(grades: Iterable[Grade], rules: Sequence[Rule]) -> bytes:
    """The rule of each of `grades` is an element of `rules`."""
    indices = {id(rule): index for index, rule in enumerate(rules)}
    return b"".join(
        PACKED_GRADE.pack(
            *(indices[id(grade.rule)], grade.estimate is not None, *(grade.estimate or (0, 0, 0))),
            *(grade.sample_count, grade.exceedance_count, grade.best, grade.worst),
            *(grade.computed, grade.covered),
        )
        for grade in grades
    )


def get_certain_rank(best: int, worst: int) -> int:
    """Return the class that is certainly reached, or 0 where the samples cannot exclude the best."""
    return 0 if best == 1 < worst else best


def compute_grade(
    rule: Rule, records: Mapping[str, Days], elevation: float | None, year: int
) -> Grade | None:
    """`records` holds a station's series by parameter code. Return None without a sample in the season."""
    if not isinstance(records, Records):
        return _compute_grade(rule, records, elevation, year)
    if (key := (id(rule), elevation, year)) not in records.grades:
        records.grades[key] = _compute_grade(rule, records, elevation, year)
    return records.grades[key]


def _compute_grade(
    rule: Rule, records: Mapping[str, Days], elevation: float | None, year: int
) -> Grade | None:
    codes = [code for code in get_source_codes(rule) if code in records]
    if not codes and rule.parameter != "DOsat":
        return None
    samples, computed = select_samples(rule, records, elevation, year)
    if not (sample_count := len(select_years(samples, year, year))):
        return None
    windows = compute_windows(rule, samples)
    estimate, best, worst = None, 1, len(rule.bounds) + 1
    if len(windows):
        estimate = compute_estimate(rule, windows, rule.limit)
        if sample_count >= rule.min_samples:
            best, worst = compute_rank_range(rule, windows, estimate)
        elif rule.statistic in EXTREME_STATISTICS:
            best = compute_rank_range(rule, windows, estimate)[0]
    coverage = (is_year_covered(records[code], year) for code in (("DO", "T") if computed else codes))
    covered = sample_count >= rule.min_samples and bool(rule.season or (all if computed else any)(coverage))
    exceedance_count = int(find_exceedances(rule.limit, windows)[0].sum())
    return Grade(rule, estimate, sample_count, exceedance_count, best, worst, computed, covered)
