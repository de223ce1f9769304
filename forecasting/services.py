"""Queuing forecasts, storing them as published or as trials, and changing a series' issuing model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from core.accounts.models import User
from core.common.exceptions import DomainError
from core.jobs.models import Job
from forecasting import retention, storage
from forecasting.engine.periods import Frequency
from forecasting.models import (
    HOURLY,
    MEAN,
    STATISTICS,
    ActivationFunction,
    Forecast,
    ForecastStatus,
    IssuingModel,
    SavedModel,
)
from forecasting.models.activation import FUNCTIONS
from forecasting.planning import (
    ForecastRequest,
    ForecastTask,
    get_issuing_models,
    plan_tasks,
    require_forecastable,
)
from forecasting.refresh import (
    ANY_STATION,
    exclude_queued_stations,
    get_due_stations,
    is_issued_by,
    is_large_network,
    plan_refresh,
)
from forecasting.revisions import EXPIRED_REVISION, Revision
from forecasting.selectors import REFRESH_JOB, get_served_forecasts
from forecasting.signals import forecast_published
from measurements.models import Parameter, Series
from stations.models import Station
from stations.selectors import find_station
lazy from forecasting.calculation import NewFit
lazy from forecasting.jobs import run_forecast_job, run_refresh_job

SERIES_FIELDS = ("station", "parameter", "layer", "statistic")
ISSUING_SETTINGS = ("frequency", "horizon", "model", "config", "saved_model")
# In a large network, the deliveries of this time share one refresh.
DELIVERY_REFRESH_DELAY = timedelta(seconds=10)
UPDATE_BATCH_SIZE = 200


def start_forecast(request: ForecastRequest, user: User | None) -> Job:
    """Validate `request` and queue it. Raise `DomainError` if no station can be forecast."""
    return enqueue_forecast(require_forecastable(request), user)


def enqueue_refresh(stations: Collection[str] = (), *, is_delayed: bool = False) -> None:
    """Queue the refresh of the changed `stations` (codes; default: any), or add them to the one that waits.

    `is_delayed` applies only in a large network.
    """
    run_refresh_job.enqueue(
        {"stations": list(stations) or [ANY_STATION]},
        _("Refresh the forecasts"),
        start_at=timezone.now() + DELIVERY_REFRESH_DELAY if is_delayed and is_large_network() else None,
        deduplication_key=REFRESH_JOB,
    )


def enqueue_forecast(request: ForecastRequest, user: User | None) -> Job:
    """Queue `request` without validating it. A refusal fails the job."""
    if len(request.stations) == 1:
        names = {"parameter": request.parameter, "station": find_station(request.stations[0])}
        title = _("Forecast %(parameter)s at %(station)s") % names
    else:
        title = _("Forecast %(parameter)s at several stations") % {"parameter": request.parameter}
    return run_forecast_job.enqueue({"order": asdict(request)}, title, user=user)


@transaction.atomic
def save_forecasts(
    task: ForecastTask,
    results: Sequence[tuple[Forecast, NewFit | None]],
    user: User | None = None,
    *,
    is_due: bool = False,
) -> None:
    """Store the forecasts of `task`. Those of the issuing model are published, and the rest are trials.

    `is_due` says that a refresh planned them, which then also covers every change since.
    """
    if not results:
        return
    forecasts = [forecast for forecast, _fit in results]
    codes = [forecast.station.code for forecast in forecasts]
    lock_stations(codes)
    if task.publish:
        _store_issuing_models([_build_issuing_model(task, forecast) for forecast in forecasts])
    issuing_models = get_issuing_models(task)
    # A longer run of `auto` is a trial, but it starts the publication of a series that has none.
    default_horizon = Frequency(task.frequency).default_horizon
    capped_task = replace(task, horizon=min(task.horizon or default_horizon, default_horizon))
    new_models = {}
    if is_issued_by(capped_task, IssuingModel()):
        new_models = {
            forecast.station.code: IssuingModel(**{name: getattr(forecast, name) for name in SERIES_FIELDS})
            for forecast in forecasts
            if forecast.station.code not in issuing_models
        }
        IssuingModel.objects.bulk_create(new_models.values())
        issuing_models |= new_models
    published = [
        (forecast, issuing)
        for forecast in forecasts
        if (issuing := issuing_models.get(forecast.station.code)) and is_issued_by(task, issuing)
    ]
    has_new_alternates = _replace_served_forecasts(task, published)
    for forecast in forecasts:
        forecast.user = user
    has_expired_fits = storage.insert_forecasts(results)
    served = [forecast for forecast, _issuing in published]
    if task.frequency == HOURLY:
        served += storage.reissue_minima(served)
    if served:
        forecast_published.send(Forecast, forecasts=served)
    if has_expired_fits:
        enqueue_refresh()
        return
    # A refresh does not foresee a new fit, which limits other statistics, an outdated result, or an
    # alternate, which the record may no longer support.
    is_unforeseen = any(fit or row.revision == EXPIRED_REVISION for row, fit in results)
    is_covered = is_due and not is_unforeseen and not has_new_alternates
    if (published or new_models) and not is_covered and _is_refresh_due(task, codes):
        enqueue_refresh(codes)


def _is_refresh_due(task: ForecastTask, codes: Collection[str]) -> bool:
    """Whether the data changed during `task`, or another frequency or a statistic that it limits is due."""
    is_daily_mean = (task.statistic, task.frequency) == (MEAN, Frequency.DAILY)
    plans = (
        plan_refresh(task.parameter, task.layer, codes, statistic, is_hourly=task.frequency == HOURLY or None)
        for statistic in (STATISTICS if is_daily_mean else [task.statistic])
    )
    return any(plan.unsupported_ids or plan.deferred or exclude_queued_stations(plan.tasks) for plan in plans)


def _replace_served_forecasts(task: ForecastTask, published: Sequence[tuple[Forecast, IssuingModel]]) -> bool:
    """Set the status of the unsaved forecasts in `published`, and retire the forecasts that they replace.

    Return whether a current forecast became an alternate.
    """
    by_station = {forecast.station_id: (forecast, issuing) for forecast, issuing in published}
    series = Series.objects.filter(parameter__code=task.parameter, layer=task.layer, station__in=by_station)
    record_frequencies = dict(series.values_list("station", "frequency"))
    for forecast, issuing in published:
        default_frequency = issuing.frequency or record_frequencies.get(forecast.station_id)
        is_current = task.statistic != MEAN or task.frequency == default_frequency
        forecast.status = ForecastStatus.CURRENT if is_current else ForecastStatus.ALTERNATE
    superseded_ids: list[int] = []
    demoted_ids: list[int] = []
    served = get_served_forecasts(task.parameter, task.layer, task.statistic)
    for previous in served.filter(station__in=by_station).defer("explanation"):
        forecast, issuing = by_station[previous.station_id]
        if previous.frequency == forecast.frequency:
            superseded_ids.append(previous.pk)
        elif previous.status == forecast.status == ForecastStatus.CURRENT:
            # When only the record's frequency changed, a client that names the former one is still served.
            keeps_serving = not issuing.frequency and is_issued_by(build_settings_request(previous), issuing)
            (demoted_ids if keeps_serving else superseded_ids).append(previous.pk)
    forecasts = [forecast for forecast, _issuing in published]
    retention.mark_reissues(forecasts)
    retention.supersede_forecasts(superseded_ids, {forecast.fit_id for forecast in forecasts})
    Forecast.objects.filter(pk__in=demoted_ids).update(status=ForecastStatus.ALTERNATE)
    return bool(demoted_ids)


def defer_forecasts(revisions: Mapping[int, Revision]) -> None:
    """Mark the served forecasts, whose ids are the keys of `revisions`, as up to date with those."""
    rows = [
        Forecast(pk=pk, sources=row.sources, sensor_states=row.sensor_states) for pk, row in revisions.items()
    ]
    served = Forecast.objects.exclude(status=ForecastStatus.SUPERSEDED)
    served.bulk_update(rows, ["sources", "sensor_states"], UPDATE_BATCH_SIZE)


def withdraw_unsupported_forecasts(forecast_ids: Collection[int]) -> None:
    """Stop serving these forecasts, and lift the limits that the hourly ones set on the daily minimum."""
    if not forecast_ids:
        return
    with transaction.atomic():
        forecasts = list(Forecast.objects.filter(pk__in=forecast_ids).select_related("station"))
        lock_stations([forecast.station.code for forecast in forecasts])
        retention.supersede_forecasts(forecast_ids)
        if minima := storage.reissue_minima([forecast for forecast in forecasts if forecast.is_hourly]):
            forecast_published.send(Forecast, forecasts=minima)


@transaction.atomic
def withdraw_forecasts(task: ForecastTask, codes: Collection[str]) -> None:
    """Stop serving the forecasts that `task` was due to replace at the stations that it refused."""
    lock_stations(codes)
    due_codes = get_due_stations(replace(task, stations=list(codes))) if codes else []
    if not due_codes:
        return
    default_tasks = plan_tasks(
        ForecastRequest(
            stations=due_codes, parameter=task.parameter, layer=task.layer, statistic=task.statistic
        )
    )[0]
    current_codes = [
        code
        for default_task in default_tasks
        if default_task.frequency == task.frequency
        for code in default_task.stations
    ]
    forecasts = get_served_forecasts(task.parameter, task.layer, task.statistic).filter(
        Q(station__code__in=due_codes, frequency=task.frequency)
        | Q(station__code__in=current_codes, status=ForecastStatus.CURRENT)
    )
    withdraw_unsupported_forecasts(list(forecasts.values_list("pk", flat=True)))


def lock_stations(codes: Collection[str]) -> None:
    """Serialize changes to what these stations publish, until the transaction ends."""
    stations = Station.objects.filter(code__in=codes).order_by("pk")
    list(stations.select_for_update().values_list("pk"))


@transaction.atomic
def set_issuing_model(
    station: Station, parameter: Parameter, layer: str, saved: SavedModel | None, statistic: str = MEAN
) -> None:
    """Make `saved` the issuing model, or `auto` for None. The caller starts the series' forecast."""
    issuing = IssuingModel(station=station, parameter=parameter, layer=layer, statistic=statistic)
    if saved:
        issuing.saved_model, issuing.frequency = saved, saved.frequency
        issuing.model, issuing.config = saved.family, saved.config
    lock_stations([station.code])
    _store_issuing_models([issuing])


