"""The table rows of the compliance report as HTML. A template's loop would take ten times as long."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from html import escape
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from core.common.formatting import MISSING
from standards.compliance import StationCompliance
from standards.messages import format_bound, format_grade_value, format_statistic
from standards.selectors import StandardRules
from standards.templatetags.standards import format_result

_ROW = (
    '<tr><th scope="row">{label}{mark}</th><td>{statistic}</td><td class="num">{sample_count}</td>'
    '<td class="num"><a href="{url}&amp;criterion={number}">{value}</a></td><td class="num">{limit}</td>'
    '<td class="num">{exceedance_count}</td><td>{result}</td></tr>'
)


def render_criterion_rows(
    entries: Iterable[StationCompliance], params: Mapping[str, object]
) -> Iterator[tuple[StationCompliance, SafeString]]:
    """Yield each entry with a row for each sampled criterion. `params` go on the links to the values."""
    path, format_rules, format_badge = (
        reverse("assessment:compliance-values"),
        cache(_format_rules),
        cache(format_result),
    )
    for entry in entries:
        url = escape(f"{path}?{urlencode({**params, 'station': entry.station.code})}")
        rows = (
            _ROW.format(
                **format_rules(entry.standard)[criterion.number - 1],
                mark=" †" if grade.computed else "",
                sample_count=grade.sample_count,
                url=url,
                number=criterion.number,
                value=escape(format_grade_value(grade)),
                exceedance_count=grade.exceedance_count if grade.estimate else MISSING,
                result=format_badge(criterion.result),
            )
            for criterion in entry.criteria
            if (grade := criterion.grade)
        )
        yield entry, mark_safe("".join(rows))


def _format_rules(standard: StandardRules) -> list[dict[str, str]]:
    return [
        {
            "label": escape(standard.parameters[rule.parameter].label),
            "statistic": escape(format_statistic(rule)),
            "limit": escape(format_bound(rule.limit)),
        }
        for rule in standard.rules
    ]
