from django.utils.translation import gettext_lazy as _

from core.accounts.models import Role
from core.menus import Menu, register_menu_item

register_menu_item(Menu.MAIN, "sources:list", _("Sources"), order=45, role=Role.ADMIN)
