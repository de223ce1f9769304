"""Inserting forecasts with their fits. Call in the transaction that holds their stations' locks."""

from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from forecasting import retention
from forecasting.limits import compute_hourly_limits
from forecasting.models import HOURLY, MINIMUM, Evidence, Forecast, PoolFit, StationFit
from forecasting.revisions import EXPIRED_REVISION
from forecasting.selectors import get_published_forecasts
from measurements.models import BatchState, ImportBatch
lazy from forecasting.calculation import NewFit

INSERT_BATCH_SIZE = 20  # of rows with a backtest's arrays


def insert_forecasts(results: Sequence[tuple[Forecast, NewFit | None]]) -> bool:
    """Insert one task's forecasts, whose status is set. Return whether that ended other stations' fits."""
    forecasts = [forecast for forecast, _fit in results]
    published_fits = {index: fit for index, (row, fit) in enumerate(results) if fit and not row.is_trial}
    _expire_outdated_updates([forecast for forecast, fit in results if fit is None])
    if _has_undo_since(
        min(forecast.data_read_at for forecast in forecasts)
    ):  # `retention.expire_undone_data` could not see these rows
        for forecast in forecasts:
            forecast.revision = EXPIRED_REVISION
        published_fits = {index: fit._replace(pool_fit=None) for index, fit in published_fits.items()}
    has_expired_fits = _insert_fits(list(published_fits.values()))
    for index, fit in published_fits.items():
        forecasts[index].fit = fit.station_fit
    if forecasts[0].statistic == MINIMUM:
        for forecast, packed in zip(forecasts, _compute_limited_tables(forecasts), strict=True):
            forecast.model_packed, forecast.packed = None if forecast.is_trial else forecast.packed, packed
    Forecast.objects.bulk_create(forecasts)
    evidence_rows = [
        Evidence(forecast=forecast, description=fit.station_fit.description, arrays=fit.station_fit.arrays)
        for forecast, fit in results
        if fit and fit.station_fit.arrays and forecast.is_trial
    ]
    Evidence.objects.bulk_create(evidence_rows, INSERT_BATCH_SIZE)
    return has_expired_fits


def reissue_minima(hourly: Sequence[Forecast]) -> list[Forecast]:
    """Publish again each daily minimum whose limit changed when `hourly` were published or withdrawn.

    `hourly` share a parameter and layer. Return the new forecasts.
    """
    if not hourly:
        return []
    served = get_published_forecasts(hourly[0].parameter.code, hourly[0].layer, statistic=MINIMUM)
    served = served.filter(station__in=[row.station_id for row in hourly], model_packed__isnull=False)
    minima = list(served.select_related("station", "parameter"))
    data_read_at = timezone.now()
    changed = {
        minimum.pk: minimum.copy_unsaved(packed=packed, user=None, is_reissue=True, data_read_at=data_read_at)
        for minimum, packed in zip(minima, _compute_limited_tables(minima), strict=True)
        if packed != minimum.packed
    }
    retention.supersede_forecasts(list(changed), {minimum.fit_id for minimum in changed.values()})
    return Forecast.objects.bulk_create(changed.values())


def _compute_limited_tables(minima: Sequence[Forecast]) -> list[bytes]:
    if not minima:
        return []
    served = get_published_forecasts(minima[0].parameter.code, minima[0].layer, HOURLY)
    hourly = served.filter(station__in=[row.station_id for row in minima]).only("station", "origin", "packed")
    return compute_hourly_limits(minima, {forecast.station_id: forecast for forecast in hourly})


def _insert_fits(fits: Sequence[NewFit]) -> bool:
    pool_fits = {id(fit.pool_fit): fit.pool_fit for fit in fits if fit.pool_fit}
    PoolFit.objects.bulk_create(pool_fits.values(), INSERT_BATCH_SIZE)
    for fit in fits:
        fit.station_fit.pool_fit = fit.pool_fit
    StationFit.objects.bulk_create([fit.station_fit for fit in fits], INSERT_BATCH_SIZE)
    replacing = next((fit.pool_fit for fit in fits if fit.replaces_pool), None)
    if replacing is None:
        return False
    return retention.expire_pool_fits(PoolFit.objects.filter(key=replacing.key, pk__lt=replacing.pk)) > 0


def _expire_outdated_updates(updates: Sequence[Forecast]) -> None:
    """Leave an update due if its fit was replaced or deleted during its calculation."""
    fits = StationFit.objects.filter(pk__in=[forecast.fit_id for forecast in updates if forecast.fit_id])
    pool_fit_ids: dict[int | None, int | None] = dict(fits.values_list("pk", "pool_fit"))
    for forecast in updates:
        if not pool_fit_ids.get(forecast.fit_id):
            forecast.revision = EXPIRED_REVISION
        if forecast.fit_id not in pool_fit_ids:
            forecast.fit = None


def _has_undo_since(time: datetime) -> bool:
    return ImportBatch.objects.filter(
        state=BatchState.UNDONE, undone_at__gt=time, undone_at__lte=timezone.now()
    ).exists()
