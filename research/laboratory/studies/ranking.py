"""Every model, with its default settings, ranked for one station on the same unseen periods."""

from dataclasses import asdict
from typing import Any

import numpy as np
from django.utils import timezone
from django.utils.translation import gettext as _

from core.accounts.models import User
from core.common.exceptions import DomainError
from core.jobs.models import Job
from forecasting.engine.base import Message, Progress
from forecasting.engine.evaluation import metrics
from forecasting.engine.evaluation.ranking import ModelRank, rank_models
from forecasting.engine.registry import MODELS, build
from forecasting.messages import format_message, translate_engine_errors
from forecasting.planning import (
    DEFAULT_MODEL,
    ForecastRequest,
    ForecastTask,
    plan_tasks,
    validate_forecast_request,
)
from forecasting.selectors import load_panel
from measurements.selectors import find_parameter
from research.laboratory.models import Ranking
from research.laboratory.types import RankingReport, RankingRow, to_json_number
from stations.selectors import find_station
lazy from research.laboratory.job_handlers import run_ranking_job

RANKING_METRICS = ("rmse", "ratio", "mae", "nse", "pinball", "coverage")
MIN_BASELINE_RMSE = 1e-9  # below it the series is constant, and the RMSE ratio is undefined
VERBATIM_CODE = "verbatim"  # a message migrated from a job result, which stored only its text


def plan_ranking(station: str, **series: Any) -> ForecastTask:
    """Return the task of a default forecast, so that `auto` uses the same station pool as in one."""
    tasks, refusals = plan_tasks(
        validate_forecast_request(ForecastRequest(stations=[station], model=DEFAULT_MODEL, **series))
    )
    if refusals:
        raise DomainError(*refusals.values())
    return tasks[0]


def start_ranking(task: ForecastTask, user: User | None) -> Job:
    names = {"parameter": task.parameter, "station": find_station(task.stations[0])}
    title = _("Rank the models of %(parameter)s at %(station)s") % names
    return run_ranking_job.enqueue({"task": asdict(task)}, title, user=user)


def compute_ranking(task: ForecastTask, progress: Progress) -> RankingReport:
    models = [build(name) for name in MODELS]
    inputs = {code for model in models for code in model.get_input_codes(task.parameter)}
    panel = load_panel(find_parameter(task.parameter), task.frequency, task.pool, inputs, task.layer)
    with translate_engine_errors():
        ranks, excluded = rank_models(models, panel, task.stations[0], task.horizon or 1, progress)
    backtest = ranks[0].backtest
    test_periods = panel.frequency.get_first_day(
        np.unique(backtest.targets[np.isfinite(backtest.observed)])
    ).astype(str)
    return {
        "frequency": task.frequency,
        "horizon": task.horizon or 1,
        "origins": len(backtest.origins),
        "periods": len(test_periods),
        "first_period": str(test_periods[0]),
        "last_period": str(test_periods[-1]),
        "models": [_build_row(rank) for rank in ranks],
        "absent": {name: (message.code, dict(message.values)) for name, message in excluded.items()},
    }


def _build_row(rank: ModelRank) -> RankingRow:
    observed, predicted = rank.backtest.observed, rank.backtest.model
    baseline_rmse = metrics.compute_rmse(observed, rank.backtest.baseline.mean)
    return {
        "model": rank.model,
        "rmse": to_json_number(rank.rmse),
        "ratio": to_json_number(rank.rmse / baseline_rmse) if baseline_rmse > MIN_BASELINE_RMSE else None,
        "mae": to_json_number(metrics.compute_mae(observed, predicted.mean)),
        "nse": to_json_number(metrics.compute_nash_sutcliffe(observed, predicted.mean)),
        "pinball": to_json_number(metrics.compute_pinball_loss(observed, predicted.quantiles)),
        "coverage": to_json_number(metrics.compute_coverage(observed, predicted.quantiles)),
        "verdict": "baseline" if rank.model == "seasonal-average" else rank.verdict.code,
        "rmse_by_lead": [score.rmse for score in metrics.score_leads(rank.backtest)],
    }


def save_ranking(job_id: int, task: ForecastTask, report: RankingReport) -> Ranking:
    return Ranking.objects.create(
        id=job_id,
        station=find_station(task.stations[0]),
        parameter=find_parameter(task.parameter),
        layer=task.layer,
        report=report,
        created_at=timezone.now(),
    )


def format_exclusions(report: RankingReport) -> dict[str, str]:
    """Return the reason for each model's exclusion, by model name, in the active language."""
    return {
        model: values["text"] if code == VERBATIM_CODE else format_message(Message(code, values))
        for model, (code, values) in report["absent"].items()
    }
