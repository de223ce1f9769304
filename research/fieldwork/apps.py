from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class FieldworkConfig(AppConfig):
    name = "research.fieldwork"
    verbose_name = _("Fieldwork")
