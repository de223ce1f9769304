"""Evaluation of `observed` rules."""

from datetime import timedelta

import numpy as np
from django.db.models import Max, QuerySet

from alerts import detection
from alerts.detection import Breach
from alerts.episodes import MAX_CLOCK_ERROR, MAX_DATA_AGE, Transitions
from alerts.models import Direction, EndReason, Episode, Rule
from alerts.readings import Readings, get_limits, get_parameter_ids, get_usable_values, load_readings
from measurements.qc.selectors import QcSettings, load_settings
from stations.models import Station

# An episode that was already over when its values arrived is reported if it ended within this time.
MAX_ENDED_AGE = timedelta(days=1)
# A sudden fall waits for the next readings, which may show it to be a spike, for at most this long.
CONFIRMATION_TIMEOUT = timedelta(hours=3)


def evaluate_observed_rule(transitions: Transitions, stations: QuerySet[Station]) -> None:
    rule, now = transitions.rule, transitions.now
    parameter_ids = get_parameter_ids(rule)
    since = int((now - MAX_DATA_AGE - timedelta(minutes=rule.duration_minutes)).timestamp())
    until = int((now + MAX_CLOCK_ERROR).timestamp())
    lookup = "value__lte" if rule.direction == Direction.BELOW else "value__gte"
    past_values = get_usable_values().filter(
        parameter__in=parameter_ids,
        station__in=stations,
        time__range=(since, until),
        **{lookup: rule.threshold},
    )
    last_breaches = dict(past_values.values_list("station").annotate(Max("time")))
    if not (candidate_ids := last_breaches.keys() | transitions.open_episodes.keys()):
        return
    recovered = rule.episodes.filter(end_reason=EndReason.RECOVERED, station__in=candidate_ids)
    previous_ends = {
        station_id: int(ended_at.timestamp())
        for station_id, ended_at in recovered.values_list("station").annotate(Max("ended_at"))
    }
    station_ids = {pk for pk, time in last_breaches.items() if time > previous_ends.get(pk, 0)}
    qc_settings = load_settings()
    for station in Station.objects.filter(pk__in=station_ids | set(transitions.open_episodes)):
        previous_end = previous_ends.get(station.pk)
        if episode := transitions.open_episodes.get(station.pk):
            _update_episode(transitions, episode, station, parameter_ids, until)
            if episode.ended_at is None:
                continue
            if episode.end_reason == EndReason.RECOVERED:
                previous_end = int(episode.ended_at.timestamp())
        readings = load_readings(rule, station, parameter_ids, since, until)
        readings = _drop_provisional_readings(transitions, readings, station, parameter_ids, qc_settings)
        _open_episodes(transitions, station, readings, previous_end)


def _update_episode(
    transitions: Transitions, episode: Episode, station: Station, parameter_ids: list[int], until: int
) -> None:
    """Read on from the latest breach, or from the episode's start if that value no longer counts."""
    limits = get_limits(episode)
    for start in dict.fromkeys([episode.last_breach_at or episode.started_at, episode.started_at]):
        readings = load_readings(episode, station, parameter_ids, int(start.timestamp()), until)
        if len(breach_indices := np.flatnonzero(readings.values < limits.threshold)):
            break
    else:
        transitions.end_episode(episode, EndReason.WITHDRAWN)
        return
    if start == episode.started_at:
        episode.worst_value = None
    readings = readings[int(breach_indices[0]) :]
    breaches = detection.find_breaches(
        readings.times, readings.values, readings.spans, limits, open_is_relapse=episode.is_relapse
    )
    _apply_breach(transitions, episode, readings, breaches[0])


def _drop_provisional_readings(
    transitions: Transitions,
    readings: Readings,
    station: Station,
    parameter_ids: list[int],
    qc_settings: QcSettings,
) -> Readings:
    rule, now = transitions.rule, transitions.now
    assert rule.parameter_id
    config = qc_settings.build_config(rule.parameter_id, station.pk)
    settled_count = detection.count_settled_readings(readings.times, readings.values, config)
    if settled_count == len(readings.times):
        return readings
    newest = get_usable_values().filter(
        parameter__in=parameter_ids, station=station, time=int(readings.times[-1])
    )
    is_waiting = newest.filter(batch__published_at__gt=now - CONFIRMATION_TIMEOUT).exists()
    return readings[:settled_count] if is_waiting else readings


def _open_episodes(
    transitions: Transitions, station: Station, readings: Readings, previous_end: int | None
) -> None:
    rule = transitions.rule
    earliest_end = max(transitions.now - MAX_ENDED_AGE, rule.created_at)
    for breach in detection.find_breaches(
        readings.times, readings.values, readings.spans, get_limits(rule), previous_end=previous_end
    ):
        if breach.end is not None and readings.get_time(breach.end) < earliest_end:
            continue
        qualifier = "<" if rule.direction == Direction.BELOW else ">"
        episode = transitions.start_episode(
            station=station,
            started_at=readings.get_time(breach.first),
            is_date_only=bool(readings.is_date[breach.first]),
            value=_to_value(rule, readings.values[breach.first]),
            qualifier=qualifier if readings.is_censored[breach.first] else "",
            is_relapse=breach.is_relapse,
        )
        _apply_breach(transitions, episode, readings, breach)


def _apply_breach(transitions: Transitions, episode: Episode, readings: Readings, breach: Breach) -> None:
    rule, values = transitions.rule, readings.values[breach.first : breach.end]
    last_breach = breach.first + int(np.flatnonzero(values < get_limits(rule).threshold)[-1])
    previous_worst = np.inf if episode.worst_value is None else rule.sign * episode.worst_value
    transitions.update_episode(
        episode,
        worst_value=_to_value(rule, min(values.min(), previous_worst)),
        last_breach_at=readings.get_time(last_breach),
    )
    if breach.end is not None:
        end_value = _to_value(rule, readings.values[breach.end])
        transitions.end_episode(episode, EndReason.RECOVERED, readings.get_time(breach.end), end_value)


def _to_value(rule: Rule, signed_value: float) -> float:
    """Undo the sign, and the offset of one unit in the last place that a censored value has."""
    return float(f"{rule.sign * signed_value:z.12g}")
