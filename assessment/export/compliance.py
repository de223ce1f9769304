"""The yearly compliance report as rows."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from django.utils.translation import get_language

from assessment.export.tables import get_value_cells
from core.common.export import Row
from standards.compliance import StationCompliance
from standards.messages import format_statistic
from standards.models import Side
from standards.rules import Rule, Statistic

# Each column with its type in JSON Schema. `limit` is a number, or text such as 6.5-8.5 for a range.
COMPLIANCE_COLUMNS = {
    "station": "string",
    "parameter": "string",
    "criterion": "string",
    "limit": "any",
    "value": "number",
    "sample_count": "integer",
    "exceedance_count": "integer",
    "result": "string",
    "year": "integer",
    "standard": "string",
    "statistic": "string",
    "side": "string",
    "unit": "string",
    "value_low": "number",
    "value_high": "number",
}


def build_compliance_rows(report: Iterable[StationCompliance], year: int) -> Iterator[Row]:
    """One for each station and criterion. A station that no standard suits has none."""
    language = get_language()
    for entry in report:
        for criterion in entry.criteria:
            rule, grade = criterion.rule, criterion.grade
            value, low, high = get_value_cells(grade)
            name, limit, side = _describe_rule(rule, language)
            is_share = rule.statistic == Statistic.EXCEEDANCE_SHARE
            yield (
                *(entry.station.code, rule.parameter, name, limit, value),
                *((grade.sample_count, grade.exceedance_count) if grade else (0, 0)),
                *(criterion.result.value, year, entry.standard and entry.standard.code),
                *(rule.statistic.value, side, "%" if is_share else criterion.parameter.unit, low, high),
            )


@lru_cache(1024)
def _describe_rule(rule: Rule, _language: str) -> tuple[str, float | str, str]:
    """Return the cells `criterion`, `limit` and `side`. `_language` is part of the cache key."""
    ends = rule.limit.finite_ends
    if len(ends) == 2:
        return format_statistic(rule), "{:g}-{:g}".format(*ends), Side.RANGE.value
    return format_statistic(rule), ends[0], (Side.LOWER if rule.is_lower_limit else Side.UPPER).value
