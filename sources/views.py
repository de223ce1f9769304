from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from core.accounts.models import Role
from core.accounts.permissions import get_user, require_role
from core.common.exceptions import DomainError
from sources import selectors, services
from sources.forms import SourceForm
from sources.models import Source, SourceKind

PAGE_SIZE = 250
MAX_LISTED_DELIVERIES = 20


@require_role(Role.ADMIN)
def source_list(request: HttpRequest) -> HttpResponse:
    sources = selectors.get_sources().filter(is_draft=False)
    ordered = sources.order_by(
        "-is_enabled",
        F("failing_since").asc(nulls_last=True),
        F("waiting_since").asc(nulls_last=True),
        "name",
        "pk",
    )
    page = Paginator(ordered, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = [(source, selectors.get_status(source)) for source in page]
    return render(request, "sources/list.html", {"page": page, "rows": rows, "kinds": SourceKind.choices})


@require_role(Role.ADMIN)
def source_create(request: HttpRequest, kind: str) -> HttpResponse:
    if kind not in SourceKind.values:
        raise Http404
    return _handle_form(request, Source(kind=kind))


@require_role(Role.ADMIN)
def source_edit(request: HttpRequest, pk: int) -> HttpResponse:
    return _handle_form(request, get_object_or_404(Source, pk=pk))


def _handle_form(request: HttpRequest, source: Source) -> HttpResponse:
    can_preview = source.is_draft or not source.pk
    form = SourceForm(request.POST if request.method == "POST" else None, instance=source)
    if form.is_valid():
        source.is_draft = can_preview and "preview" in request.POST
        services.save_source(source, get_user(request))
        return redirect(source)
    return render(request, "sources/form.html", {"form": form, "source": source, "can_preview": can_preview})


@require_role(Role.ADMIN)
@never_cache
def source_detail(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_object_or_404(selectors.get_sources(), pk=pk)
    if request.method == "POST":
        return _apply_action(request, source)
    context = {
        "source": source,
        "status": selectors.get_status(source),
        "is_busy": selectors.is_busy(source),
        "preview": selectors.get_preview(source),
        "blocked": selectors.get_blocked_deliveries().filter(source=source)[:MAX_LISTED_DELIVERIES],
        "deliveries": selectors.get_recent_deliveries(source, MAX_LISTED_DELIVERIES),
    }
    return render(
        request, "sources/status.html" if "HX-Request" in request.headers else "sources/detail.html", context
    )


def _apply_action(request: HttpRequest, source: Source) -> HttpResponse:
    user = get_user(request)
    match request.POST.get("action"):
        case "pull":
            services.request_pull(source)
        case "start":
            source.is_enabled, source.is_draft = True, False
            services.save_source(source, user)
        case "pause":
            source.is_enabled = False
            services.save_source(source, user)
        case "delete":
            services.delete_source(source, user)
            messages.success(request, _("The source is deleted. The values that it imported stay."))
            return redirect("sources:list")
        case _:
            raise DomainError(_("This address cannot be opened this way. Use the button on its page."))
    return redirect(source)
