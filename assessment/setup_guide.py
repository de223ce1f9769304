"""The steps that lead an admin from an empty installation to the first forecast."""

from typing import NamedTuple

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _

from forecasting.models import Forecast
from standards.selectors import StandardSet
from stations.selectors import StationRow


class SetupStep(NamedTuple):
    label: str
    url: str
    is_done: bool


def get_setup_steps(standards: StandardSet, stations: list[StationRow]) -> list[SetupStep]:
    """Return no steps once all are done."""
    steps = [
        SetupStep(_("Create your account"), "", True),
        SetupStep(
            _("Choose the default standard"),
            f"{reverse('standards:assign')}?target=default:",
            standards.has_default,
        ),
        SetupStep(_("Import your first file"), reverse("measurements:imports"), bool(stations)),
        SetupStep(
            _("See the first forecast, which is made after an import of oxygen values"),
            reverse("assessment:station", args=[stations[0].code]) if stations else "",
            Forecast.objects.exists(),
        ),
    ]
    return [] if settings.DEMO or all(step.is_done for step in steps) else steps
