from django.utils.translation import gettext_lazy as _

from core.accounts.models import Role
from core.menus import Menu, register_menu_item

register_menu_item(Menu.RESEARCH, "fieldwork:index", _("Surfaces and sampling rounds"), order=30)
register_menu_item(
    Menu.AT_RISK,
    "fieldwork:index",
    _("Plan a sampling round of the stations at risk"),
    order=10,
    role=Role.ANALYST,
)
