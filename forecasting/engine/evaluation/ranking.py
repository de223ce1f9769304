"""Models ranked for one station on the very same past forecasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from forecasting.engine.base import Message, Model, Progress, Refused, ignore_progress, scale_progress
from forecasting.engine.evaluation import metrics
from forecasting.engine.evaluation.skill import assess_skill
from forecasting.engine.issuing import issue
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Ints
from forecasting.engine.results import Backtest, SkillAssessment


@dataclass(frozen=True)
class ModelRank:
    model: str
    backtest: Backtest
    verdict: SkillAssessment

    @property
    def rmse(self) -> float:
        return metrics.compute_rmse(self.backtest.observed, self.backtest.model.mean)


def rank_models(
    models: Sequence[Model], panel: Panel, station: str, horizon: int, progress: Progress = ignore_progress
) -> tuple[list[ModelRank], dict[str, Message]]:
    """Backtest `models` at `station` for `horizon` leads, and rank them by RMSE on their shared origins.

    Returns the ranks, best first, and by name the reason for each model that has none.
    """
    backtests, absent = {}, {}
    for index, model in enumerate(models):
        part = scale_progress(progress, index / len(models), (index + 1) / len(models), stage="backtesting")
        results, refusals = issue(model, panel, horizon, stations=[station], progress=part)
        if results:
            backtests[model.name] = results[0].backtest
        else:
            absent[model.name] = refusals[station]
    if not backtests:
        reason = absent[models[0].name]
        raise Refused(reason.code, **reason.values)

    # A model that could forecast from few of the origins would take the others' evidence with it.
    max_origins = max(len(backtest_result.origins) for backtest_result in backtests.values())
    for name, backtest_result in list(backtests.items()):
        if 2 * len(backtest_result.origins) < max_origins:
            absent[name] = Message(
                "too-few-origins", {"count": len(backtests.pop(name).origins), "most": max_origins}
            )
    shared = reduce(np.intersect1d, [backtest_result.origins for backtest_result in backtests.values()])
    if not len(shared):
        raise Refused("nothing-to-compare")
    column = panel.stations.index(station)
    cut = {name: _select_origins(backtest_result, shared) for name, backtest_result in backtests.items()}
    model_ranks = [
        ModelRank(name, backtest_result, assess_skill(backtest_result, panel, column))
        for name, backtest_result in cut.items()
    ]
    return sorted(model_ranks, key=lambda model_rank: model_rank.rmse), absent


def _select_origins(backtest_result: Backtest, origins: Ints) -> Backtest:
    keep_mask = np.isin(backtest_result.origins, origins)
    return Backtest(
        backtest_result.origins[keep_mask],
        backtest_result.observed[keep_mask],
        backtest_result.model[keep_mask],
        backtest_result.baseline[keep_mask],
    )
