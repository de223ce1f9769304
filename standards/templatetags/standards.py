from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from core.common.formatting import MISSING
from standards import messages
from standards.classify import Classification
from standards.compliance import Result
from standards.grades import Grade

RESULT_STYLES = {Result.PASS: "success", Result.FAIL: "failed", Result.INSUFFICIENT: ""}

register = template.Library()


@register.filter
def badge(result: Grade | Classification | None) -> str:
    """A class as its numeral on its colour.

    The class of a parameter whose samples do not cover the year is in parentheses, without a colour.
    """
    if not result or not result.numeral:
        return mark_safe(f'<span class="muted">{MISSING}</span>')
    text = result.numeral
    if isinstance(result, Grade) and not result.covered:
        return mark_safe(f'<span class="level class-0">({text})</span>')
    return mark_safe(f'<span class="level class-{result.rank}">{text}</span>')


@register.filter
def deciding_codes(classification: Classification | None) -> str:
    """The codes of the deciding parameters, none of them broken at its hyphen."""
    if classification and not classification.sufficient:
        return format_html('<span class="muted">{}</span>', _("Too few samples"))
    return format_html_join(
        ", ", '<span class="nowrap">{}</span>', zip(classification.codes if classification else ())
    )


@register.filter
def format_result(result: Result | None) -> str:
    if result is None:
        return mark_safe(f'<span class="muted">{MISSING}</span>')
    return format_html('<span class="badge {}">{}</span>', RESULT_STYLES[result], result.label)


register.filter(messages.format_bound)
register.filter(messages.format_grade_value)
register.filter(messages.format_statistic)
