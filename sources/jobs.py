from datetime import timedelta

from core.jobs.models import JobQueue
from core.jobs.registry import register_job, register_scheduler_task
from core.jobs.runner import JobContext
from sources import importing, services
from sources.connectors.base import WeatherForecast
from sources.models import Source
from sources.polling import Poller, enqueue_answered_imports

register_scheduler_task(Poller().run_round)
register_scheduler_task(enqueue_answered_imports, timedelta(seconds=10))
register_scheduler_task(services.delete_expired_drafts, timedelta(hours=1))


@register_job("sources.import", queue=JobQueue.BULK, is_automatic=True)
def import_deliveries(context: JobContext, source_id: int) -> None:
    importing.import_deliveries(source_id, lambda progress: context.report(context.job.title, progress))
    if source := Source.objects.filter(pk=source_id).first():
        with context.complete_job() as result:
            result["page"] = source.get_absolute_url()


@register_job("sources.store_forecasts", queue=JobQueue.BULK, is_automatic=True)
def store_forecasts(context: JobContext, forecasts: list[WeatherForecast]) -> None:
    importing.store_forecasts(forecasts)
