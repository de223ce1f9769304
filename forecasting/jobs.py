from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, TypedDict

from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from core.jobs.models import JobQueue
from core.jobs.registry import register_job
from core.jobs.runner import JobContext
from forecasting import services
from forecasting.engine.base import Progress, ProgressEvent
from forecasting.messages import STAGE_NAMES, SUBSET_NAMES
from forecasting.planning import ForecastRequest, ForecastTask, plan_tasks
from forecasting.refresh import ANY_STATION, exclude_queued_stations, get_due_stations, plan_network_refresh
from forecasting.selectors import REFRESH_JOB, TASK_JOB
lazy from forecasting.calculation import ForecastTaskResult, run_forecast_task


class TaskJobResult(TypedDict):
    forecasts: list[int]  # ids
    refused: dict[str, str]  # the reason, by station code


def make_progress_callback(context: JobContext) -> Progress:
    """Return a callback that reports the engine's events as the job's progress."""
    stages, subsets = (
        {code: str(name) for code, name in names.items()} for names in (STAGE_NAMES, SUBSET_NAMES)
    )

    def report_progress(event: ProgressEvent) -> None:
        context.report(
            stages[event.stage],
            event.fraction,
            {subsets[code]: error for code, error in event.errors.items()},
        )

    return report_progress


@register_job("forecasting.forecast")
def run_forecast_job(context: JobContext, order: Mapping[str, Any]) -> None:
    """Run one station's forecast in this job, or split several stations into child jobs."""
    request = ForecastRequest.from_dict(order)
    tasks, refusals = plan_tasks(request)
    if not tasks:
        raise DomainError(next(iter(refusals.values()), _("There are no stations yet.")))
    if len(request.stations) != 1:
        parts = [{"task": asdict(task)} for task in tasks]
        context.split(run_task_job, parts, _("Forecasting"), page="/", refused=refusals)
        return
    task_result = run_forecast_task(tasks[0], progress=make_progress_callback(context))
    if task_result.refusals:
        services.withdraw_forecasts(tasks[0], task_result.refusals)
        raise DomainError(*task_result.refusals.values())
    with context.complete_job() as result:
        result |= _save_task_result(context, tasks[0], task_result)
        result["page"] = task_result.forecasts[0][0].get_absolute_url()


@register_job(REFRESH_JOB, queue=JobQueue.BULK, is_automatic=True)
def run_refresh_job(context: JobContext, stations: Sequence[str] = (ANY_STATION,)) -> None:
    """Queue a child job for each task that is due, and withdraw the forecasts that have no data.

    `stations` are the codes of those that have changed.
    """
    tasks = []
    for refresh_plan in plan_network_refresh(stations):
        services.withdraw_unsupported_forecasts(refresh_plan.unsupported_ids)
        services.defer_forecasts(refresh_plan.deferred)
        tasks += refresh_plan.tasks
    parts = [{"task": asdict(task), "refresh": True} for task in exclude_queued_stations(tasks)]
    context.split(run_task_job, parts, _("Forecasting"))


@register_job(TASK_JOB, queue=JobQueue.BULK)
def run_task_job(context: JobContext, task: Mapping[str, Any], refresh: bool = False) -> None:
    forecast_task = ForecastTask.from_dict(task)
    if refresh:
        forecast_task = replace(forecast_task, stations=get_due_stations(forecast_task))
    if not forecast_task.stations:
        return
    task_result = run_forecast_task(forecast_task, progress=make_progress_callback(context))
    with context.complete_job() as result:
        services.lock_stations(forecast_task.stations)
        if refresh:
            due_codes = set(get_due_stations(forecast_task))
            task_result = replace(
                task_result,
                forecasts=[row for row in task_result.forecasts if row[0].station.code in due_codes],
            )
        services.withdraw_forecasts(forecast_task, task_result.refusals)
        result |= _save_task_result(context, forecast_task, task_result, is_due=refresh)


def _save_task_result(
    context: JobContext, task: ForecastTask, task_result: ForecastTaskResult, *, is_due: bool = False
) -> TaskJobResult:
    services.save_forecasts(task, task_result.forecasts, context.job.user, is_due=is_due)
    forecast_ids = [forecast.pk for forecast, _fit in task_result.forecasts]
    return {"forecasts": forecast_ids, "refused": task_result.refusals}
