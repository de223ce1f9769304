from django.utils.translation import gettext_lazy as _

from core.menus import Menu, register_menu_item

register_menu_item(Menu.MAIN, "alerts:list", _("Alerts"), order=15)
register_menu_item(Menu.STATION, "alerts:station", _("Alerts"), order=55)
