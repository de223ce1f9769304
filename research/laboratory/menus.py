from django.utils.translation import gettext_lazy as _

from core.menus import Menu, register_menu_item

register_menu_item(
    Menu.MAIN, "laboratory:index", _("Research"), order=38, sections=("fieldwork",), submenu=Menu.RESEARCH
)
register_menu_item(Menu.RESEARCH, "laboratory:index", _("Models and studies"), order=10)

register_menu_item(Menu.STATION, "laboratory:station", _("Research"), order=90, submenu=Menu.STATION_RESEARCH)
register_menu_item(Menu.STATION_RESEARCH, "laboratory:station", _("Model builder"), order=70)
register_menu_item(Menu.STATION_RESEARCH, "laboratory:delays", _("Delays"), order=80)
register_menu_item(Menu.STATION_RESEARCH, "laboratory:ranking", _("Model ranking"), order=90)
