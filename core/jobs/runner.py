"""Job execution, shared by Celery workers and local workers."""

import logging
import math
import threading
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import Error, connection, transaction
from django.db.models import F
from django.db.models.functions import Now
from django.urls import get_resolver
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from core.common.exceptions import DomainError, describe_outage, is_connection_error
from core.common.locks import lock_guard
from core.jobs import queue, registry, retention
from core.jobs.models import Job, JobQueue, Status

logger = logging.getLogger(__name__)
REPORT_SECONDS = 0.15


class JobInterruptedError(Exception):
    """The job was cancelled, or another attempt has taken it over."""


class JobContext:
    """One attempt at a job, as its handler sees it."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.row = Job.objects.filter(pk=job.pk, lease=job.lease, status=Status.RUNNING)
        self.is_finished = False
        self._curves: dict[str, list[float]] = {}
        self._reported_at = 0.0

    def report(self, stage: str, progress: float, errors: Mapping[str, float] | None = None) -> None:
        """Show progress, and one more epoch of each named curve. Cheap enough to call in a loop."""
        for name, error in (errors or {}).items():
            if math.isfinite(error):  # JSON has no NaN
                self._curves.setdefault(name, []).append(float(error))
        if time.monotonic() - self._reported_at >= REPORT_SECONDS:
            self._update_row(stage=stage, progress=progress)
            self._reported_at = time.monotonic()

    @contextmanager
    def complete_job(self) -> Iterator[dict[str, Any]]:
        """Yield the result to fill in. It commits atomically with the block's writes and the status."""
        result: dict[str, Any] = {}
        with transaction.atomic():
            self._update_row()  # locks the row against cancellation and requeueing
            yield result
            self._update_row(status=Status.SUCCEEDED, progress=1, result=result, finished_at=timezone.now())
            queue.update_parent_status(self.job)
        self.is_finished = True

    def split(
        self,
        job_type: registry.JobType,
        parts: Iterable[Mapping[str, object]],
        stage: str,
        **result: Any,
    ) -> None:
        """Queue a `job_type` job for each set of arguments in `parts`. This job finishes with the last."""
        with transaction.atomic():
            self._update_row()
            part_count = queue.create_parts(self.job, job_type.kind, parts)
            if part_count:
                self._update_row(heartbeat_at=None, stage=stage, progress=0, result=result)
        self.is_finished = bool(part_count)

    def verify_lease(self) -> None:
        """Raise `JobInterruptedError` if the job was cancelled, taken over or removed by a restore."""
        if not self.is_finished and not self.row.exists():
            raise JobInterruptedError

    def _update_row(self, **fields: Any) -> None:
        if not self.row.update(**{"heartbeat_at": Now(), "curves": self._curves} | fields):
            raise JobInterruptedError


def load_handlers() -> None:
    """Import the handlers and views at worker start-up, so that the first job does not wait for them."""
    registry.load_job_types()
    load_views()  # a result names its page, and would load them with the database locked


def load_views() -> None:
    get_resolver().reverse_dict  # noqa: B018


def run_next_job(queues: Sequence[str] = JobQueue.values) -> bool:
    """Run the next due job in `queues`. Return False if there is none."""
    while job_id := queue.get_due_jobs(queues).values_list("id", flat=True).first():
        if run_job(job_id):
            return True
    return False


def run_job(job_id: int) -> bool:
    """Claim and run a queued job. Return False if another worker has claimed it."""
    with transaction.atomic():
        queued_row = Job.objects.filter(pk=job_id, status=Status.QUEUED)
        if not queued_row.update(
            status=Status.RUNNING, attempt=F("attempt") + 1, heartbeat_at=Now(), lease=uuid.uuid4()
        ):
            return False
        context = JobContext(Job.objects.get(pk=job_id))
    with (
        translation.override(context.job.language),
        _send_heartbeats(context),
        lock_guard.set(context.verify_lease),
    ):
        try:
            registry.load_job_types()[context.job.kind].handler(context, **context.job.arguments)
            if not context.is_finished:
                with context.complete_job():
                    pass
        except JobInterruptedError:
            pass
        except Exception as error:
            _record_failure(context, error)
    if context.job.is_automatic:
        retention.delete_surplus_automatic_jobs(context.job.kind)
    return True


def _record_failure(context: JobContext, error: Exception) -> None:
    """Retry or fail the job. If this write fails too, the heartbeat expires and the scheduler requeues it."""
    job_type = registry.load_job_types().get(context.job.kind)
    if job_type and isinstance(error, job_type.retry_on):
        delay = job_type.retry_delay * 2 ** (context.job.attempt - 1)
        queue.requeue_job(
            context.job, context.row, _describe_error(context, error), job_type.max_attempts, delay
        )
    elif is_connection_error(error):
        logger.warning("Job %s lost the database: %s", context.job.pk, error)
        connection.close()
        reason = _("The database failed %(times)d times during this job. The stored data is as it was.")
        queue.requeue_job(
            context.job,
            context.row,
            reason % {"times": context.job.attempt},
            registry.get_max_attempts(context.job.kind),
        )
    else:
        queue.fail_job(context.job, context.row, _describe_error(context, error))


def _describe_error(context: JobContext, error: Exception) -> str:
    """Return the message for the user, and log `error` if it is unexpected."""
    if isinstance(error, DomainError):
        return str(error)
    logger.error("Job %s crashed", context.job.pk, exc_info=error)
    reason = _("The job stopped on an unexpected error (%(error)s). The server's log has the details.")
    return describe_outage(error) or reason % {"error": type(error).__name__}


@contextmanager
def _send_heartbeats(context: JobContext) -> Iterator[None]:
    stop_event = threading.Event()

    def send_until_stopped() -> None:
        while not stop_event.wait(queue.HEARTBEAT_SECONDS):
            try:
                context.row.exclude(heartbeat_at=None).update(heartbeat_at=Now())
            except Error:
                connection.close()  # the next beat connects again
        connection.close()

    threading.Thread(target=send_until_stopped, daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()
