"""From a model and a network's record to each station's forecast, backtest and verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from forecasting.engine.base import (
    Fitted,
    Message,
    Model,
    Prediction,
    Progress,
    ProgressEvent,
    Refused,
    ignore_progress,
    require_frequency,
    scale_progress,
)
from forecasting.engine.evaluation.backtest import build_baseline, run_backtest
from forecasting.engine.evaluation.skill import (
    FALLBACK_SHARE,
    assess_skill,
    is_clear_loss,
    move_toward_baseline,
    with_fallback,
)
from forecasting.engine.explanation import Explanation
from forecasting.engine.models.last_day import MIN_RECENT_HOURS, RECENT_DAYS
from forecasting.engine.models.seasonal_average import require_values
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Frequency, Ints
from forecasting.engine.results import Backtest, ForecastResult, StationForecast
from forecasting.engine.unsampled import expand_unsampled_intervals, find_unsampled_leads

# For the progress bar alone: the fraction of the work that is done after the fit, and after the backtest.
FITTED_FRACTION, BACKTESTED_FRACTION = 0.35, 0.9


@runtime_checkable
class SupportsExplanation(Protocol):
    """A fit that can say what drives a forecast."""

    def explain_forecast(self, panel: Panel, column: int, origin: int) -> tuple[Explanation, list[Message]]:
        """The drivers of station `column`'s complete forecast from `origin`, and notes on its inputs."""


def issue(
    model: Model,
    panel: Panel,
    horizon: int,
    *,
    stations: Sequence[str] | None = None,
    origin: int | None = None,
    fitted: Fitted | None = None,
    trained_until: int = 0,
    progress: Progress = ignore_progress,
) -> tuple[list[ForecastResult], dict[str, Message]]:
    """Fit, backtest, assess and run `model`, for `horizon` leads at each of `stations` (default: all).

    All stations forecast from the period `origin`, or without it each from its last observed period.
    `fitted` is a saved fit of `model` that saw the record up to `trained_until`; nothing is trained then.
    Forecasts of inputs come from `panel.inputs`.
    Returns the results, and by station code the reason for each station that has none.
    """
    progress(ProgressEvent("preparing", 0))
    if origin is not None:
        panel = panel.truncate_after(origin)
    columns, refusals = [], {}
    for station in dict.fromkeys(panel.stations if stations is None else stations):
        try:
            columns.append(_find_column(station, panel))
        except Refused as refusal:
            refusals[station] = refusal.note

    results = []
    groups = [columns] if model.pooled and columns else [[column] for column in columns]
    for index, group in enumerate(groups):
        group_progress = scale_progress(progress, index / len(groups), (index + 1) / len(groups))
        group_panel, group_columns = (
            (panel, group) if model.pooled else (_select_station(panel, group[0]), [0])
        )
        try:
            group_results, group_refusals = _issue_group(
                model,
                group_panel,
                np.array(group_columns),
                horizon,
                origin,
                fitted,
                trained_until,
                group_progress,
            )
        except Refused as refusal:
            refusals |= {panel.stations[column]: refusal.note for column in group}
        else:
            results += group_results
            refusals |= group_refusals
    progress(ProgressEvent("forecasting", 1))
    return results, refusals


def update_forecasts(
    fitted: Fitted, panel: Panel, horizon: int, model_shares: Mapping[str, float]
) -> list[StationForecast]:
    """Forecast each station of `model_shares` from its last observed period, with no fit and no backtest.

    `model_shares` holds each `ForecastResult.model_share` of the run of `issue` that made `fitted`, which
    must be positive. A station that `fitted` or its baseline cannot forecast has no result.
    """
    columns = np.array([panel.stations.index(station) for station in model_shares])
    origins = np.array([panel.get_observed_periods(column)[-1] for column in columns])
    prediction = fitted.predict(panel, columns, origins)
    is_complete, is_blended = prediction.complete, np.array(list(model_shares.values())) < 1
    if is_blended.any() or panel.frequency is Frequency.HOURLY:
        references = build_baseline(panel.frequency, horizon).predict(panel, columns, origins)
        prediction = move_toward_baseline(prediction, references, is_blended)
        is_complete &= references.complete
    return [
        _build_forecast(fitted, prediction[[case]], share, panel, int(columns[case]), int(origins[case]))
        for case, share in enumerate(model_shares.values())
        if is_complete[case]
    ]


def _find_column(station: str, panel: Panel) -> int:
    if station not in panel.stations:
        raise Refused("no-values", parameter=panel.target)
    column = panel.stations.index(station)
    require_values(panel.y[:, column])
    return column


def _select_station(panel: Panel, column: int) -> Panel:
    return panel.select_stations([column]).truncate_after(int(panel.get_observed_periods(column)[-1]))


