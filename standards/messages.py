"""Criteria and their values as translated text."""

import math
from datetime import date

from django.utils.formats import date_format, number_format
from django.utils.translation import gettext as _

from core.common.formatting import MISSING, format_exact, format_significant
from standards.grades import Grade
from standards.rules import Bound, Rule, Statistic
from standards.statistics import Estimate

MIN_DIGITS, MAX_DIGITS = 3, 6
LEAP_YEAR = 2000


def format_bound(bound: Bound) -> str:
    ends = [number_format(f"{end:.10f}".rstrip("0").rstrip(".")) for end in bound.finite_ends]
    sign = "≤ " if math.isinf(bound.low) else "≥ " if math.isinf(bound.high) else ""
    return sign + "–".join(ends)


def format_statistic(rule: Rule) -> str:
    """The statistic of `rule`, with its season."""
    text = {
        Statistic.MEAN: _("Mean"),
        Statistic.MINIMUM: _("Minimum"),
        Statistic.MAXIMUM: _("Maximum"),
        Statistic.PERCENTILE: _("Percentile %(number)s"),
        Statistic.GEOMETRIC_MEAN: _("Geometric mean"),
        Statistic.EXCEEDANCE_SHARE: _("Share outside the limit, at most %(number)s%%"),
        Statistic.ROLLING_MEAN: _("%(number)s-day mean"),
        Statistic.ROLLING_MINIMUM: _("%(number)s-day mean of daily minima"),
        Statistic.ROLLING_MAXIMUM: _("%(number)s-day mean of daily maxima"),
    }[rule.statistic] % {"number": format_exact(rule.argument)}
    if rule.season is None:
        return text
    first, last = (date_format(date(LEAP_YEAR, *divmod(day, 100)), "j M") for day in rule.season)
    return f"{text}, {first} – {last}"


def format_estimate(estimate: Estimate, limits: list[float], min_digits: int = MIN_DIGITS) -> str:
    """One number, or the interval that censored results leave. It never rounds onto one of `limits`."""

    def format_number(number: float) -> str:
        digits = min_digits
        while digits < MAX_DIGITS and number not in limits and float(f"{number:.{digits}g}") in limits:
            digits += 1
        return format_significant(number, digits) if number else "0"

    low, high = (float(f"{end:.{MAX_DIGITS}g}") for end in (estimate.low, estimate.high))
    if math.isinf(high):
        return MISSING if math.isinf(low) else f"≥ {format_number(low)}"
    if math.isinf(low):
        return f"≤ {format_number(high)}"
    return "–".join(dict.fromkeys(map(format_number, (low, high))))


def format_grade_value(grade: Grade | None) -> str:
    if grade is None or grade.estimate is None:
        return MISSING
    if grade.rule.statistic == Statistic.EXCEEDANCE_SHARE:
        return _("%(number)s%%") % {"number": format_estimate(grade.estimate, [grade.rule.argument])}
    return format_estimate(grade.estimate, [end for bound in grade.rule.bounds for end in bound.finite_ends])
