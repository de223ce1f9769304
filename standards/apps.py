from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class StandardsConfig(AppConfig):
    name = "standards"
    label = "quality"  # stored in table names and migration records
    verbose_name = _("Standards")

    def ready(self) -> None:
        from measurements.thresholds import register_threshold_loader
        from standards.selectors import get_standard_codes
        from standards.thresholds import load_oxygen_thresholds
        from stations.standard_codes import register_code_loader

        register_threshold_loader("DO", load_oxygen_thresholds)
        register_code_loader(get_standard_codes)
