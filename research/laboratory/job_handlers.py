"""The job handlers. Their parameter names and result keys are stored in Job rows."""

from dataclasses import asdict
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.translation import gettext as _

from core.jobs.models import JobQueue
from core.jobs.registry import register_job
from core.jobs.runner import JobContext
from forecasting.jobs import make_progress_callback
from forecasting.planning import ForecastTask
from research.laboratory import sweeps, training
from research.laboratory.models import Trial
from research.laboratory.studies import ranking, reservoir
from research.laboratory.training import TrainingRequest


@register_job("laboratory.train")
def run_training_job(context: JobContext, recipe: dict[str, Any]) -> None:
    training_result = training.train_model(
        TrainingRequest.from_fields(**recipe), make_progress_callback(context)
    )
    with context.complete_job() as result:
        model = training_result.save(context.job.user)
        result |= {"model": model.pk, "page": reverse("laboratory:model", args=[model.pk])}


@register_job("laboratory.sweep")
def run_sweep_job(context: JobContext, pk: int) -> None:
    sweep = sweeps.find_sweep(pk)
    chunk_arguments = [{"pk": pk, "part": asdict(chunk)} for chunk in sweeps.split_sweep(sweep)]
    stage = _("Training and testing %(count)s models") % {"count": sweep.fits}
    context.split(run_trials_job, chunk_arguments, stage, sweep=pk, page=sweep.get_absolute_url())


@register_job("laboratory.trials", queue=JobQueue.BULK)
def run_trials_job(context: JobContext, pk: int, part: dict[str, Any]) -> None:
    trials = sweeps.run_chunk(
        sweeps.find_sweep(pk), sweeps.SweepChunk(**part), lambda event: context.report("", event.fraction)
    )
    with context.complete_job():
        Trial.objects.bulk_create(trials)


@register_job("laboratory.ranking")
def run_ranking_job(context: JobContext, task: dict[str, Any]) -> None:
    request = ForecastTask.from_dict(task)
    report = ranking.compute_ranking(request, make_progress_callback(context))
    series = {"station": request.stations[0], "parameter": request.parameter, "layer": request.layer}
    with context.complete_job() as result:
        page = ranking.save_ranking(context.job.pk, request, report).get_absolute_url()
        result.update(report, absent=ranking.format_exclusions(report), series=urlencode(series), page=page)


@register_job("laboratory.reservoir", queue=JobQueue.BULK)
def run_reservoir_job(context: JobContext, **fields: Any) -> None:
    request = reservoir.ReservoirRequest(**fields)
    report = reservoir.compute_study(request, make_progress_callback(context))
    with context.complete_job() as result:
        study = reservoir.save_reservoir_study(context.job.pk, request, report)
        result.update(report, page=study.get_absolute_url())
