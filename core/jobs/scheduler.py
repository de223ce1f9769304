"""Requeueing, periodic jobs and cleanup. Any number of schedulers may run at once."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import Error, connection, transaction
from django.db.models import Count, Q
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from core.common.compiled_queries import CompiledQuery
from core.common.scratch import delete_abandoned_directories
from core.common.submissions import delete_expired_submissions
from core.jobs import broker, health, queue, registry, retention, wakeup
from core.jobs.models import UNFINISHED, Job

logger = logging.getLogger(__name__)
ROUND_SECONDS = 2 * queue.HEARTBEAT_SECONDS
CLEANUP_INTERVAL = timedelta(hours=1)
PERIODIC_JOB_CHECK_INTERVAL = timedelta(seconds=20)

_UNFINISHED_JOB_QUERY = CompiledQuery(lambda: Job.objects.filter(status__in=UNFINISHED).values_list("pk")[:1])


def requeue_stale_jobs(previous_stale_ids: set[int]) -> set[int]:
    """Requeue the jobs that are stale and in `previous_stale_ids`, and return the ids that are stale now.

    An outage or a long write also blocks the heartbeats of live workers. A job must therefore be stale
    in two consecutive iterations in which the database was writable.
    """
    if not queue.get_stale_jobs().exists():
        return set()
    with transaction.atomic():
        stale_jobs = list(queue.get_stale_jobs().select_for_update(skip_locked=True))
    for job in (job for job in stale_jobs if job.pk in previous_stale_ids):
        with translation.override(job.language):
            reason = _("The worker stopped %(times)d times during this job. It may have run out of memory.")
        queue.requeue_job(
            job,
            queue.get_stale_jobs().filter(pk=job.pk),
            reason % {"times": job.attempt},
            registry.get_max_attempts(job.kind),
        )
    return {job.pk for job in stale_jobs}


def resend_notifications() -> None:
    """Notify workers of due jobs that have no message: delayed jobs, and messages that Redis lost."""
    for lane, job_count in queue.get_due_jobs().order_by().values_list("lane").annotate(Count("id")):
        if not settings.REDIS_URL:
            wakeup.notify_workers(lane)
            continue
        message_count = broker.count_pending_messages(lane)
        if message_count is not None and message_count < job_count:
            broker.notify_workers(lane, job_count - message_count)


def enqueue_periodic_jobs() -> None:
    """Enqueue each periodic job that is not pending and was last enqueued at least its interval ago."""
    for job_type in registry.load_job_types().values():
        if job_type.interval is None or not job_type.is_needed():
            continue
        is_current = Q(status__in=UNFINISHED) | Q(created_at__gt=timezone.now() - job_type.interval)
        if not Job.objects.filter(is_current, kind=job_type.kind).exists():
            job_type.enqueue({}, str(job_type.title or job_type.kind), deduplication_key="periodic")


def delete_expired_rows() -> None:
    """Delete expired sessions, submissions and jobs, and abandoned scratch directories."""
    SessionStore.clear_expired()
    delete_expired_submissions()
    delete_abandoned_directories(settings.DATA_DIR)
    delete_abandoned_directories(settings.DATA_DIR / "backups")
    retention.delete_expired_jobs()


class Scheduler:
    """The state that lasts between rounds. Each query of a round adds to an idle server's CPU time."""

    def __init__(self) -> None:
        self.stale_job_ids: set[int] = set()
        self._last_run_times: dict[Callable[[], None], datetime] = {}

    def run_round(self) -> None:
        if _UNFINISHED_JOB_QUERY.fetch_rows():
            self.stale_job_ids = requeue_stale_jobs(self.stale_job_ids)
            resend_notifications()
        else:
            self.stale_job_ids = set()
        self._run_task_if_due(enqueue_periodic_jobs, PERIODIC_JOB_CHECK_INTERVAL)
        for task, interval in registry.SCHEDULER_TASKS.items():
            self._run_task_if_due(task, interval)
        self._run_task_if_due(delete_expired_rows, CLEANUP_INTERVAL)
        self._run_task_if_due(health.record_scheduler_heartbeat, health.SCHEDULER_HEARTBEAT_INTERVAL)

    def _run_task_if_due(self, task: Callable[[], None], interval: timedelta) -> None:
        now, last_run_at = timezone.now(), self._last_run_times.get(task)
        if last_run_at is None or abs(now - last_run_at) >= interval:  # the clock may have been set back
            self._last_run_times[task] = now
            task()


def run_scheduler(stop_event: threading.Event) -> None:
    scheduler = Scheduler()
    while not stop_event.is_set():
        try:
            scheduler.run_round()
        except Error as error:
            logger.warning("The scheduler is waiting for the database: %s", error)
            connection.close()
            scheduler.stale_job_ids = set()
        except Exception:
            logger.exception("A round of the scheduler failed")
        stop_event.wait(ROUND_SECONDS)


@contextmanager
def run_in_background() -> Iterator[None]:
    registry.load_job_types()  # before the thread starts, since concurrent imports can deadlock
    with suppress(Error):  # pages are still served when the disk is full
        health.record_server_start()
    stop_event = threading.Event()
    threading.Thread(target=run_scheduler, args=[stop_event], daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()
