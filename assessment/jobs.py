"""The jobs that keep stored summaries current."""

from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _

from core.jobs.models import JobQueue
from core.jobs.registry import JobType, register_job
from stations.models import Station
lazy from assessment.summaries import update_further_summaries, update_summaries
lazy from core.jobs.runner import JobContext

# A request computes the summaries of this many stations in well under 100 ms, so they need no job.
MAX_INLINE_STATIONS = 20
UPDATE_DELAY = timedelta(seconds=10)  # one job then serves many sensors' deliveries
FURTHER_UPDATE_DELAY = timedelta(minutes=5)  # leaves the workers to the forecasts that follow an import


@register_job("assessment.update_summaries", queue=JobQueue.BULK, is_automatic=True)
def run_summary_job(context: JobContext) -> None:
    update_summaries()
    _enqueue_job(run_further_summary_job, FURTHER_UPDATE_DELAY)


@register_job("assessment.update_further_summaries", queue=JobQueue.BULK, is_automatic=True)
def run_further_summary_job(context: JobContext) -> None:
    update_further_summaries()


def enqueue_summary_update(changed_station_count: int | None = None) -> None:
    """`changed_station_count` is None where a change may concern every station."""
    if changed_station_count is not None and changed_station_count > MAX_INLINE_STATIONS:
        _enqueue_job(run_summary_job, None)
    elif _is_network_large():
        _enqueue_job(run_summary_job, None if changed_station_count is None else UPDATE_DELAY)


def prepare_summaries() -> None:
    """Before serving: store what an upgrade, a restore or an import without a worker has left stale."""
    if _is_network_large():
        update_summaries()
        _enqueue_job(run_further_summary_job, FURTHER_UPDATE_DELAY)


def _is_network_large() -> bool:
    return Station.objects.order_by()[MAX_INLINE_STATIONS:].exists()


def _enqueue_job(job_type: JobType, delay: timedelta | None) -> None:
    start_at = timezone.now() + delay if delay else None
    job_type.enqueue({}, _("Updating classes and trends"), start_at=start_at, deduplication_key="network")
