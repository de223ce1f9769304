from django.utils.translation import gettext_lazy as _

from core.accounts.models import Role
from core.menus import Menu, register_menu_item

register_menu_item(Menu.ACCOUNT, "api-docs", _("API documentation"), order=20)
register_menu_item(Menu.ACCOUNT, "activity", _("Activity"), order=50, role=Role.ADMIN)
register_menu_item(Menu.ACCOUNT, "admin:index", _("Administration"), order=60, role=Role.ADMIN)
