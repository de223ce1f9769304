"""Delivered values that differ from a correction, and the admin's decision on them."""

from django.contrib import messages
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from core.accounts.models import Role
from core.accounts.permissions import get_user, require_role
from core.common.exceptions import DomainError
from core.common.forms import parse_query_params
from measurements import services
from measurements.forms import ConflictDecisionForm, ConflictsQuery
from measurements.models import ImportBatch, Measurement
from measurements.parsing.types import TimeKind
from measurements.selectors import get_open_conflicts

MAX_LISTED = 100


@require_role(Role.ADMIN)
def conflict_list(request: HttpRequest) -> HttpResponse:
    batch_id = parse_query_params(ConflictsQuery, request)["batch"]
    batch = get_object_or_404(ImportBatch.objects.only("pk"), pk=batch_id) if batch_id else None
    conflicts = get_open_conflicts(batch)
    form = ConflictDecisionForm(request.POST or None)
    if form.is_valid():
        cleaned = form.cleaned_data
        # A conflict that arrived after the page was shown is not part of the decision.
        selected = (
            conflicts.filter(pk=cleaned["value"])
            if cleaned["value"]
            else conflicts.filter(pk__lte=cleaned["newest"])
        )
        try:
            services.decide_conflicts(selected, cleaned["decision"] == "accept", get_user(request))
        except DomainError as error:
            messages.error(request, str(error))
        else:
            messages.success(request, _("The decision is stored."))
        return redirect(request.get_full_path())
    listed = list(conflicts.select_related("station", "parameter").order_by("pk")[:MAX_LISTED])
    candidates = Measurement.objects.current().filter(
        station__in={row.station_id for row in listed},
        parameter__in={row.parameter_id for row in listed},
        time__in={row.time for row in listed},
    )
    current: dict[tuple, list[Measurement]] = {}
    for value in candidates.order_by("pk"):
        current.setdefault(_get_key(value), []).append(value)
    totals = conflicts.aggregate(count=Count("pk"), newest=Max("pk"))
    context = {
        "rows": [(row, current.get(_get_key(row), [])) for row in listed],
        "count": totals["count"],
        "newest": str(totals["newest"]),
    }
    return render(request, "measurements/conflicts.html", context)


def _get_key(value: Measurement) -> tuple:
    sample = (
        value.time,
        value.clock == TimeKind.DATE,
        value.time_anomaly,
        value.depth,
        value.layer == "bottom",
    )
    return value.station_id, value.parameter_id, *sample
