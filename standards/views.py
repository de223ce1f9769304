"""The list of standards, the editor and the assignment form."""

import hashlib
from collections import Counter

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.accounts.models import Role
from core.accounts.permissions import get_post_data, get_user, require_role
from core.common.exceptions import DomainError
from core.common.export import build_attachment_headers
from standards import services
from standards.exchange import Document, parse_document, serialize_standard
from standards.forms import AssignmentForm, StandardEditor, format_target
from standards.models import Standard
from standards.preview import build_preview
from standards.selectors import StandardSet
from standards.shipped import SHIPPED
from standards.thresholds import get_oxygen_threshold
from stations.models import Station
from stations.selectors import get_station_rows


def standard_list(request: HttpRequest) -> HttpResponse:
    standards = StandardSet()
    lineages = standards.get_lineages(get_station_rows()).values()
    counts = Counter(lineage.editions[0].code if lineage.editions else "" for lineage in lineages)
    rows = [
        (
            rules.standard,
            [format_target(target) for target, assigned in standards.assigned.items() if assigned == code],
            counts[code],
        )
        for code, rules in standards.by_code.items()
    ]
    context = {"rows": rows, "has_default": standards.has_default, "unsuited_count": counts[""]}
    return render(request, "standards/list.html", context)


def standard_detail(request: HttpRequest, code: str) -> HttpResponse:
    rules = StandardSet().find_rules(code)
    context = {
        "standard": rules.standard,
        "rules": rules,
        "rows": [(rules.parameters[rule.parameter], rule) for rule in rules.rules],
        "threshold": get_oxygen_threshold(rules, timezone.localdate()),
        "is_shipped": code in SHIPPED,
    }
    return render(request, "standards/detail.html", context)


def export_standard(request: HttpRequest, code: str) -> JsonResponse:
    return JsonResponse(
        serialize_standard(StandardSet().find_rules(code)),
        json_dumps_params={"indent": 2, "ensure_ascii": False},
        headers=build_attachment_headers(f"{code}.json"),
    )


@require_role(Role.ADMIN)
def create_standard(request: HttpRequest) -> HttpResponse:
    initial = None
    if request.method != "POST" and (code := request.GET.get("copy")):
        initial = serialize_standard(StandardSet().find_rules(code)) | {"code": f"{code}-copy"}
    return _handle_editor(request, None, initial)


@require_role(Role.ADMIN)
def edit_standard(request: HttpRequest, code: str) -> HttpResponse:
    rules = StandardSet().find_rules(code)
    services.validate_editable(rules.standard)
    return _handle_editor(request, rules.standard, serialize_standard(rules))


@require_role(Role.ADMIN)
@require_POST
def import_standard(request: HttpRequest) -> HttpResponse:
    if (file := request.FILES.get("file")) is None:
        raise DomainError(_("This is not a file of a standard. Export one to see the format."))
    return _render_editor(request, StandardEditor(None, initial=parse_document(file)), {})


@require_role(Role.ADMIN)
@require_POST
def delete_standard(request: HttpRequest, code: str) -> HttpResponse:
    services.delete_standard(get_object_or_404(Standard, code=code), get_user(request))
    return redirect("standards:list")


@require_role(Role.ADMIN)
def assign_standard(request: HttpRequest) -> HttpResponse:
    standards = StandardSet()
    form = AssignmentForm(
        get_post_data(Role.ADMIN, request), initial=request.GET.dict(), assigned=standards.assigned
    )
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        if _is_confirmed(request):
            services.assign_standards(form.get_assignments(), get_user(request))
            messages.success(request, _("The assignment is saved."))
            return redirect("standards:list" if Station.objects.exists() else "/")
        preview = build_preview(standards, StandardSet(reassigned=form.get_assignments()))
        context |= {"preview": preview, "digest": _compute_digest(request)}
    return render(request, "standards/assign.html", context, status=400 if form.errors else 200)


def _handle_editor(request: HttpRequest, instance: Standard | None, initial: Document | None) -> HttpResponse:
    editor = StandardEditor(get_post_data(Role.ADMIN, request), instance, initial)
    if not (draft := editor.build_draft()):
        return _render_editor(request, editor, {}, status=400 if editor.form.is_bound else 200)
    if _is_confirmed(request):
        services.save_standard(draft, get_user(request))
        messages.success(request, _("The standard is saved. It judges the stations that it is assigned to."))
        return redirect(draft.standard)
    preview = build_preview(StandardSet(), StandardSet(draft=draft))
    return _render_editor(request, editor, {"preview": preview, "digest": _compute_digest(request)})


def _render_editor(
    request: HttpRequest, editor: StandardEditor, context: dict[str, object], status: int = 200
) -> HttpResponse:
    standard = editor.form.instance
    context |= {
        "form": editor.form,
        "formset": editor.formset,
        "title": str(standard) if standard.pk else _("New standard"),
        "action": request.path if standard.pk else reverse("standards:new"),
    }
    return render(request, "standards/edit.html", context, status=status)


def _compute_digest(request: HttpRequest) -> str:
    """A digest of the submitted fields, so that only the values that were previewed can be saved."""
    fields = sorted(
        (name, [value.split() for value in values])
        for name, values in request.POST.lists()
        if name not in ("csrfmiddlewaretoken", "confirm")
    )
    return hashlib.sha256(repr(fields).encode()).hexdigest()


def _is_confirmed(request: HttpRequest) -> bool:
    return request.POST.get("confirm") == _compute_digest(request)
