from django.utils.translation import gettext_lazy as _

from core.menus import Menu, register_menu_item

register_menu_item(Menu.STATION, "forecasting:scenario", _("What if"), order=15)
register_menu_item(Menu.STATION, "forecasting:track-record", _("Track record"), order=60)
