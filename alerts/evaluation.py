"""Evaluating every rule against the current data. Repeating an evaluation changes nothing."""

from collections.abc import Callable, Collection
from datetime import UTC, date, datetime, timedelta

import numpy as np
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from alerts import detection
from alerts.episodes import MAX_CLOCK_ERROR, MAX_DATA_AGE, Transitions, get_open_episodes
from alerts.models import Condition, EndReason, Rule, RuleKind
from alerts.observed import evaluate_observed_rule
from alerts.outbox import queue_messages
from alerts.readings import IS_CONTINUOUS, get_parameter_ids, get_usable_values
from alerts.selectors import get_covering_rules, get_rule_stations, split_by_threshold
from core.common.locks import acquire_lock
from forecasting.engine.evaluation.metrics import compute_probability_below
from forecasting.engine.periods import Floats, Frequency
from forecasting.models import Forecast
from forecasting.risk import get_risk_forecasts
from forecasting.selectors import get_published_forecasts
from measurements.models import Series
from measurements.parsing.types import TimeKind
from sources.selectors import get_failing_sources
from stations.models import Station

# A forecast whose newest value is older warns no one: a sampling interval, with as much again to spare.
MAX_FORECAST_DATA_AGES = {
    Frequency.DAILY: MAX_DATA_AGE,
    Frequency.MONTHLY: timedelta(days=62),
    Frequency.QUARTERLY: timedelta(days=184),
}
EVALUATION_LOCK = "alerts"
_FORECAST_FIELDS = (
    *("station", "statistic", "frequency", "issued_at"),
    *("data_until", "origin", "packed", "unsampled_leads"),
)


def evaluate_rules(
    station_codes: Collection[str] | None = None, kinds: Collection[str] = RuleKind.values
) -> None:
    """Start and end episodes, and queue their messages in the same transaction.

    Only rules of `kinds` are evaluated and, with `station_codes`, only at those stations.
    """
    with acquire_lock(EVALUATION_LOCK):
        now, rules, station_ids = timezone.now(), Rule.objects.filter(is_active=True), None
        if station_codes is not None:
            station_ids = list(Station.objects.filter(code__in=station_codes).values_list("pk", flat=True))
            rules = get_covering_rules(station_ids)
        rules = rules.filter(kind__in=kinds).select_related("parameter").order_by("pk")
        results = (transitions for rule in rules for transitions in _evaluate_rule(rule, now, station_ids))
        if changed := [transitions for transitions in results if transitions.has_changes]:
            with transaction.atomic():
                queue_messages([event for transitions in changed for event in transitions.save_changes()])


def _evaluate_rule(rule: Rule, now: datetime, selected_ids: list[int] | None) -> list[Transitions]:
    """An episode is cancelled when the rule no longer covers its station with the same threshold."""
    open_episodes = get_open_episodes(rule, selected_ids)
    if rule.kind == RuleKind.SOURCE:
        _evaluate_source_rule(transitions := Transitions(rule, now, open_episodes))
        return [transitions]
    results = []
    stations = get_rule_stations(rule)
    if selected_ids is not None:
        stations = stations.filter(pk__in=selected_ids)
    station_ids = list(stations.values_list("pk", flat=True))
    for variant, variant_ids in split_by_threshold(rule, station_ids):
        episodes = {
            pk: open_episodes.pop(pk)
            for pk in variant_ids
            if pk in open_episodes and open_episodes[pk].threshold == variant.threshold
        }
        results.append(Transitions(variant, now, episodes))
        _EVALUATORS[rule.kind](results[-1], Station.objects.filter(pk__in=variant_ids))
    cancellations = Transitions(rule, now, open_episodes)
    cancellations.cancel_open_episodes()
    return [cancellations, *results]


def compute_chances(condition: Condition, quantiles: Floats) -> Floats:
    """Return the chance of a value past the threshold, from quantiles along the last axis."""
    assert condition.parameter and condition.threshold is not None
    below = compute_probability_below(quantiles, condition.threshold, condition.parameter.possible_range)
    return below if condition.sign > 0 else 1 - below


def get_rule_forecasts(rule: Rule, station_ids: list[int]) -> QuerySet[Forecast]:
    """Return each station's published forecast. A lower threshold uses the same one as the map's risk."""
    assert rule.parameter
    if rule.sign > 0:
        ids = {pk: row.pk for pk, row in get_risk_forecasts(rule.parameter, rule.layer, station_ids).items()}
    else:
        ids = {}
        for statistic in ("mean", "maximum"):
            rows = get_published_forecasts(rule.parameter.code, rule.layer, statistic=statistic)
            ids |= dict(rows.filter(station__in=station_ids).values_list("station", "pk"))
    return Forecast.objects.filter(pk__in=ids.values()).select_related("station")


