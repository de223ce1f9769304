"""Starts the pulls that are due. Each waits for its service in a thread of the scheduler's process.

No worker waits for the network, so a slow source holds up no job and no other source. A pull that finds
nothing new creates no job at all.
"""

import threading
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import connection
from django.db.models.functions import Now
from django.utils import timezone

from core.common.compiled_queries import CompiledQuery
from measurements.models import BatchState
from sources import pulls
from sources.connectors.base import PULL_TIMEOUT_SECONDS, FetchResult
from sources.exceptions import SourceError
from sources.models import BLOCKED_STATES, Delivery, Source

MAX_STARTS_PER_ROUND = 20
MAX_THREADS = 250  # each holds two file descriptors, of a usual limit of 1024
# A blocked file system or resolver is not subject to the HTTP timeouts.
MAX_PULL_DURATION = timedelta(seconds=PULL_TIMEOUT_SECONDS + 60)

# The only query of an idle round.
_DUE_SOURCE_QUERY = CompiledQuery(
    lambda now: Source.objects.filter(is_enabled=True, next_run_at__lte=now).values_list("pk")[:1]
)


@dataclass(frozen=True)
class _RunningPull:
    source: Source
    thread: threading.Thread
    started_at: datetime = field(default_factory=timezone.now)


def enqueue_answered_imports() -> None:
    """Resume the sources whose blocked file an admin has imported."""
    answered = Delivery.objects.filter(
        state__in=BLOCKED_STATES, batch__state__in=[BatchState.PUBLISHED, BatchState.UNDONE]
    )
    for source in Source.objects.filter(pk__in=answered.values("source"), is_draft=False):
        pulls.enqueue_import(source)


class Poller:
    def __init__(self) -> None:
        self.running: list[_RunningPull] = []

    def run_round(self) -> None:
        self._renew_leases()
        if _DUE_SOURCE_QUERY.fetch_rows(now=connection.ops.adapt_datetimefield_value(timezone.now())):
            self._start_due_pulls()

    def _renew_leases(self) -> None:
        self.running = [pull for pull in self.running if pull.thread.is_alive()]
        for pull in list(self.running):
            if timezone.now() - pull.started_at > MAX_PULL_DURATION:
                result = FetchResult(pull.source.cursor, error=SourceError("pull_timeout"))
                pulls.store_result(pull.source, result, [], pull.started_at)
                self.running.remove(pull)
        if leases := [pull.source.lease for pull in self.running]:
            Source.objects.filter(lease__in=leases).update(lease_expires_at=Now() + pulls.LEASE_DURATION)

    def _start_due_pulls(self) -> None:
        due = pulls.get_claimable_sources().filter(next_run_at__lte=timezone.now())
        count = min(MAX_STARTS_PER_ROUND, MAX_THREADS - len(self.running))
        for source_id in list(due.order_by("-is_draft", "next_run_at").values_list("pk", flat=True)[:count]):
            if (source := pulls.claim_source(due, source_id)) and (fetch := pulls.prepare_fetch(source)):
                thread = threading.Thread(target=pulls.run_fetch, args=[source, fetch], daemon=True)
                thread.start()
                self.running.append(_RunningPull(source, thread))
