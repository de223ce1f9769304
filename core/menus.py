"""Menus and tabs. Each app registers its items in its `menus.py`, so base templates name no app."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from django import template
from django.contrib.auth.models import AnonymousUser
from django.http import QueryDict
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.module_loading import autodiscover_modules
from django.utils.safestring import mark_safe

from core.accounts.models import Role
from core.accounts.permissions import has_role
from core.common.templatetags.common import render_link

register = template.Library()


class Menu(StrEnum):
    MAIN = "main"
    ACCOUNT = "account"
    STATION = "station"  # its URLs take a station code
    NETWORK = "network"
    RESEARCH = "research"
    STATION_RESEARCH = "station-research"  # its URLs take a station code
    AT_RISK = "at-risk"  # actions on the stations at risk, below the overview


@dataclass(frozen=True)
class MenuItem:
    url_name: str
    label: object  # a lazy translation
    order: int
    role: Role
    requires_login: bool
    sections: tuple[str, ...]
    submenu: Menu | None


_items: dict[Menu, dict[str, MenuItem]] = {menu: {} for menu in Menu}


def register_menu_item(
    menu: Menu,
    url_name: str,
    label: object,
    *,
    order: int,
    role: Role = Role.VIEWER,
    requires_login: bool = False,
    sections: tuple[str, ...] = (),
    submenu: Menu | None = None,
) -> None:
    """Add a link to `menu` for users with at least `role`. Items are sorted by ascending `order`.

    `requires_login` hides it from anonymous readers. A main menu item is marked as current on pages in
    the namespace of `url_name` or in `sections`. Every station page is in the section "stations".
    The items of `submenu` are shown as a second row of tabs on their own pages.
    """
    sections = (url_name.partition(":")[0], *sections)
    _items[menu][url_name] = MenuItem(url_name, label, order, role, requires_login, sections, submenu)


@cache
def get_menu_items(menu: Menu) -> list[MenuItem]:
    autodiscover_modules("menus")
    return sorted(_items[menu].values(), key=lambda item: item.order)


def _get_visible_items(context: template.Context, menu: Menu) -> list[MenuItem]:
    user = context.get("user") or AnonymousUser()
    return [
        item
        for item in get_menu_items(menu)
        if has_role(user, item.role) and (user.is_authenticated or not item.requires_login)
    ]


def _is_in_submenu(context: template.Context, item: MenuItem) -> bool:
    match = getattr(context.get("request"), "resolver_match", None)
    return bool(match and item.submenu and match.view_name in _items[item.submenu])


@register.simple_tag(name="submenu", takes_context=True)
def render_submenu(context: template.Context, menu: str, *url_arguments: object, query: str = "") -> str:
    """Render the submenu that the current page belongs to, if an item of `menu` has one."""
    for item in _get_visible_items(context, Menu(menu)):
        if item.submenu and _is_in_submenu(context, item):
            links = render_menu(context, item.submenu, *url_arguments, query=query)
            return format_html('<nav class="tabs" aria-label="{}">{}</nav>', item.label, links)
    return ""


@register.simple_tag(name="menu", takes_context=True)
def render_menu(context: template.Context, menu: str, *url_arguments: object, query: str = "") -> str:
    """Render the links of `menu`, each with `url_arguments` and `query`, and mark the current page."""
    links: list[tuple[str]] = []
    for item in _get_visible_items(context, Menu(menu)):
        if _is_in_submenu(context, item):
            url = reverse(item.url_name, args=url_arguments, query=QueryDict(query))
            links.append((format_html('<a href="{}" aria-current="true">{}</a>', url, item.label),))
        else:
            links.append((render_link(context, item.url_name, str(item.label), *url_arguments, query=query),))
    return format_html_join("\n", "{}", links)


@register.simple_tag(name="main_menu", takes_context=True)
def render_main_menu(context: template.Context) -> str:
    match = getattr(context.get("request"), "resolver_match", None)
    section = "stations" if "station_context" in context else match and match.namespace
    links: list[tuple[str]] = []
    for item in _get_visible_items(context, Menu.MAIN):
        attribute = mark_safe(' aria-current="true"') if section in item.sections else ""
        links.append((format_html('<a href="{}"{}>{}</a>', reverse(item.url_name), attribute, item.label),))
    return format_html_join("\n", "{}", links)
