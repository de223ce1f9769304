from collections.abc import Sequence
from copy import copy

from django.contrib.auth.models import AnonymousUser
from django.db.models import F, Q, QuerySet

from alerts.models import Channel, Delivery, Episode, Rule, RuleKind, Subscription
from core.accounts.models import Role, User
from core.accounts.permissions import has_role
from measurements.thresholds import get_default_thresholds
from stations.models import Station


def get_rule_stations(rule: Rule, station_ids: Sequence[int] = ()) -> QuerySet[Station]:
    """Return the stations that `rule` covers. An unsaved rule names its stations in `station_ids`."""
    if rule.covers_network:
        return Station.objects.all()
    is_named = Q(pk__in=rule.stations.values("pk") if rule.pk else station_ids)
    return Station.objects.filter(is_named | Q(basin=rule.basin_id) if rule.basin_id else is_named)


def split_by_threshold(rule: Rule, station_ids: list[int]) -> list[tuple[Rule, list[int]]]:
    """Return `rule` with its stations. Without a threshold, return a copy for each standard's threshold."""
    if rule.threshold is not None or rule.kind == RuleKind.SILENCE:
        return [(rule, station_ids)]
    assert rule.parameter
    variants: dict[float, tuple[Rule, list[int]]] = {}
    for station_id, threshold in get_default_thresholds(rule.parameter.code, station_ids).items():
        if threshold not in variants:
            variants[threshold] = copy(rule), []
            variants[threshold][0].threshold = threshold
        variants[threshold][1].append(station_id)
    return list(variants.values())


def get_covering_rules(station_ids: Sequence[int]) -> QuerySet[Rule]:
    """Return the active rules that cover any of `station_ids`."""
    basins = Station.objects.filter(pk__in=station_ids).values("basin")
    naming_rules = Rule.stations.through.objects.filter(station__in=station_ids).values("rule")
    covers = Q(covers_network=True) | Q(pk__in=naming_rules) | Q(basin__in=basins)
    return Rule.objects.filter(covers, is_active=True).exclude(kind=RuleKind.SOURCE)


def get_station_rules(station: Station) -> QuerySet[Rule]:
    return get_covering_rules([station.pk]).select_related("parameter").order_by("pk")


def get_visible_rules(user: User | AnonymousUser) -> QuerySet[Rule]:
    rules = Rule.objects.select_related("parameter", "basin").prefetch_related("stations").order_by("pk")
    if not user.is_authenticated:
        return rules.none()
    return rules if has_role(user, Role.ADMIN) else rules.exclude(kind=RuleKind.SOURCE)


def can_edit_rule(user: User | AnonymousUser, rule: Rule) -> bool:
    """Only an admin decides what the server sends to outside addresses."""
    return has_role(user, Role.ADMIN if rule.has_external_recipients else Role.ANALYST)


def get_visible_episodes(user: User | AnonymousUser) -> QuerySet[Episode]:
    """Return the open episodes first. Those of sources are for admins, as the sources are."""
    episodes = Episode.objects.select_related("station", "parameter", "acknowledged_by")
    episodes = episodes.order_by(F("ended_at").desc(nulls_first=True), "-pk")
    return episodes if has_role(user, Role.ADMIN) else episodes.exclude(kind=RuleKind.SOURCE)


def get_inbox(user: User) -> QuerySet[Delivery]:
    return Delivery.objects.filter(channel=Channel.APP, recipient=str(user.pk)).order_by("-pk")


def get_subscriptions(user: User | AnonymousUser) -> QuerySet[Subscription]:
    return Subscription.objects.filter(user=user) if isinstance(user, User) else Subscription.objects.none()
