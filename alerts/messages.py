"""The sentences about rules and episodes, in the active language."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from alerts.models import Condition, Direction, EndReason, Episode, RuleKind
from core.common.formatting import format_exact, format_percent, format_probability, format_significant
from forecasting.messages import format_period
from measurements.models import Layer

MAX_SUBJECT_LENGTH = 200


class Event(NamedTuple):
    episode_id: int
    name: str  # "started" or "ended"


class EpisodeEvent(NamedTuple):
    episode: Episode
    name: str

    @property
    def text(self) -> str:
        sentence = describe_start(self.episode) if self.name == "started" else describe_end(self.episode)
        return f"{format_subject_name(self.episode)}: {sentence}"


def load_events(event_lists: Iterable[list[Event]]) -> list[list[EpisodeEvent]]:
    """Resolve stored events in one query. Those of a deleted rule or station are left out."""
    event_lists = list(event_lists)
    ids = {episode_id for events in event_lists for episode_id, _name in events}
    episodes = Episode.objects.select_related("station", "parameter").in_bulk(ids)
    return [
        [EpisodeEvent(episodes[pk], name) for pk, name in events if pk in episodes] for events in event_lists
    ]


def format_subject_name(episode: Episode) -> str:
    """Return the station or the source, on one line."""
    station = episode.station
    name = f"{station.name} ({station.code})" if station and station.name else str(episode)
    return " ".join(name.split())


def format_time(episode: Episode, time: datetime) -> str:
    """Format `time` on the station's clock, with its offset."""
    if episode.is_date_only and time.timestamp() % 86_400 == 0:
        return date_format(time.astimezone(UTC), "j M Y")
    local_time = time.astimezone(episode.station.zone if episode.station else timezone.get_default_timezone())
    return f"{date_format(local_time, 'j M Y H:i')} UTC{local_time:%:z}".removesuffix("+00:00")


def format_amount(condition: Condition, number: str) -> str:
    return f"{number} {condition.parameter.unit if condition.parameter else ''}".rstrip()


def _format_value(condition: Condition, value: float | None) -> str:
    """Three significant digits, or all of them where rounding would give the threshold."""
    text = format_significant(value)
    if value is not None and text == format_significant(condition.threshold):
        text = format_significant(value, 6).rstrip("0").rstrip(".,") if value % 1 else text
    return format_amount(condition, text)


def _get_condition_values(condition: Condition) -> dict[str, object]:
    parameter = str(condition.parameter or "")
    limit = _("below %(threshold)s") if condition.direction == Direction.BELOW else _("above %(threshold)s")
    if condition.threshold is None:
        limit = _("below the station's threshold")
    return {
        "parameter": f"{parameter} ({Layer.BOTTOM.label})" if condition.layer == Layer.BOTTOM else parameter,
        "limit": limit
        % {"threshold": format_amount(condition, format_exact(float(condition.threshold or 0)))},
        "minutes": condition.duration_minutes,
        "level": format_percent(condition.chance),
        "days": condition.days,
        "hours": condition.silence_hours,
    }


def describe_condition(condition: Condition) -> str:
    match condition.kind:
        case RuleKind.OBSERVED if condition.duration_minutes:
            text = _("%(parameter)s %(limit)s for %(minutes)d min")
        case RuleKind.OBSERVED:
            text = _("%(parameter)s %(limit)s")
        case RuleKind.FORECAST:
            text = ngettext(
                "%(parameter)s %(limit)s within %(days)d day, with a chance of %(level)s or more",
                "%(parameter)s %(limit)s within %(days)d days, with a chance of %(level)s or more",
                condition.days,
            )
        case RuleKind.SILENCE:
            text = _("%(parameter)s: no usable value for %(hours)d h")
        case _:
            text = _("A source fails for %(minutes)d min")
    return text % _get_condition_values(condition)


