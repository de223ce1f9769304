from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class LaboratoryConfig(AppConfig):
    name = "research.laboratory"
    verbose_name = _("Laboratory")
