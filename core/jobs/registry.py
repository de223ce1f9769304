"""Job types. An app registers each on its handler, in its `jobs.py` or in a module which that imports."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

from django.utils.module_loading import autodiscover_modules

from core.accounts.models import User
from core.jobs.models import Job, JobQueue
from core.jobs.queue import MAX_ATTEMPTS, create_job

type Handler = Callable[..., None]  # handler(context: JobContext, **arguments)

DEFAULT_RETRY_DELAY = timedelta(seconds=30)
JOB_TYPES: dict[str, JobType] = {}  # by kind
SCHEDULER_TASKS: dict[Callable[[], None], timedelta] = {}  # with the interval of each


@dataclass(frozen=True)
class JobType:
    """A handler with its options, which `register_job` describes."""

    kind: str
    handler: Handler
    queue: JobQueue
    interval: timedelta | None
    title: object
    retry_on: tuple[type[Exception], ...]
    max_attempts: int
    retry_delay: timedelta
    is_needed: Callable[[], bool]
    is_automatic: bool

    def enqueue(
        self,
        arguments: Mapping[str, object],
        title: str,
        *,
        user: User | None = None,
        queue: JobQueue | None = None,
        start_at: datetime | None = None,
        deduplication_key: str = "",
    ) -> Job:
        """Queue a call of the handler with the JSON `arguments`, to start no earlier than `start_at`.

        If a job of this kind with the same non-empty `deduplication_key` has not started, return that job.
        Each list in its arguments gains the items that only the list of that name in `arguments` has.
        """
        return create_job(
            self.kind,
            arguments,
            title,
            user=user,
            queue=queue or self.queue,
            start_at=start_at,
            deduplication_key=deduplication_key,
            is_automatic=self.is_automatic,
        )


def register_job(
    kind: str,
    *,
    queue: JobQueue = JobQueue.QUICK,
    interval: timedelta | None = None,
    title: object = "",
    retry_on: tuple[type[Exception], ...] = (),
    max_attempts: int = MAX_ATTEMPTS,
    retry_delay: timedelta = DEFAULT_RETRY_DELAY,
    is_needed: Callable[[], bool] = lambda: True,
    is_automatic: bool = False,
) -> Callable[[Handler], JobType]:
    """Register the decorated handler. Queued jobs store `kind` and the handler's parameter names.

    With `interval`, the scheduler enqueues the job that often, with no arguments and the lazy `title`,
    for as long as `is_needed` returns True.
    An exception in `retry_on` queues the job again after `retry_delay`, which doubles with each attempt.
    `is_automatic` marks jobs that no user starts. They are listed apart, and only the newest few are kept.
    """

    def register_handler(handler: Handler) -> JobType:
        if kind in JOB_TYPES:
            raise ValueError(f"Job kind {kind!r} is already registered.")
        JOB_TYPES[kind] = JobType(
            kind,
            handler,
            queue,
            interval,
            title,
            retry_on,
            max_attempts,
            retry_delay,
            is_needed,
            is_automatic,
        )
        return JOB_TYPES[kind]

    return register_handler


def register_scheduler_task(task: Callable[[], None], interval: timedelta = timedelta()) -> None:
    """Have every scheduler call `task` each `interval`, or else in each round. It must return quickly."""
    SCHEDULER_TASKS[task] = interval


@cache
def load_job_types() -> Mapping[str, JobType]:
    """Import every app's `jobs.py`. Only workers and schedulers call this, so commands start quickly."""
    autodiscover_modules("jobs")
    return JOB_TYPES


def get_max_attempts(kind: str) -> int:
    job_type = load_job_types().get(kind)
    return job_type.max_attempts if job_type else MAX_ATTEMPTS