def build_settings_request(forecast: Forecast) -> ForecastRequest:
    """Return a request for the model, options, frequency and horizon that made `forecast`."""
    return ForecastRequest(
        frequency=forecast.frequency,
        horizon=forecast.horizon,
        model=forecast.model,
        config=forecast.config,
        saved_model=forecast.saved_model_id,
    )


def build_publish_request(forecast: Forecast) -> ForecastRequest:
    """Return the request that publishes the settings of `forecast`, run on the latest data."""
    if forecast.is_restored and forecast.saved_model_id is None:
        raise DomainError(_("The saved model has been deleted."))
    series = Series.objects.filter(
        station=forecast.station, parameter=forecast.parameter, layer=forecast.layer
    )
    follows_record = series.filter(frequency=forecast.frequency).exists()
    return ForecastRequest.from_series(
        forecast.series_key,
        frequency="" if follows_record else forecast.frequency,
        horizon=forecast.horizon,
        model=forecast.model,
        config=forecast.config,
        saved_model=forecast.saved_model_id,
        publish=True,
    )


def _build_issuing_model(task: ForecastTask, forecast: Forecast) -> IssuingModel:
    horizon = None if task.horizon == Frequency(task.frequency).default_horizon else task.horizon
    # A horizon counts periods and a saved fit knows one frequency, so either fixes the frequency.
    follows_record = task.follows_record and horizon is None and task.saved_model is None
    return IssuingModel(
        **{name: getattr(forecast, name) for name in SERIES_FIELDS},
        frequency="" if follows_record else task.frequency,
        horizon=horizon,
        model=task.model,
        config=task.config,
        saved_model=forecast.saved_model,
    )


def _store_issuing_models(issuing_models: Sequence[IssuingModel]) -> None:
    IssuingModel.objects.bulk_create(
        issuing_models, update_conflicts=True, unique_fields=SERIES_FIELDS, update_fields=ISSUING_SETTINGS
    )


def install_activation_functions() -> None:
    if not ActivationFunction.objects.exists():
        rows = [ActivationFunction(name=function, function=function) for function in FUNCTIONS]
        ActivationFunction.objects.bulk_create(rows, ignore_conflicts=True)
