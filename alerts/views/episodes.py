"""The pages that list alerts, and a user's messages and subscriptions."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from alerts import selectors, services
from alerts.forms import PreferencesForm, SubscriptionForm
from alerts.messages import load_events
from alerts.models import Episode, Subscriber
from core.accounts.models import Role
from core.accounts.permissions import get_user, require_role
from core.common.exceptions import DomainError
from core.common.forms import format_form_errors
from core.common.navigation import get_return_url
from measurements.views.station_context import get_station_context
from sources.selectors import get_failing_sources
from stations.selectors import find_station

PAGE_SIZE = 50


def _paginate_episodes(request: HttpRequest, episodes: QuerySet[Episode]) -> dict[str, object]:
    return {"page": Paginator(episodes, PAGE_SIZE).get_page(request.GET.get("page"))}


def list_alerts(request: HttpRequest) -> HttpResponse:
    context = _paginate_episodes(request, selectors.get_visible_episodes(request.user))
    is_subscribed = selectors.get_subscriptions(request.user).filter(rule=None, station=None).exists()
    return render(request, "alerts/list.html", context | {"is_subscribed": is_subscribed})


def show_alert(request: HttpRequest, pk: int) -> HttpResponse:
    episode = get_object_or_404(selectors.get_visible_episodes(request.user), pk=pk)
    sources = get_failing_sources() if episode.source_id else []
    source = next((source for source in sources if source.id == episode.source_id), None)
    return render(request, "alerts/alert.html", {"episode": episode, "source": source})


def show_station_alerts(request: HttpRequest, code: str) -> HttpResponse:
    station_context = get_station_context(request, code)
    station = station_context.station
    context = _paginate_episodes(
        request, selectors.get_visible_episodes(request.user).filter(station=station)
    )
    context["rules"] = selectors.get_station_rules(station)
    return render(request, "alerts/station.html", station_context.context | context)


@require_role(Role.VIEWER)
@login_required
@require_POST
def acknowledge_alert(request: HttpRequest, pk: int) -> HttpResponse:
    episode = get_object_or_404(selectors.get_visible_episodes(request.user), pk=pk)
    services.acknowledge_episode(episode, get_user(request))
    return redirect(get_return_url(request) or episode.get_absolute_url())


@require_role(Role.VIEWER)
@login_required
@require_POST
def change_subscription(request: HttpRequest) -> HttpResponse:
    form, user = SubscriptionForm(request.POST), get_user(request)
    if not form.is_valid():
        raise DomainError(format_form_errors(form))
    code, rule_id = form.cleaned_data["station"], form.cleaned_data["rule"]
    rule = get_object_or_404(selectors.get_visible_rules(user), pk=rule_id) if rule_id else None
    station = find_station(code) if code and not rule else None
    if form.cleaned_data["action"] == "unsubscribe":
        services.unsubscribe(user, rule=rule, station=station)
        messages.success(request, _("The subscription has ended."))
    else:
        services.subscribe(user, services.get_site_url(request), rule=rule, station=station)
        if not settings.EMAIL_ENABLED:
            text = _("You are subscribed. Messages appear in the app.")
        elif user.email:
            text = _("You are subscribed. Messages appear in the app, and go to %(email)s.")
        else:
            text = _("You are subscribed. To get emails too, give your address under Alerts, My messages.")
        messages.success(request, text % {"email": user.email})
    return redirect(get_return_url(request) or "alerts:messages")


@require_role(Role.VIEWER)
@login_required
def show_messages(request: HttpRequest) -> HttpResponse:
    user = get_user(request)
    subscriber = Subscriber.objects.filter(user=user).first()
    initial = {
        "email": user.email,
        "language": subscriber.language if subscriber else translation.get_language(),
    }
    form = PreferencesForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        services.save_preferences(user, site_url=services.get_site_url(request), **form.cleaned_data)
        messages.success(request, _("Your message settings are saved."))
        return redirect("alerts:messages")
    page = Paginator(selectors.get_inbox(user), PAGE_SIZE).get_page(request.GET.get("page"))
    rows = list(zip(page, load_events(delivery.events for delivery in page), strict=True))
    context = {
        "form": form,
        "page": page,
        "rows": rows,
        "has_unread": any(not delivery.is_read for delivery in page),
        "subscriptions": selectors.get_subscriptions(user).select_related("station", "rule__parameter"),
        "is_email_enabled": settings.EMAIL_ENABLED,
    }
    return render(request, "alerts/messages.html", context)


@require_role(Role.VIEWER)
@login_required
@require_POST
def mark_messages_read(request: HttpRequest) -> HttpResponse:
    """Messages that arrived after the page was rendered, whose ids are above `latest`, stay unread."""
    latest = request.POST.get("latest", "")
    if latest.isdecimal():
        selectors.get_inbox(get_user(request)).filter(pk__lte=int(latest[:18])).update(is_read=True)
    return redirect(get_return_url(request) or "alerts:messages")