def _issue_group(
    model: Model,
    panel: Panel,
    columns: Ints,
    horizon: int,
    origin: int | None,
    saved: Fitted | None,
    trained_until: int,
    progress: Progress,
) -> tuple[list[ForecastResult], dict[str, Message]]:
    """As `issue`, for the stations that share one fit."""
    require_frequency(model, panel)
    fitted = saved or model.fit(panel, horizon, scale_progress(progress, 0, FITTED_FRACTION))
    origins = np.array([panel.get_observed_periods(c)[-1] if origin is None else origin for c in columns])
    prediction = fitted.predict(panel, columns, origins)
    baseline = build_baseline(panel.frequency, horizon)
    references = baseline.predict(panel, columns, origins)
    is_issued = prediction.complete | (model.fallback is not None)
    reason = Message("too-little-history", {"model": model.name})
    if panel.frequency is Frequency.HOURLY and not references.complete.all():
        is_issued &= references.complete
        reason = Message("hourly-record-stale", {"least": MIN_RECENT_HOURS, "days": RECENT_DAYS})
    refusals = {panel.stations[column]: reason for column in columns[~is_issued]}
    if not is_issued.any():
        return [], refusals
    columns, origins = columns[is_issued], origins[is_issued]
    prediction, references = prediction[is_issued], references[is_issued]
    backtests = run_backtest(
        model,
        panel,
        horizon,
        columns=columns.tolist(),
        fitted=saved,
        trained_until=trained_until,
        latest=None if saved else fitted,
        progress=scale_progress(progress, FITTED_FRACTION, BACKTESTED_FRACTION),
    )

    results, station_progress = [], scale_progress(progress, BACKTESTED_FRACTION, 1)
    for case, (column, case_origin) in enumerate(zip(columns.tolist(), origins.tolist(), strict=True)):
        station_progress(ProgressEvent("forecasting", case / len(columns)))
        choice = _Choice(prediction[[case]], backtests[case], model.name, float(model.name != baseline.name))
        if model.fallback is not None:
            choice = _apply_fallback(choice, references[[case]], baseline.name, panel.frequency, case_origin)
        training = (fitted if choice.model_share else baseline).summarize_fit(panel, column)
        forecast = _build_forecast(fitted, choice.forecast, choice.model_share, panel, column, case_origin)
        verdict = assess_skill(choice.backtest, panel, column)
        results.append(
            ForecastResult(
                **vars(forecast),
                fitted=fitted,
                produced_by=choice.produced_by,
                model_share=choice.model_share,
                training=training,
                backtest=choice.backtest,
                verdict=verdict if choice.model_share else replace(verdict, code="baseline", ratio=None),
                fit_notes=(*choice.notes, *training.notes, *choice.backtest.notes),
            )
        )
    return results, refusals


class _Choice(NamedTuple):
    """The forecast to issue for one station, the backtest of the rule that chose it, and the reason."""

    forecast: Prediction
    backtest: Backtest
    produced_by: str
    model_share: float  # the weight in `forecast` of anything but the baseline
    notes: tuple[Message, ...] = ()


def _apply_fallback(
    choice: _Choice, reference: Prediction, baseline_name: str, frequency: Frequency, origin: int
) -> _Choice:
    is_hourly = frequency is Frequency.HOURLY
    if not choice.forecast.complete.all():
        baseline_backtest = replace(choice.backtest, model=choice.backtest.baseline)
        note = Message("too-short-for-hours" if is_hourly else "too-short-for-network")
        return _Choice(reference, baseline_backtest, baseline_name, 0, (note,))
    rule_backtest = with_fallback(choice.backtest, frequency)
    if not is_clear_loss(choice.backtest, frequency, origin):
        return choice._replace(backtest=rule_backtest)
    blend = move_toward_baseline(choice.forecast, reference, np.array([True]))
    note = Message("fell-back-to-last-day" if is_hourly else "fell-back")
    return _Choice(blend, rule_backtest, f"{choice.produced_by}+{baseline_name}", 1 - FALLBACK_SHARE, (note,))


def _build_forecast(
    fitted: Fitted, forecast: Prediction, model_share: float, panel: Panel, column: int, origin: int
) -> StationForecast:
    """Widen the one case of `forecast` in unsampled seasons, and add its explanation."""
    notes, explanation = [], None
    unsampled = find_unsampled_leads(
        panel.frequency, panel.get_observed_periods(column), origin, forecast.mean.shape[1]
    )
    if unsampled.any():
        forecast = expand_unsampled_intervals(forecast, panel, column, origin)
        notes.append(Message("unsampled-seasons", {"count": int(unsampled.sum())}))
    if model_share and isinstance(fitted, SupportsExplanation):
        explanation, input_notes = fitted.explain_forecast(panel, column, origin)
        explanation, notes = explanation.scale_effects(model_share), notes + input_notes
    return StationForecast(
        station=panel.stations[column],
        origin=origin,
        mean=forecast.mean[0],
        quantiles=forecast.quantiles[0],
        unsampled=unsampled,
        origin_notes=tuple(notes),
        explanation=explanation,
    )
