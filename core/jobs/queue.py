"""Creating, cancelling and ending jobs. The Job table is the queue; notifications only wake workers."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone, translation

from core.accounts.models import User
from core.common.compiled_queries import CompiledModelQuery
from core.common.navigation import current_return_url
from core.jobs import broker, wakeup
from core.jobs.models import UNFINISHED, Job, JobQueue, Status

HEARTBEAT_SECONDS = 1
HEARTBEAT_TIMEOUT = timedelta(seconds=12)  # a worker with no heartbeat for this long is presumed dead
MAX_ATTEMPTS = 3
INSERT_BATCH_SIZE = 500

_IS_UNSTARTED = Q(status=Status.QUEUED, attempt=0)
_UNSTARTED_JOB_QUERY = CompiledModelQuery(Job, lambda **lookups: Q(_IS_UNSTARTED, **lookups), for_update=True)


def create_job(
    kind: str,
    arguments: Mapping[str, object],
    title: str,
    *,
    user: User | None = None,
    queue: JobQueue = JobQueue.QUICK,
    start_at: datetime | None = None,
    deduplication_key: str = "",
    is_automatic: bool = False,
) -> Job:
    """Insert a queued job. Apps call `JobType.enqueue`, which describes the parameters."""
    fields = {
        "arguments": dict(arguments),
        "title": title,
        "user": user,
        "lane": queue,
        "language": translation.get_language() or settings.LANGUAGE_CODE,
        "return_url": current_return_url.get(),
        "start_at": start_at,
        "is_automatic": is_automatic,
    }
    if deduplication_key:
        job, is_created = _create_or_merge_job(kind, deduplication_key, fields)
    else:
        job, is_created = Job.objects.create(kind=kind, **fields), True
    if is_created and start_at is None:  # otherwise the scheduler sends the notification when the job is due
        _notify_on_commit(queue)
    return job


@transaction.atomic
def _create_or_merge_job(kind: str, deduplication_key: str, fields: dict[str, Any]) -> tuple[Job, bool]:
    """Return the job and whether it is new. Its row lock keeps workers from it until the caller commits."""
    identity = {"kind": kind, "deduplication_key": deduplication_key}
    job, is_created = _UNSTARTED_JOB_QUERY.fetch_first(**identity), False
    if job is None:
        unstarted = Job.objects.select_for_update().filter(_IS_UNSTARTED)
        job, is_created = unstarted.get_or_create(**identity, defaults=fields)
    if not is_created:
        _merge_duplicate(job, fields["arguments"], fields["start_at"])
    return job, is_created


def _merge_duplicate(job: Job, arguments: Mapping[str, object], start_at: datetime | None) -> None:
    """Give the queued `job` the earlier of the two start times, and the union of each list argument."""
    merged_arguments = job.arguments | {
        name: list(dict.fromkeys([*job.arguments.get(name, []), *items]))
        for name, items in arguments.items()
        if isinstance(items, list)
    }
    earliest_start = job.start_at and start_at and min(job.start_at, start_at)
    if job.start_at and not earliest_start:
        _notify_on_commit(job.lane)
    if (merged_arguments, earliest_start) != (job.arguments, job.start_at):
        job.arguments, job.start_at = merged_arguments, earliest_start
        job.save(update_fields=["arguments", "start_at"])


def create_parts(parent: Job, kind: str, parts: Iterable[Mapping[str, object]]) -> int:
    """Queue a bulk job for each set of arguments in `parts`, and return the job count."""
    inherited = {name: getattr(parent, name) for name in ("title", "user_id", "language")}
    jobs = [
        Job(kind=kind, arguments=dict(arguments), lane=JobQueue.BULK, parent=parent, turn=index, **inherited)
        for index, arguments in enumerate(parts)
    ]
    Job.objects.bulk_create(jobs, INSERT_BATCH_SIZE)
    _notify_on_commit(JobQueue.BULK, len(jobs))
    return len(jobs)


def _notify_on_commit(queue: str, job_count: int = 1) -> None:
    if not job_count:
        return
    if settings.REDIS_URL:
        transaction.on_commit(lambda: broker.notify_workers(queue, job_count))
    else:
        transaction.on_commit(lambda: wakeup.notify_workers(queue))


def cancel_job(job: Job) -> None:
    """Cancel `job` and its parts. A worker stops at its next progress report, and cannot store a result."""
    fields = {"status": Status.CANCELLED, "finished_at": timezone.now()}
    with transaction.atomic():
        Job.objects.filter(pk=job.pk, status__in=UNFINISHED).update(**fields)
        update_parent_status(job)
    # A separate transaction avoids deadlock: a completing part locks its own row and then its parent's.
    job.parts.filter(status__in=UNFINISHED).update(**fields)


def fail_job(job: Job, row: QuerySet[Job], reason: str) -> None:
    """Mark `job` as failed, if `row` still selects it."""
    reason = reason.replace("\0", "")  # it may quote a file, and PostgreSQL cannot store NUL
    with transaction.atomic():
        if row.update(status=Status.FAILED, error=reason, finished_at=timezone.now()):
            update_parent_status(job)


def requeue_job(
    job: Job,
    row: QuerySet[Job],
    reason: str,
    max_attempts: int = MAX_ATTEMPTS,
    delay: timedelta = timedelta(),
) -> None:
    """Queue `job` again after `delay`, or fail it with `reason` if it has reached `max_attempts`."""
    if job.attempt >= max_attempts:
        fail_job(job, row, reason)
        return
    start_at = timezone.now() + delay if delay else job.start_at
    if row.update(status=Status.QUEUED, stage="", progress=0, curves={}, start_at=start_at) and not delay:
        _notify_on_commit(job.lane)


def get_due_jobs(queues: Sequence[str] = JobQueue.values) -> QuerySet[Job]:
    """Return the queued jobs whose start time has passed, in execution order."""
    is_due = Q(start_at=None) | Q(start_at__lte=timezone.now())
    return Job.objects.filter(is_due, status=Status.QUEUED, lane__in=queues).order_by("-lane", "turn", "id")


def get_stale_jobs() -> QuerySet[Job]:
    """Return running jobs past HEARTBEAT_TIMEOUT, by the database's clock: workers' clocks may differ."""
    return Job.objects.filter(status=Status.RUNNING, heartbeat_at__lt=Now() - HEARTBEAT_TIMEOUT)


def update_parent_status(part: Job) -> None:
    """Update the progress of `part`'s parent, and finish it with its last part. Call in a transaction."""
    if part.parent_id is None:
        return
    parent = Job.objects.select_for_update().filter(pk=part.parent_id, status=Status.RUNNING).first()
    if parent is None:
        return
    counts = dict(parent.parts.values_list("status").annotate(Count("id")))
    finished_count = sum(count for status, count in counts.items() if status not in UNFINISHED)
    parent.progress = finished_count / sum(counts.values())
    if parent.progress == 1:
        precedence = (Status.FAILED, Status.CANCELLED, Status.SUCCEEDED)
        parent.status = next(status for status in precedence if status in counts)
        parent.error = parent.parts.exclude(error="").values_list("error", flat=True).first() or ""
        parent.finished_at = timezone.now()
        for result in parent.parts.order_by("id").values_list("result", flat=True):
            _merge_result(parent.result, result)
    parent.save(update_fields=["progress", "status", "error", "finished_at", "result"])


def _merge_result(parent_result: dict[str, Any], part_result: dict[str, Any]) -> None:
    """Add the lists and dictionaries in `part_result` to those of the same name in `parent_result`."""
    for name, value in part_result.items():
        if isinstance(value, list):
            parent_result.setdefault(name, []).extend(value)
        elif isinstance(value, dict):
            parent_result.setdefault(name, {}).update(value)
