"""What a forecast keeps once it is superseded, and when a stored fit ends."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef, QuerySet

from forecasting import serialization
from forecasting.engine.periods import HOURS_PER_DAY
from forecasting.models import SERVED_STATUSES, Forecast, ForecastStatus, PoolFit, StationFit
from forecasting.models.forecast import compress_table
from forecasting.revisions import EXPIRED_REVISION
from stations.models import Station

# The latest superseded reissues of each series stay, so that an open page or a job's result keeps its links.
KEPT_REISSUE_COUNT = 3
SERIES_COLUMNS = ("station", "parameter", "layer", "statistic", "frequency")


def supersede_forecasts(forecast_ids: Collection[int], reused_fit_ids: Collection[int | None] = ()) -> None:
    """Stop serving these forecasts, and reduce their fits to summaries, apart from `reused_fit_ids`."""
    if not forecast_ids:
        return
    forecasts = Forecast.objects.filter(pk__in=forecast_ids)
    rows = list(forecasts.exclude(revision=None).only("packed", "is_reissue", "fit", "low_threshold"))
    forecasts.update(
        status=ForecastStatus.SUPERSEDED, explanation=None, sensor_states=None, model_packed=None
    )
    for row in rows:
        if not row.is_reissue:
            Forecast.objects.filter(pk=row.pk).update(packed=compress_table(row.packed))
    _summarize_fits(
        {pk: row.low_threshold for row in rows if (pk := row.fit_id) and pk not in reused_fit_ids}
    )
    _delete_old_reissues(forecasts)


def _summarize_fits(thresholds: dict[int, float | None]) -> None:
    """Replace the arrays of each fit, whose id is a key of `thresholds`, by the summary of its backtest."""
    if not thresholds:
        return
    pool_fit_ids = set()
    for fit in StationFit.objects.filter(pk__in=thresholds, arrays__isnull=False).iterator(20):
        backtest = serialization.unpack_evidence(fit)[1]
        summary = serialization.pack_summary(serialization.summarize_backtest(backtest, thresholds[fit.pk]))
        StationFit.objects.filter(pk=fit.pk).update(
            summary=summary, pool_fit=None, basis=None, description=None, arrays=None
        )
        if fit.pool_fit_id:
            pool_fit_ids.add(fit.pool_fit_id)
    PoolFit.objects.filter(pk__in=pool_fit_ids, station_fits=None).only("pk").delete()


def _delete_old_reissues(superseded: QuerySet[Forecast]) -> None:
    """Delete the reissues past KEPT_REISSUE_COUNT at the stations of `superseded`, and their unused fits."""
    # SQLite uses the index `forecast_history` only for a comparison, which `is_reissue=True` is not.
    reissues = Forecast.objects.filter(station__in=superseded.values("station"), is_reissue__in=[True])
    by_series = defaultdict(list)
    for pk, fit_id, status, *series in sorted(reissues.values_list("pk", "fit", "status", *SERIES_COLUMNS)):
        if status == ForecastStatus.SUPERSEDED:
            by_series[*series].append((pk, fit_id))
    if fit_ids := dict(row for rows in by_series.values() for row in rows[:-KEPT_REISSUE_COUNT]):
        Forecast.objects.filter(pk__in=fit_ids).only("pk").delete()
        is_used = Exists(Forecast.objects.filter(fit=OuterRef("pk")))
        StationFit.objects.filter(~is_used, pk__in=fit_ids.values()).only("pk").delete()


def mark_reissues(forecasts: Sequence[Forecast]) -> None:
    """Set `is_reissue` of unsaved forecasts, which share a parameter, layer, statistic and frequency.

    A model that a user publishes enters the track record even where another has that origin.
    """
    if not forecasts:
        return
    first = forecasts[0]
    sample_field = "data_until" if first.is_hourly else "origin"
    fields = ("station_id", sample_field, "model", "config", "saved_model_id")
    recorded = Forecast.objects.filter(
        station__in=[forecast.station_id for forecast in forecasts],
        is_reissue__in=[False],
        origin__gte=min(forecast.origin for forecast in forecasts) - HOURS_PER_DAY * first.is_hourly,
        **{name: getattr(first, name) for name in SERIES_COLUMNS[1:]},
    ).exclude(status=ForecastStatus.TRIAL)
    keys = defaultdict(list)
    for station_id, *key in recorded.values_list(*fields):
        keys[station_id].append(key)
    for forecast in forecasts:
        forecast.is_reissue = [getattr(forecast, name) for name in fields[1:]] in keys[forecast.station_id]


def expire_pool_fits(pool_fits: QuerySet[PoolFit]) -> int:
    """Delete `pool_fits`, and return how many served forecasts are then due. Queue a refresh next."""
    due_count = Forecast.objects.filter(status__in=SERVED_STATUSES, fit__pool_fit__in=pool_fits).update(
        revision=EXPIRED_REVISION
    )
    pool_fits.only("pk").delete()
    return due_count


def expire_undone_data(station_ids: Collection[int], published_at: datetime) -> None:
    """End every fit and served forecast that may have read what these stations gained at `published_at`."""
    codes = set(Station.objects.filter(pk__in=station_ids).values_list("code", flat=True))
    pool_fit_ids = [
        pk for pk, pool in PoolFit.objects.values_list("pk", "stations") if not codes.isdisjoint(pool)
    ]
    Forecast.objects.filter(
        fit__pool_fit__in=pool_fit_ids, status__in=SERVED_STATUSES, data_read_at__gte=published_at
    ).update(revision=EXPIRED_REVISION)
    expire_pool_fits(PoolFit.objects.filter(pk__in=pool_fit_ids, data_read_at__gte=published_at))
