"""The model family of a request, the family tabs and family-specific templates."""

from django.http import HttpRequest
from django.template import TemplateDoesNotExist
from django.template.loader import get_template

from core.common.exceptions import NotFound
from forecasting.engine.base import Message
from forecasting.engine.registry import FAMILIES
from forecasting.messages import format_message
from research.laboratory import labels
from research.laboratory.training import DEFAULT_FAMILY


def get_requested_family(request: HttpRequest) -> str:
    family = request.GET.get("family", DEFAULT_FAMILY)
    if family not in FAMILIES:
        raise NotFound(
            format_message(Message("unknown-model", {"model": family, "choices": ", ".join(FAMILIES)}))
        )
    return family


def build_family_tabs(current: str) -> list[dict[str, str | bool]]:
    return [
        {"code": code, "name": labels.get_family_label(code), "current": code == current} for code in FAMILIES
    ]


def find_template(name: str) -> str:
    """Return `name` if that template exists, otherwise an empty string."""
    try:
        get_template(name)
    except TemplateDoesNotExist:
        return ""
    return name
