"""The changes that one evaluation makes to a rule's episodes. They are computed first and saved together."""

from datetime import datetime, timedelta
from typing import Any

from alerts.messages import Event
from alerts.models import EndReason, Episode, Rule

# Older data starts no episode. A week allows for a laboratory's turnaround, or an outage over a holiday.
MAX_DATA_AGE = timedelta(days=7)
# A value dated further in the future is ignored. A day allows for any mistaken time zone.
MAX_CLOCK_ERROR = timedelta(days=1)
_UPDATED_FIELDS = ("worst_value", "last_breach_at", "ended_at", "end_reason", "end_value")


def get_open_episodes(rule: Rule, station_ids: list[int] | None = None) -> dict[int, Episode]:
    """Return those at `station_ids` (None: all) by station id or source id."""
    episodes = rule.episodes.filter(ended_at=None)
    if station_ids is not None:
        episodes = episodes.filter(station__in=station_ids)
    return {row.station_id or row.source_id or 0: row for row in episodes}


class Transitions:
    def __init__(self, rule: Rule, now: datetime, open_episodes: dict[int, Episode]) -> None:
        self.rule, self.now, self.open_episodes = rule, now, open_episodes
        self._started: list[Episode] = []
        self._changed: dict[int, Episode] = {}

    def start_episode(self, **fields: Any) -> Episode:
        episode = Episode(rule=self.rule, opened_at=self.now, **self.rule.get_condition_fields(), **fields)
        self._started.append(episode)
        return episode

    def update_episode(self, episode: Episode, **fields: Any) -> None:
        for name, value in fields.items():
            if episode.pk and getattr(episode, name) != value:
                self._changed[episode.pk] = episode
            setattr(episode, name, value)

    def end_episode(
        self, episode: Episode, reason: EndReason, time: datetime | None = None, value: float | None = None
    ) -> None:
        self.update_episode(episode, ended_at=time or self.now, end_reason=reason, end_value=value)

    def cancel_open_episodes(self) -> None:
        for episode in self.open_episodes.values():
            self.end_episode(episode, EndReason.CANCELLED)

    @property
    def has_changes(self) -> bool:
        return bool(self._started or self._changed)

    def save_changes(self) -> list[tuple[Event, Episode]]:
        """Store the episodes, and return the events to announce. Call in a transaction."""
        Episode.objects.bulk_update(self._changed.values(), _UPDATED_FIELDS, batch_size=100)
        Episode.objects.bulk_create(self._started, batch_size=100)
        events = [(episode, "ended") for episode in self._changed.values() if episode.ended_at]
        for episode in self._started:
            events += [(episode, "started"), *([(episode, "ended")] if episode.ended_at else [])]
        return [(Event(episode.pk, name), episode) for episode, name in events]
