"""Django's form renderer, with a quick path for a select's options."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.forms import Select
from django.forms.renderers import DjangoTemplates
from django.forms.utils import flatatt
from django.http import HttpRequest
from django.utils.formats import localize
from django.utils.html import conditional_escape, escape


class FormRenderer(DjangoTemplates):
    """Django includes two templates for each option, and a select may list every station."""

    def render(self, template_name: str, context: dict[str, Any], request: HttpRequest | None = None) -> str:
        if template_name != Select.template_name:
            return super().render(template_name, context, request)
        return "\n".join(_generate_select_lines(context["widget"]))


def _generate_select_lines(widget: Mapping[str, Any]) -> Iterator[str]:
    yield f'<select name="{escape(widget["name"])}"{_format_attributes(widget["attrs"])}>'
    for group_name, options, _index in widget["optgroups"]:
        if group_name:
            yield f'<optgroup label="{conditional_escape(group_name)}">'
        for option in options:
            label, attributes = (
                conditional_escape(localize(option["label"])),
                _format_attributes(option["attrs"]),
            )
            yield f'<option value="{escape(option["value"])}"{attributes}>{label}</option>'
        if group_name:
            yield "</optgroup>"
    yield "</select>"


def _format_attributes(attributes: Mapping[str, Any]) -> str:
    return flatatt(dict(attributes)) if attributes else ""
