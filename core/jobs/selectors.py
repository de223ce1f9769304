from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from core.accounts.models import Role, User
from core.accounts.permissions import has_role
from core.jobs import broker, health, queue
from core.jobs.models import Job, JobQueue, Status


def get_visible_jobs(user: User | AnonymousUser) -> QuerySet[Job]:
    """Titles and errors name files and people's work, so public reading does not extend to jobs."""
    return Job.objects.all() if user.is_authenticated else Job.objects.none()


def can_cancel(user: User | AnonymousUser, job: Job) -> bool:
    return has_role(user, Role.ANALYST if job.user_id == user.pk else Role.ADMIN)


def describe_broker_outage() -> str:
    if settings.REDIS_URL and broker.count_pending_messages(JobQueue.QUICK) is None:
        return _("Redis does not answer. Waiting jobs are kept, and start when it is back.")
    return ""


def describe_delay(job: Job) -> str:
    """Return why `job` is delayed, or "" if it has finished or is progressing."""
    if job.finished:
        return ""
    job_and_parts = Q(pk=job.pk) | Q(parent=job)
    if queue.get_stale_jobs().filter(job_and_parts).exists():
        return _("The worker has stopped answering. The job will start again on its own.")
    if not queue.get_due_jobs().filter(job_and_parts).exists():
        return ""
    if outage := describe_broker_outage():
        return outage
    if job.status == Status.QUEUED and job.attempt:
        return _("The job was interrupted, and starts again from the beginning.")
    if not health.get_stalled_jobs().filter(job_and_parts).exists():
        return ""
    return _("No worker is taking jobs. An admin should check that one is running.")
