from django.utils.translation import gettext_lazy as _

from core.menus import Menu, register_menu_item

register_menu_item(
    Menu.MAIN, "assessment:overview", _("Stations"), order=10, sections=("stations", "forecasting")
)

register_menu_item(Menu.NETWORK, "assessment:overview", _("Map"), order=10)
register_menu_item(Menu.NETWORK, "assessment:classes", _("Classes"), order=20)
register_menu_item(Menu.NETWORK, "assessment:compliance", _("Compliance"), order=25)
register_menu_item(Menu.NETWORK, "assessment:trends", _("Trends"), order=30)
register_menu_item(Menu.NETWORK, "assessment:profile", _("River profile"), order=40)
register_menu_item(Menu.NETWORK, "assessment:compare", _("Compare"), order=50)
register_menu_item(Menu.NETWORK, "assessment:bulletin", _("Bulletin"), order=60)

register_menu_item(Menu.STATION, "assessment:station", _("Overview"), order=10)
register_menu_item(Menu.STATION, "assessment:check", _("Check a value"), order=20)
register_menu_item(Menu.STATION, "assessment:station-classes", _("Classes"), order=40)
register_menu_item(Menu.STATION, "assessment:station-trend", _("Trend"), order=50)
