"""Slots in shared templates, which apps in higher layers fill from their `slots.py`."""

from collections.abc import Callable
from enum import StrEnum
from functools import cache

from django import template
from django.utils.html import format_html_join
from django.utils.module_loading import autodiscover_modules

register = template.Library()

type SlotRenderer = Callable[[template.Context], str]  # returns safe HTML


class Slot(StrEnum):
    NOTICES = "notices"  # above the content of every page
    STATION_ACTIONS = "station-actions"  # in a station's heading; the context has `station`
    STATION_MAP = "station-map"  # below the overview's map


_renderers: dict[Slot, list[SlotRenderer]] = {slot: [] for slot in Slot}


def register_slot(slot: Slot) -> Callable[[SlotRenderer], SlotRenderer]:
    def register_renderer(renderer: SlotRenderer) -> SlotRenderer:
        _renderers[slot].append(renderer)
        return renderer

    return register_renderer


@cache
def _get_renderers(slot: Slot) -> list[SlotRenderer]:
    autodiscover_modules("slots")
    return _renderers[slot]


@register.simple_tag(name="slot", takes_context=True)
def render_slot(context: template.Context, slot: str) -> str:
    return format_html_join("\n", "{}", ((renderer(context),) for renderer in _get_renderers(Slot(slot))))
