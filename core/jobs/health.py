"""Whether background work is being done, for /healthz and for the admins' pages."""

from datetime import timedelta
from enum import StrEnum

from django.db.models import Exists, Q, QuerySet, Value
from django.db.models.functions import Coalesce, Now
from django.http import HttpRequest
from django.utils import timezone
from django.utils.functional import SimpleLazyObject
from django.utils.translation import gettext_lazy as _

from core.accounts.models import Role
from core.accounts.permissions import has_role
from core.jobs.models import Job, SchedulerHeartbeat, Status

SCHEDULER_HEARTBEAT_INTERVAL = timedelta(seconds=15)
SCHEDULER_TIMEOUT = timedelta(seconds=60)
QUEUE_TIMEOUT = timedelta(seconds=15)


class Problem(StrEnum):
    """The value is the status that /healthz reports."""

    NO_WORKER = "no worker is taking jobs"
    NO_SCHEDULER = "the scheduler is not running"


ADMIN_MESSAGES = {
    Problem.NO_WORKER: _(
        "Jobs are waiting and no worker is taking them, so imports and forecasts are held up. "
        "Check the server's log, and that the workers are running."
    ),
    Problem.NO_SCHEDULER: _(
        "The scheduler has stopped or keeps failing, so interrupted jobs are not run again. "
        "Check the server's log, and restart it."
    ),
}


def record_scheduler_heartbeat() -> None:
    if not SchedulerHeartbeat.objects.update(recorded_at=Now()):
        SchedulerHeartbeat.objects.get_or_create(pk=1, defaults={"recorded_at": Now()})


def record_server_start() -> None:
    """Restart both timeouts: time during which the server was stopped does not indicate a problem."""
    fields = {"recorded_at": Now(), "server_started_at": timezone.now()}
    SchedulerHeartbeat.objects.update_or_create(pk=1, defaults=fields)


def get_stalled_jobs() -> QuerySet[Job]:
    """Return the jobs that have been due for QUEUE_TIMEOUT, if no job ran and no server started since."""
    cutoff = timezone.now() - QUEUE_TIMEOUT
    is_running = Q(status=Status.RUNNING, heartbeat_at__gt=Now() - SCHEDULER_TIMEOUT)
    active_jobs = Job.objects.filter(is_running | Q(finished_at__gt=cutoff))
    recent_starts = SchedulerHeartbeat.objects.filter(server_started_at__gt=cutoff)
    return Job.objects.alias(due_at=Coalesce("start_at", "created_at")).filter(
        ~Exists(active_jobs), ~Exists(recent_starts), status=Status.QUEUED, due_at__lt=cutoff
    )


def get_problems() -> list[Problem]:
    """Return the current problems, in one query."""
    cutoff = Now() - SCHEDULER_TIMEOUT
    no_worker, no_scheduler = Value(Problem.NO_WORKER.value), Value(Problem.NO_SCHEDULER.value)
    stale_heartbeats = SchedulerHeartbeat.objects.filter(recorded_at__lt=cutoff)
    # These also reveal a scheduler that was never started, which has no heartbeat.
    abandoned_jobs = Job.objects.filter(
        ~Exists(SchedulerHeartbeat.objects.all()), status=Status.RUNNING, heartbeat_at__lt=cutoff
    )
    rows = (
        get_stalled_jobs()
        .values_list(no_worker)
        .union(stale_heartbeats.values_list(no_scheduler), abandoned_jobs.values_list(no_scheduler))
    )
    return sorted(Problem(value) for (value,) in rows)


def get_health_context(request: HttpRequest) -> dict[str, object]:
    """A context processor. It is lazy, so that only a whole page runs the query."""
    if not hasattr(request, "user") or not has_role(request.user, Role.ADMIN):
        return {}
    return {"health_problems": SimpleLazyObject(lambda: [ADMIN_MESSAGES[code] for code in get_problems()])}
