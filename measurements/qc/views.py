from urllib.parse import urlencode

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from core.accounts.models import Role
from core.accounts.permissions import require_role
from measurements.models import FlagSource, Measurement, QcOverride
from measurements.qc import selectors
from measurements.qc.forms import SWITCH_VALUES
from measurements.qc.messages import FLAG_LABELS, THRESHOLD_LABELS, describe_override


@require_role(Role.ADMIN)
def show_settings(request: HttpRequest) -> HttpResponse:
    overrides = [
        (override, settings, _build_form_query(override))
        for override in selectors.load_overrides().values()
        if (settings := describe_override(override))
    ]
    flagged = Measurement.objects.current().exclude(flag="").filter(flag_source=FlagSource.QC)
    counts = dict(flagged.values_list("flag_code").annotate(Count("pk")))
    context = {
        "overrides": overrides,
        "flag_counts": [(label, counts.get(code, 0)) for code, label in FLAG_LABELS.items()],
        "exempt_station_count": selectors.get_exempt_stations().count(),
    }
    return render(request, "measurements/quality_control.html", context)


def _build_form_query(override: QcOverride) -> str:
    """Return the query string that fills `OverrideForm` with `override`."""
    fields = {"parameter": override.parameter.code, "station": override.station and override.station.code}
    fields |= {name: getattr(override, name) for name in THRESHOLD_LABELS}
    fields |= {code: SWITCH_VALUES[is_enabled] for code, is_enabled in override.tests.items()}
    return urlencode({name: value for name, value in fields.items() if value is not None})