def _find_peak(rule: Rule, forecast: Forecast, today: date) -> tuple[int, float] | None:
    """Return the lead index and the highest chance within the rule's days, or None if none is current."""
    frequency = Frequency(forecast.frequency)
    first, last = frequency.get_period(np.array([today, today + timedelta(rule.days - 1)], "datetime64[D]"))
    # A monthly forecast from this month's sample starts with next month.
    last = max(last, forecast.origin + 1) if forecast.origin == first else last
    mask = (forecast.periods >= first) & (forecast.periods <= last) & ~forecast.unsampled
    if not mask.any() or today - forecast.data_until > MAX_FORECAST_DATA_AGES[frequency]:
        return None
    chances = np.where(mask, compute_chances(rule, forecast.quantiles), -1)
    return int(chances.argmax()), float(chances.max())


def _evaluate_forecast_rule(transitions: Transitions, stations: QuerySet[Station]) -> None:
    rule, without_forecast = transitions.rule, dict(transitions.open_episodes)
    forecasts = get_rule_forecasts(rule, list(stations.values_list("pk", flat=True)))
    for forecast in forecasts.only(*_FORECAST_FIELDS):
        today = transitions.now.astimezone(forecast.station.zone).date()
        if (peak := _find_peak(rule, forecast, today)) is None:
            continue
        index, chance = peak
        episode = without_forecast.pop(forecast.station_id, None)
        is_warning = detection.is_forecast_warning(chance, rule.chance, episode is not None)
        if episode and not is_warning:
            transitions.end_episode(episode, EndReason.RECOVERED, value=chance)
        elif is_warning and not episode:
            transitions.start_episode(
                station=forecast.station,
                started_at=forecast.issued_at,
                value=float(forecast.mean[index]),
                forecast_chance=chance,
                forecast_date=forecast.dates[index].item(),
                frequency=forecast.frequency,
                statistic=forecast.statistic,
            )
    for episode in without_forecast.values():
        transitions.end_episode(episode, EndReason.EXPIRED)


def get_silence_stations(rule: Rule, stations: QuerySet[Station], is_named: bool) -> QuerySet[Station]:
    """Leave out stations with occasional samples, unless the rule names them or allows a long silence."""
    series = Series.objects.filter(parameter__in=get_parameter_ids(rule))
    if not is_named and timedelta(hours=rule.silence_hours) < MAX_DATA_AGE:
        series = series.filter(IS_CONTINUOUS)
    return stations.filter(pk__in=series.values("station"))


def _evaluate_silence_rule(transitions: Transitions, stations: QuerySet[Station]) -> None:
    rule, now = transitions.rule, transitions.now
    watched = get_silence_stations(rule, stations, rule.stations.exists())
    watched |= stations.filter(pk__in=list(transitions.open_episodes))
    last_values: dict[int, tuple[int, int]] = {}
    for parameter_id in get_parameter_ids(rule):  # one at a time, so that the index gives the order
        values = get_usable_values().filter(
            parameter=parameter_id, station=OuterRef("pk"), time__lte=int((now + MAX_CLOCK_ERROR).timestamp())
        )
        newest = [Subquery(values.order_by("-time").values(name)[:1]) for name in ("time", "clock")]
        for station_id, time, clock in watched.values_list("pk", *newest):
            if time is not None:
                last_values[station_id] = max(last_values.get(station_id, (time, clock)), (time, clock))
    for station_id, (time, clock) in last_values.items():
        last_at, is_date = datetime.fromtimestamp(time, UTC), clock == TimeKind.DATE
        deadline = last_at + timedelta(days=int(is_date), hours=rule.silence_hours)
        episode = transitions.open_episodes.get(station_id)
        if episode and now < deadline:
            transitions.end_episode(episode, EndReason.RECOVERED, last_at)
        elif not episode and deadline <= now < deadline + MAX_DATA_AGE:
            transitions.start_episode(station_id=station_id, started_at=last_at, is_date_only=is_date)
    for station_id in transitions.open_episodes.keys() - last_values.keys():
        transitions.end_episode(transitions.open_episodes[station_id], EndReason.WITHDRAWN)


def _evaluate_source_rule(transitions: Transitions) -> None:
    failing = {source.id: source for source in get_failing_sources()}
    for source_id in transitions.open_episodes.keys() - failing.keys():
        transitions.end_episode(transitions.open_episodes[source_id], EndReason.RECOVERED)
    latest_start = transitions.now - timedelta(minutes=transitions.rule.duration_minutes)
    for source in failing.values():
        if source.id not in transitions.open_episodes and source.since <= latest_start:
            transitions.start_episode(source_id=source.id, source_name=source.name, started_at=source.since)


_EVALUATORS: dict[str, Callable[[Transitions, QuerySet[Station]], None]] = {
    RuleKind.OBSERVED: evaluate_observed_rule,
    RuleKind.FORECAST: _evaluate_forecast_rule,
    RuleKind.SILENCE: _evaluate_silence_rule,
}
