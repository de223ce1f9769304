"""Deleting finished jobs. A job's parts are deleted with it."""

from datetime import timedelta

from django.utils import timezone

from core.jobs.models import Job, Status

JOB_RETENTION = timedelta(days=30)
# Automatic jobs are limited by count, because their rate grows with the network.
KEPT_AUTOMATIC_JOB_COUNT = 10  # for each kind and final status


def delete_expired_jobs() -> None:
    # Results are stored under job ids, and a restore resumes them from the highest, so that job stays.
    newest_id, newest_parent_id = Job.objects.values_list("id", "parent").order_by("id").last() or (0, None)
    expired = Job.objects.filter(parent=None, finished_at__lt=timezone.now() - JOB_RETENTION)
    expired.exclude(pk=newest_parent_id or newest_id).only("id").delete()


def delete_surplus_automatic_jobs(kind: str) -> None:
    """Keep the newest jobs of `kind` with each final status, so that successes never displace a failure.

    Nothing is deleted until there are twice KEPT_AUTOMATIC_JOB_COUNT, so most calls take one query.
    """
    finished = Job.objects.filter(is_automatic=True, kind=kind, parent=None, finished_at__isnull=False)
    rows = list(finished.order_by("-id").values_list("id", "status"))
    for final_status in (Status.SUCCEEDED, Status.FAILED, Status.CANCELLED):
        job_ids = [job_id for job_id, status in rows if status == final_status]
        if len(job_ids) >= 2 * KEPT_AUTOMATIC_JOB_COUNT:
            surplus = finished.filter(status=final_status, id__lte=job_ids[KEPT_AUTOMATIC_JOB_COUNT])
            surplus.only("id").delete()
