from django.utils.translation import gettext_lazy as _

from core.accounts.models import Role
from core.menus import Menu, register_menu_item

register_menu_item(Menu.ACCOUNT, "accounts:account", _("Account and tokens"), order=10)
register_menu_item(Menu.ACCOUNT, "accounts:users", _("Users"), order=30, role=Role.ADMIN)