def describe_start(episode: Episode) -> str:
    values = _get_condition_values(episode) | {
        "time": format_time(episode, episode.started_at),
        "value": f"{episode.qualifier} {_format_value(episode, episode.value)}".lstrip(),
    }
    match episode.kind:
        case RuleKind.OBSERVED:
            text = _("%(parameter)s was %(value)s on %(time)s, %(limit)s.")
            if not episode.ended_at and episode.worst_value != episode.value:
                values["worst"] = _format_value(episode, episode.worst_value)
                text += " " + _("The worst value so far is %(worst)s.")
        case RuleKind.FORECAST:
            assert episode.forecast_date
            statistics = {"minimum": _("daily minimum"), "maximum": _("daily maximum")}
            values |= {
                "chance": format_probability(episode.forecast_chance),
                "period": format_period(episode.forecast_date, episode.frequency),
                "statistic": statistics.get(episode.statistic, _("mean")),
            }
            text = _(
                "%(parameter)s (%(statistic)s) is forecast at %(value)s for %(period)s. "
                "The chance that it is %(limit)s is %(chance)s."
            )
        case RuleKind.SILENCE:
            text = _("%(parameter)s has had no usable value since %(time)s.")
        case _:
            text = _("The source has been failing since %(time)s.")
    return text % values


def describe_end(episode: Episode) -> str:
    assert episode.ended_at
    values = _get_condition_values(episode) | {
        "time": format_time(episode, episode.ended_at),
        "start": format_time(episode, episode.started_at),
        "value": _format_value(episode, episode.end_value),
        "worst": _format_value(episode, episode.worst_value),
        "chance": format_probability(episode.end_value) if episode.kind == RuleKind.FORECAST else "",
    }
    match episode.end_reason, episode.kind:
        case EndReason.WITHDRAWN, _:
            text = _("The alert of %(start)s is withdrawn: its values were flagged, corrected or removed.")
        case EndReason.EXPIRED, _:
            text = _("The alert of %(start)s has expired: there is no current forecast to confirm or end it.")
        case EndReason.CANCELLED, _:
            text = _("The alert of %(start)s is cancelled: its rule was changed or no longer applies.")
        case _, RuleKind.OBSERVED:
            text = _("%(parameter)s had recovered to %(value)s on %(time)s. The worst value was %(worst)s.")
        case _, RuleKind.FORECAST:
            text = _("%(parameter)s: the chance that it is %(limit)s had fallen to %(chance)s on %(time)s.")
        case _, RuleKind.SILENCE:
            text = _("%(parameter)s has values again, the latest from %(time)s.")
        case _:
            text = _("The source was no longer failing on %(time)s.")
    return text % values


def build_replay_rows(kind: str, result: Mapping[str, Any]) -> list[tuple[str, list[float | None]]]:
    """Return the label and values of each count in a replay's `result` that applies to `kind`."""
    labels = {"warning_count": _("Alerts")}
    if kind != RuleKind.SILENCE:
        labels |= {
            "caught_count": _("Events caught"),
            "missed_count": _("Events missed"),
            "false_alarm_count": _("False alarms"),
            "median_notice_hours": _("Median notice (hours)"),
        }
    if kind == RuleKind.FORECAST:
        labels |= {
            "hit_days": _("Days with a correct alert"),
            "missed_days": _("Days that lacked an alert"),
            "false_alarm_days": _("Days with a false alert"),
        }
    scores = [score for score in (result["score"], result["persistence"]) if score]
    return [(label, [score[name] for score in scores]) for name, label in labels.items()]


def format_subject(events: list[EpisodeEvent]) -> str:
    if len({event.episode.pk for event in events}) > 1:
        started_count = sum(event.name == "started" for event in events)
        text = _("Alerts: %(started)d started, %(ended)d ended")
        return text % {"started": started_count, "ended": len(events) - started_count}
    episode = events[0].episode
    if len(events) > 1:
        label = _("Alert, already over")
    elif events[0].name == "started":
        label = _("Alert")
    else:
        label = _("All clear") if episode.end_reason == EndReason.RECOVERED else _("Alert closed")
    subject = f"{label}: {format_subject_name(episode)} – {describe_condition(episode)}"
    return " ".join(subject.split())[:MAX_SUBJECT_LENGTH]
