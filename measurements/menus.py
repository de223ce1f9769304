from django.utils.translation import gettext_lazy as _

from core.accounts.models import Role
from core.menus import Menu, register_menu_item

register_menu_item(Menu.MAIN, "measurements:imports", _("Imports"), order=40, role=Role.ADMIN)
register_menu_item(Menu.ACCOUNT, "measurements:corrections", _("Corrections"), order=40, role=Role.ADMIN)
register_menu_item(
    Menu.ACCOUNT, "measurements:quality_control", _("Quality control"), order=41, role=Role.ADMIN
)
register_menu_item(Menu.STATION, "measurements:values", _("Values"), order=30)
register_menu_item(Menu.STATION, "measurements:readings", _("Readings"), order=25)
