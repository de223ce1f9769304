"""Locale-aware number formatting."""

import math

from django.utils.formats import get_format, number_format
from django.utils.translation import gettext as _

MISSING = "–"


def format_significant(value: float | None, digits: int = 3) -> str:
    """At least `digits` significant digits, never in exponent form."""
    if value is None or not math.isfinite(value):
        return MISSING
    magnitude = int(f"{value:.{digits - 1}e}".partition("e")[2])  # after rounding: 0.0999 is 0.10
    decimal_places = min(max(digits - 1 - magnitude, 0), 8)
    return number_format(f"{value:z.{decimal_places}f}")


def format_fixed(value: float | None, decimal_places: int) -> str:
    if value is None or not math.isfinite(value):
        return MISSING
    return f"{value:z.{decimal_places}f}".replace(".", get_format("DECIMAL_SEPARATOR"))


def format_exact(number: float) -> str:
    """Every digit of a number, with the reader's decimal mark."""
    return repr(number).removesuffix(".0").replace(".", get_format("DECIMAL_SEPARATOR"))


def format_percent(fraction: float | None) -> str:
    if fraction is None or not math.isfinite(fraction):
        return MISSING
    return _("%(number)s%%") % {"number": round(100 * fraction)}


def format_probability(fraction: float | None) -> str:
    """No forecast is certain, so none reads 0% or 100%."""
    if fraction is None or not (fraction <= 0.005 or fraction >= 0.995):
        return format_percent(fraction)
    return f"<{format_percent(0.01)}" if fraction < 0.5 else f">{format_percent(0.99)}"
