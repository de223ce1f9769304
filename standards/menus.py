from django.utils.translation import gettext_lazy as _

from core.menus import Menu, register_menu_item

register_menu_item(Menu.MAIN, "standards:list", _("Standards"), order=35)
