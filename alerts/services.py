"""Changing rules, subscriptions and acknowledgements."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Exists
from django.http import HttpRequest
from django.utils import timezone, translation
from django.utils.translation import gettext as _
lazy from rest_framework.request import Request

from alerts.models import (
    Channel,
    Delivery,
    Direction,
    Episode,
    Rule,
    RuleKind,
    Subscriber,
    Subscription,
)
from alerts.selectors import get_rule_stations, get_station_rules
from core.accounts.models import Role, User
from core.accounts.permissions import has_role
from core.common.compiled_queries import CompiledQuery
from core.common.exceptions import DomainError
from core.common.locks import acquire_lock
from core.common.outbound import OutboundError, validate_url
from core.jobs.models import Job
from measurements.selectors import DEFAULT_PARAMETER, find_parameter
from measurements.thresholds import DEFAULT_THRESHOLDS
from stations.models import Station
lazy from alerts.channels import ERROR_MESSAGES, generate_secret
lazy from alerts.episodes import Transitions, get_open_episodes
lazy from alerts.evaluation import EVALUATION_LOCK
lazy from alerts.jobs import run_evaluation_job, run_replay_job, run_station_evaluation_job
lazy from alerts.outbox import enqueue_delivery, queue_messages

# Oxygen's is a few times a sonde's accuracy. Other parameters get a fraction of the threshold.
DEFAULT_HYSTERESES, DEFAULT_HYSTERESIS_FRACTION = {"DO": 0.5, "pH": 0.2}, 0.05
MAX_EMAIL_COUNT = 20
# An evaluation costs about as much for twenty stations as for one, so a large network's are coalesced.
MAX_SMALL_NETWORK_SIZE, COALESCING_DELAY = 100, timedelta(seconds=10)
# No row if no rule is active. Otherwise, whether there are more than MAX_SMALL_NETWORK_SIZE stations.
_NETWORK_SIZE_QUERY = CompiledQuery(
    lambda: Rule.objects.filter(is_active=True).values_list(
        Exists(Station.objects.all()[MAX_SMALL_NETWORK_SIZE:])
    )[:1]
)


def get_site_url(request: HttpRequest | Request) -> str:
    """Return the origin at which the user reaches this server, for the links in messages."""
    return request.build_absolute_uri("/").removesuffix("/")


def enqueue_evaluation() -> None:
    if Rule.objects.filter(is_active=True).exists():
        run_evaluation_job.enqueue({}, _("Check the alert rules"), deduplication_key="changed")


def enqueue_station_evaluation(station_codes: Collection[str], kinds: list[RuleKind]) -> None:
    """Add `station_codes` to the queued evaluation of `kinds`, which in a large network waits for more.

    Imports and forecasts pass different `kinds`. If they shared a row, their transactions could deadlock.
    """
    if not station_codes or not (rows := _NETWORK_SIZE_QUERY.fetch_rows()):
        return
    [(is_large_network,)] = rows
    run_station_evaluation_job.enqueue(
        {"station_codes": sorted(station_codes), "kinds": kinds},
        _("Check the alert rules"),
        start_at=timezone.now() + COALESCING_DELAY if is_large_network else None,
        deduplication_key=",".join(kinds),
    )


def complete_rule(rule: Rule, stations: Sequence[Station]) -> None:
    """Fill in the defaults that depend on other fields of `rule`. Raise `ValidationError` by field name."""
    rule.emails = list(dict.fromkeys(rule.emails))
    if stations and rule.basin_id:
        raise ValidationError({"basin": _("Choose stations or a basin, not both.")})
    if rule.kind == RuleKind.SOURCE:
        if stations or rule.basin_id:
            raise ValidationError({"stations": _("A rule for failing sources applies to every source.")})
        rule.parameter = None
    else:
        rule.parameter = rule.parameter or find_parameter(DEFAULT_PARAMETER)
    if rule.parameter and rule.kind in (RuleKind.OBSERVED, RuleKind.FORECAST):
        threshold = rule.threshold
        if threshold is None and rule.direction == Direction.BELOW:  # each station's standard gives it
            threshold = DEFAULT_THRESHOLDS.get(rule.parameter.code)
        lowest, highest = rule.parameter.possible_range
        if threshold is None or not lowest < threshold < highest:
            raise ValidationError({"threshold": _("Give a threshold within the parameter's possible range.")})
        if rule.hysteresis is None:
            relative_hysteresis = float(f"{DEFAULT_HYSTERESIS_FRACTION * abs(threshold):.2g}")
            rule.hysteresis = DEFAULT_HYSTERESES.get(rule.parameter.code, relative_hysteresis)
        if not lowest <= threshold + rule.sign * rule.hysteresis <= highest:
            raise ValidationError({"hysteresis": _("With this hysteresis an alert could never end.")})
    if rule.emails and not settings.EMAIL_ENABLED:
        raise ValidationError({"emails": ERROR_MESSAGES["smtp_missing"]})
    if len(rule.emails) > MAX_EMAIL_COUNT:
        raise ValidationError({"emails": _("Give at most %(count)d addresses.") % {"count": MAX_EMAIL_COUNT}})
    if rule.webhook_url:
        try:
            validate_url(rule.webhook_url)
        except OutboundError as error:
            raise ValidationError({"webhook_url": str(error)}) from None


def save_rule(rule: Rule, stations: Sequence[Station], user: User, site_url: str) -> str:
    """Store a completed `rule`, and subscribe the author of a new one. Return its new signing secret, or "".

    Pausing a rule or changing its condition cancels its open episodes.
    """
    if (rule.has_external_recipients or rule.kind == RuleKind.SOURCE) and not has_role(user, Role.ADMIN):
        raise PermissionDenied
    with acquire_lock(EVALUATION_LOCK), transaction.atomic():
        stored = Rule.objects.filter(pk=rule.pk).first()
        has_new_webhook = rule.webhook_url and not (stored and stored.webhook_url == rule.webhook_url)
        secret = generate_secret() if has_new_webhook else ""
        rule.webhook_secret = (secret or rule.webhook_secret) if rule.webhook_url else ""
        rule.site_url = site_url
        is_changed = stored is not None and stored.get_condition_fields() != rule.get_condition_fields()
        rule.is_default &= not is_changed and not rule.has_external_recipients and not rule.basin_id
        rule.save()
        rule.stations.set(stations)
        if stored is None:
            subscribe(user, site_url, rule=rule)
        elif is_changed or not rule.is_active:
            transitions = Transitions(rule, timezone.now(), get_open_episodes(rule))
            transitions.cancel_open_episodes()
            queue_messages(transitions.save_changes())
        enqueue_evaluation()
    return secret


def delete_rule(rule: Rule) -> None:
    with acquire_lock(EVALUATION_LOCK):
        rule.delete()


def start_replay(rule: Rule, stations: Sequence[Station], user: User) -> Job:
    """Queue the replay of a completed `rule`, as it is in memory."""
    if rule.kind == RuleKind.SOURCE:
        raise DomainError(_("A rule for failing sources cannot be replayed."))
    names = ("name", "is_active", "covers_network", "basin_id", "emails", "language")
    arguments = {
        "fields": rule.get_condition_fields() | {name: getattr(rule, name) for name in names},
        "station_ids": [station.pk for station in stations],
        "rule_id": rule.pk,
    }
    return run_replay_job.enqueue(arguments, _("Replay an alert rule"), user=user)


@transaction.atomic
def subscribe(user: User, site_url: str, *, rule: Rule | None = None, station: Station | None = None) -> None:
    """Subscribe `user` to `rule`, to `station`, or with neither to every alert."""
    defaults = {"language": translation.get_language() or settings.LANGUAGE_CODE, "site_url": site_url}
    # The row lock serializes one user's concurrent clicks.
    Subscriber.objects.update_or_create(user=user, defaults={"site_url": site_url}, create_defaults=defaults)
    Subscription.objects.get_or_create(user=user, rule=rule, station=station)
    if rule is None:
        _extend_default_rules(station)
        enqueue_evaluation()


def _extend_default_rules(station: Station | None) -> None:
    """Give `station` (None: the network) the default oxygen rules of the kinds that it lacks."""
    oxygen = find_parameter(DEFAULT_PARAMETER)
    rules = (
        get_station_rules(station) if station else Rule.objects.filter(covers_network=True, is_active=True)
    )
    existing_kinds = set(rules.filter(parameter=oxygen).values_list("kind", flat=True))
    for kind in (kind for kind in (RuleKind.OBSERVED, RuleKind.FORECAST) if kind not in existing_kinds):
        rule = Rule.objects.filter(is_default=True, kind=kind).first()
        if rule is None:
            rule = Rule(kind=kind, parameter=oxygen, is_default=True, covers_network=False)
            complete_rule(rule, [])
            rule.save()
        if station is None:
            rule.covers_network = True
            rule.save(update_fields=["covers_network"])
            rule.stations.clear()
        elif not get_rule_stations(rule).contains(station):
            rule.stations.add(station)


def unsubscribe(user: User, *, rule: Rule | None = None, station: Station | None = None) -> None:
    Subscription.objects.filter(user=user, rule=rule, station=station).delete()


@transaction.atomic
def save_preferences(user: User, email: str, language: str, site_url: str) -> None:
    User.objects.filter(pk=user.pk).update(email=email)
    Subscriber.objects.update_or_create(user=user, defaults={"language": language, "site_url": site_url})


def acknowledge_episode(episode: Episode, user: User) -> None:
    """Record who took the alert on. The first acknowledgement stays."""
    unacknowledged = Episode.objects.filter(pk=episode.pk, acknowledged_at=None)
    unacknowledged.update(acknowledged_at=timezone.now(), acknowledged_by=user)


@transaction.atomic
def queue_test_messages(rule: Rule) -> None:
    """Queue a message without events for the webhook and each address of `rule`."""
    recipients = [(Channel.EMAIL, address) for address in rule.emails]
    if rule.webhook_url:
        recipients.append((Channel.WEBHOOK, str(rule.pk)))
    for channel, recipient in recipients:
        enqueue_delivery(
            Delivery.objects.create(
                channel=channel, recipient=recipient, language=rule.language, site_url=rule.site_url
            )
        )
