"""What alerts add to the pages of other apps."""

from django import template
from django.middleware.csrf import get_token
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _

from alerts import selectors
from alerts.messages import describe_condition
from alerts.models import Episode
from core.accounts.models import User
from core.common.slots import Slot, register_slot


def _get_user(context: template.Context) -> User | None:
    user = context.get("user")
    return user if isinstance(user, User) else None


@register_slot(Slot.NOTICES)
def render_unread_notice(context: template.Context) -> str:
    if not (user := _get_user(context)) or context["request"].path == reverse("alerts:messages"):
        return ""
    unread_count = selectors.get_inbox(user).filter(is_read=False).count()
    return render_to_string("alerts/unread.html", {"unread_count": unread_count}) if unread_count else ""


@register_slot(Slot.STATION_ACTIONS)
def render_station_button(context: template.Context) -> str:
    if not (user := _get_user(context)):
        return ""
    values = {
        "code": context["station"].code,
        "is_subscribed": selectors.get_subscriptions(user).filter(station=context["station"]).exists(),
        "csrf_token": get_token(context["request"]),
    }
    return render_to_string("alerts/subscribe.html", values)


@register_slot(Slot.STATION_MAP)
def render_map_data(context: template.Context) -> str:
    """Give static/js/alerts.js the open alerts and the user's stations."""
    episodes = Episode.objects.filter(ended_at=None, station__isnull=False)
    alerts = [
        {"code": episode.station.code, "text": describe_condition(episode), "url": episode.get_absolute_url()}
        for episode in episodes.select_related("station", "parameter").order_by("pk")
        if episode.station
    ]
    subscription = None
    if user := _get_user(context):
        subscriptions = selectors.get_subscriptions(user).exclude(station=None)
        subscription = {
            "codes": list(subscriptions.values_list("station__code", flat=True)),
            "url": reverse("alerts:subscription"),
            "labels": {"subscribe": _("Alert me"), "unsubscribe": _("Stop alerting me")},
        }
    data = {"alerts": alerts, "subscription": subscription, "label": _("Alert")}
    return render_to_string("alerts/map.html", {"data": data})
