"""Running one forecast task through the engine. Nothing is stored here."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from django.utils import timezone
from django.utils.translation import gettext as _

from core import __version__
from core.common.exceptions import NotFound
from forecasting import serialization, updating
from forecasting.engine.base import Progress, ProgressEvent, ignore_progress, scale_progress
from forecasting.engine.evaluation.metrics import count_low_events
from forecasting.engine.issuing import issue
from forecasting.engine.periods import Frequency
from forecasting.engine.registry import restore
from forecasting.engine.results import Backtest, ForecastResult, StationForecast
from forecasting.limits import limit_to_mean
from forecasting.messages import format_message, translate_engine_errors
from forecasting.models import HOURLY, Forecast, ForecastStatus, PoolFit, SavedModel, StationFit
from forecasting.models.forecast import pack_table
from forecasting.planning import ForecastTask, build_model, format_missing_record
from forecasting.revisions import Revision, compute_fit_key, compute_revisions
from forecasting.selectors import get_published_forecasts, load_evidence
from forecasting.task_data import TaskData, load_task_panel, plan_mean_tasks
from measurements.selectors import find_parameter
from measurements.thresholds import get_default_thresholds
from measurements.timestamps import get_last_hour
from stations.models import Station


class NewFit(NamedTuple):
    """The unsaved rows of a forecast that was fitted and backtested."""

    station_fit: StationFit
    pool_fit: PoolFit | None  # one instance for all stations of a pool; None if the model does not pool
    replaces_pool: bool  # the refit rule ended the pool's earlier fits


@dataclass(frozen=True)
class ForecastTaskResult:
    # The forecasts are not stored yet. One without a `NewFit` is an update from the stored fit.
    forecasts: list[tuple[Forecast, NewFit | None]] = field(default_factory=list)
    refusals: dict[str, str] = field(default_factory=dict)  # station code -> the reason


def run_forecast_task(
    task: ForecastTask, as_of: date | None = None, progress: Progress = ignore_progress
) -> ForecastTaskResult:
    """Update each station from its stored fit while that serves, and fit the others. `as_of` always fits."""
    calculation = _Calculation(task, as_of)
    groups = [[code] for code in task.stations] if task.frequency == HOURLY else [task.stations]
    for index, codes in enumerate(groups):
        calculation.run_group(codes, scale_progress(progress, index / len(groups), (index + 1) / len(groups)))
    forecasts = {forecast.station.code: forecast for forecast, _fit in calculation.result.forecasts}
    for code, mean in _get_mean_forecasts(replace(task, stations=list(forecasts)), as_of).items():
        limit_to_mean(forecasts[code], mean)
    return calculation.result


class _Calculation:
    """Holds what the stations of one task share, and collects their forecasts in `result`."""

    def __init__(self, task: ForecastTask, as_of: date | None) -> None:
        self.saved = _find_saved_model(task)
        if self.saved:
            task = replace(task, model=self.saved.family, config=self.saved.config)
        self.task, self.as_of, self.parameter = task, as_of, find_parameter(task.parameter)
        self.horizon = task.horizon or Frequency(task.frequency).default_horizon
        with translate_engine_errors():
            self.model: Any = build_model(task)
            self.saved_fit = restore(self.saved.state, self.horizon) if self.saved else None
        # Revisions are read before the data, so a change in between leaves the forecast due for a refresh.
        self.data_read_at, self.revisions = timezone.now(), compute_revisions(task)
        self.stations = Station.objects.in_bulk(task.stations, field_name="code")
        self.thresholds = get_default_thresholds(task.parameter, [row.pk for row in self.stations.values()])
        self.is_reusable = self.model.pooled and not self.saved and not as_of
        self.reusable = updating.get_reusable_forecasts(task) if self.is_reusable else {}
        for forecast in (row.forecast for row in self.reusable.values()):
            has_new_threshold = forecast.low_threshold != self.thresholds.get(forecast.station_id)
            if has_new_threshold and (evidence := load_evidence(forecast)):
                self._set_low_events(forecast, evidence[1])
        self.result = ForecastTaskResult()

    def run_group(self, codes: list[str], progress: Progress) -> None:
        """Forecast the stations `codes`, which share one panel."""
        progress(ProgressEvent("preparing", 0))
        codes = [code for code in codes if not self._repeat_served_forecast(code)]
        task, update_result = replace(self.task, stations=codes), updating.UpdateResult()
        if reusable := {code: self.reusable[code] for code in codes if code in self.reusable}:
            update_task = replace(task, stations=list(reusable))
            if data := updating.load_update_panel(update_task, self.parameter):
                update_result = updating.compute_updates(task, reusable, data.panel)
                self.result.forecasts.extend(
                    (self._set_numbers(forecast, numbers, data), None)
                    for forecast, numbers in update_result.updates
                )
        updated_codes = {numbers.station for _forecast, numbers in update_result.updates}
        if remaining_codes := [code for code in codes if code not in updated_codes]:
            replaces_pool = update_result.is_pool_due and bool(task.pool)
            self._fit_stations(replace(task, stations=remaining_codes), replaces_pool, progress)

    def _repeat_served_forecast(self, code: str) -> bool:
        """Copy a monthly or quarterly forecast that is not due, and return whether there is one.

        Its update would read the newer values of the whole pool, so a request would change what is served.
        """
        if code not in self.reusable or Frequency(self.task.frequency).is_continuous:
            return False
        forecast = self.reusable[code].forecast
        if is_current := self.revisions[code].is_revision_of(forecast):
            fields = {"status": ForecastStatus.TRIAL, "is_reissue": False}
            self.result.forecasts.append((forecast.copy_unsaved(**fields), None))
        return is_current

    def _fit_stations(self, task: ForecastTask, replaces_pool: bool, progress: Progress) -> None:
        if (data := load_task_panel(task, self.parameter, self.as_of)) is None:
            self.result.refusals.update(dict.fromkeys(task.stations, format_missing_record(task)))
            return
        results, refusals = issue(
            self.model,
            data.panel,
            self.horizon,
            stations=task.stations,
            origin=_get_origin(task, self.as_of, self.stations[task.stations[0]]) if self.as_of else None,
            fitted=self.saved_fit,
            trained_until=self.saved.trained_until if self.saved else 0,
            progress=progress,
        )
        self.result.refusals.update({code: format_message(note) for code, note in refusals.items()})
        pool_fit = None
        if results and self.is_reusable:
            pool_fit = PoolFit(
                key=compute_fit_key(task),
                data_read_at=self.data_read_at,
                trained_until=data.panel.end,
                stations=list(data.panel.stations),
                state=serialization.pack_state(results[0].fitted.state()),
            )
        for result in results:
            station_fit = StationFit(station=self.stations[result.station], parameter=self.parameter)
            if not self.as_of:  # such a forecast is never stored
                station_fit.description, station_fit.arrays = serialization.pack_evidence(result)
                station_fit.basis = pool_fit and updating.build_fit_basis(result, data.panel)
            forecast = self._set_numbers(self._build_forecast(result, data), result, data)
            self.result.forecasts.append((forecast, NewFit(station_fit, pool_fit, replaces_pool)))

    def _build_forecast(self, result: ForecastResult, data: TaskData) -> Forecast:
        """Return a forecast with the fields that last as long as its fit."""
        forecast = Forecast(
            station=self.stations[result.station],
            parameter=self.parameter,
            layer=self.task.layer,
            statistic=self.task.statistic,
            frequency=self.task.frequency,
            version=__version__,
            model=self.model.name,
            produced_by=result.produced_by,
            config=asdict(self.model),
            saved_model=self.saved,
            is_restored=self.saved is not None,
            tested_at=self.data_read_at,
            tested_until=data.last_days[result.station],
            verdict_code=result.verdict.code,
            verdict_periods=result.verdict.periods,
            verdict_ratio=result.verdict.ratio,
            verdict_leads=list(result.verdict.leads),
            notes=serialization.serialize_notes(result.fit_notes),
        )
        self._set_low_events(forecast, result.backtest)
        return forecast

    def _set_low_events(self, forecast: Forecast, backtest: Backtest) -> None:
        forecast.low_threshold = threshold = self.thresholds.get(forecast.station_id)
        low_events = count_low_events(backtest, -np.inf if threshold is None else threshold)
        forecast.low_event_count, forecast.missed_event_count = low_events.observed, low_events.missed

    def _set_numbers(self, forecast: Forecast, numbers: StationForecast, data: TaskData) -> Forecast:
        """Set the fields of the unsaved `forecast` that depend on its origin, and return it."""
        forecast.status, forecast.is_reissue, forecast.model_packed = ForecastStatus.TRIAL, False, None
        forecast.revision, forecast.sources, forecast.sensor_states = self.revisions[numbers.station]
        forecast.data_read_at, forecast.data_until = self.data_read_at, data.last_days[numbers.station]
        forecast.origin, forecast.packed = numbers.origin, pack_table(numbers.mean, numbers.quantiles)
        forecast.unsampled_leads = (np.flatnonzero(numbers.unsampled) + 1).tolist()
        forecast.notes = forecast.notes + serialization.serialize_notes(numbers.origin_notes)
        forecast.explanation = numbers.explanation.state() if numbers.explanation else None
        return forecast


def _find_saved_model(task: ForecastTask) -> SavedModel | None:
    if task.saved_model is None:
        return None
    try:
        return SavedModel.objects.get(pk=task.saved_model)
    except SavedModel.DoesNotExist:
        raise NotFound(_("The saved model has been deleted.")) from None


def _get_origin(task: ForecastTask, as_of: date, station: Station) -> int:
    """Return the period that holds the end of `as_of`. An hourly task has `station` alone."""
    if task.frequency == HOURLY:
        return get_last_hour(as_of, station.zone)
    return int(Frequency(task.frequency).get_period(np.datetime64(as_of)))


def _get_mean_forecasts(task: ForecastTask, as_of: date | None) -> dict[str, Forecast]:
    """Return by station code the forecasts of `plan_mean_tasks`: the served ones if up to date, else new."""
    means: dict[str, Forecast] = {}
    for mean_task in plan_mean_tasks(task, as_of):
        if as_of is None:
            means |= _get_current_forecasts(mean_task, compute_revisions(mean_task))
        if missing_codes := [code for code in mean_task.stations if code not in means]:
            task_result = run_forecast_task(replace(mean_task, stations=missing_codes), as_of)
            means |= {forecast.station.code: forecast for forecast, _fit in task_result.forecasts}
    return means


def _get_current_forecasts(task: ForecastTask, revisions: Mapping[str, Revision]) -> dict[str, Forecast]:
    served = get_published_forecasts(task.parameter, task.layer, task.frequency)
    return {
        forecast.station.code: forecast
        for forecast in served.filter(station__code__in=revisions).select_related("station")
        if revisions[forecast.station.code].is_revision_of(forecast)
    }
