"""Template tags and filters that every template has."""

from datetime import date
from typing import Any

from django import template
from django.conf import settings
from django.templatetags.static import static
from django.urls import reverse
from django.utils.dates import MONTHS, MONTHS_3
from django.utils.encoding import escape_uri_path
from django.utils.formats import get_format
from django.utils.html import format_html, json_script
from django.utils.safestring import mark_safe
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from core.common.formatting import (
    MISSING,
    format_exact,
    format_percent,
    format_probability,
    format_significant,
)

register = template.Library()
register.filter("number", format_significant)
register.filter("percent", format_percent)
register.filter("chance", format_probability)
register.filter("exactly", format_exact)


@register.filter
def water_type(name: str) -> str:
    """Files give any text, and the usual kinds have a translation."""
    translations = {
        "river": _("river"),
        "stream": _("stream"),
        "lake": _("lake"),
        "reservoir": _("reservoir"),
        "estuary": _("estuary"),
    }
    return translations.get(name, name)


@register.filter
def format_latest(latest: object) -> str:
    """A series' latest value with its qualifier. A template would print this named tuple as a sequence."""
    return str(latest) if latest else MISSING


@register.filter
def age(day: date) -> str:
    if day >= date.today():
        return _("today")
    return _("%(time)s ago") % {"time": timesince(day, date.today(), depth=1)}


@register.simple_tag
def chart(figure: dict[str, Any], label: str, size: str = "") -> str:
    """A Plotly figure. `label` is read to those who cannot see it; `size` is "small" or "tall"."""
    return format_html(
        '<figure class="chart {}" aria-label="{}">{}</figure>', size, label, json_script(figure)
    )


@register.simple_tag(name="link", takes_context=True)
def render_link(context: template.Context, name: str, label: str, *args: Any, query: str = "") -> str:
    """A link for a row of tabs, marked when it is the current page."""
    path = reverse(name, args=args)
    is_current = path == escape_uri_path(context["request"].path) if "request" in context else False
    current = mark_safe(' aria-current="page"') if is_current else ""
    return format_html('<a href="{}{}"{}>{}</a>', path, f"?{query}" if query else "", current, label)


@register.simple_tag
def script_settings() -> str:
    """What charts.js and map.js need to know of the server and the language."""
    values = {
        "plotly": static("plotly/plotly.min.js"),
        "outlines": static("data/outlines.json"),
        "tiles": settings.MAP_TILES,
        "attribution": settings.MAP_ATTRIBUTION,
        "download": _("Download this table"),
        "zoom": {"zoomInTitle": _("Zoom in"), "zoomOutTitle": _("Zoom out")},
        "dictionary": {
            "Download plot as a PNG": _("Download as a picture"),
            "Reset axes": _("Reset the view"),
            "Double-click to zoom back out": _("Double-click to zoom back out"),
        },
        "format": {
            "decimal": get_format("DECIMAL_SEPARATOR"),
            "thousands": get_format("THOUSAND_SEPARATOR"),
            "months": [str(name) for name in MONTHS.values()],
            "shortMonths": [str(name).title() for name in MONTHS_3.values()],
            "dayMonth": "%-d %b",
            "dayMonthYear": "%-d %b %Y",
        },
    }
    return json_script(values, "script-settings")
