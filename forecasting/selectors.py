"""Read access to forecasts, to the revisions of their data, and to series as the engine's panels."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _
from numpy.typing import ArrayLike

from core.common.exceptions import DomainError, NotFound
from core.jobs.models import UNFINISHED, Job
from forecasting import serialization
from forecasting.engine.base import FitSummary
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Frequency
from forecasting.engine.results import Backtest
from forecasting.models import (
    FORECAST_FREQUENCIES,
    HOURLY,
    MEAN,
    SERVED_STATUSES,
    STATISTICS,
    ActivationFunction,
    Evidence,
    Forecast,
    ForecastStatus,
    IssuingModel,
)
from forecasting.serialization import BacktestSummary
from measurements import series
from measurements.models import BatchState, ImportBatch, Layer, Measurement, Parameter, Series
from measurements.selectors import find_parameter
from measurements.station_inputs import load_model_series
from stations.models import Station
from stations.selectors import find_station

REFRESH_JOB, TASK_JOB = "forecasting.refresh", "forecasting.part"
REVISION_FIELDS = ("station", "layer", "parameter__code", "revision", "hourly_revision")


class ForecastKind(NamedTuple):
    """One of the forecasts that a station publishes side by side for a parameter."""

    statistic: str
    frequency: str = ""  # HOURLY, or empty for the published one

    @property
    def label(self) -> str:
        return str(FORECAST_FREQUENCIES[self.frequency] if self.frequency else STATISTICS[self.statistic])


def get_forecasts_by_kind(station: Station, parameter: str, layer: str) -> dict[ForecastKind, Forecast]:
    """Return the forecasts that `station` publishes side by side, with the hourly one last."""
    forecasts = Forecast.objects.filter(
        Q(status=ForecastStatus.CURRENT) | Q(status=ForecastStatus.ALTERNATE, frequency=HOURLY),
        station=station,
        parameter__code=parameter,
        layer=layer,
    )
    return {
        ForecastKind(forecast.statistic, HOURLY if forecast.is_hourly else ""): forecast
        for forecast in forecasts.select_related("station", "parameter").order_by("-status", "-statistic")
    }


def get_published_forecasts(
    parameter: str, layer: str, frequency: str = "", statistic: str = MEAN
) -> QuerySet[Forecast]:
    """Return at most one forecast per station: the one that every surface serves, or that at `frequency`."""
    if frequency:
        return get_served_forecasts(parameter, layer, statistic).filter(frequency=frequency)
    return _get_series_forecasts(parameter, layer, statistic).filter(status=ForecastStatus.CURRENT)


def get_served_forecasts(parameter: str, layer: str, statistic: str = MEAN) -> QuerySet[Forecast]:
    """Return the published forecasts at every frequency."""
    return _get_series_forecasts(parameter, layer, statistic).filter(status__in=SERVED_STATUSES)


def get_station_forecasts(station_ids: Iterable[int], layer: str) -> QuerySet[Forecast]:
    """Return the published forecast of every parameter and statistic at `station_ids`, for an export."""
    forecasts = Forecast.objects.filter(status=ForecastStatus.CURRENT, station__in=station_ids, layer=layer)
    forecasts = forecasts.defer("config", "sources", "notes", "explanation", "verdict_leads")
    return forecasts.select_related("station", "parameter").order_by(
        "station__code", "parameter", "statistic"
    )


def get_issued_forecasts(parameter: str, layer: str, statistic: str = MEAN) -> QuerySet[Forecast]:
    """Return the forecasts that are or were published."""
    return _get_series_forecasts(parameter, layer, statistic).exclude(status=ForecastStatus.TRIAL)


def get_trials(parameter: str, layer: str, statistic: str = MEAN) -> QuerySet[Forecast]:
    return _get_series_forecasts(parameter, layer, statistic).filter(status=ForecastStatus.TRIAL)


def _get_series_forecasts(parameter: str, layer: str, statistic: str) -> QuerySet[Forecast]:
    return Forecast.objects.filter(parameter__code=parameter, layer=layer, statistic=statistic)


def get_issuing_model(
    station: Station, parameter: Parameter, layer: str, statistic: str = MEAN
) -> IssuingModel:
    """Return the series' issuing model, or an unsaved one with the defaults."""
    key = {"station": station, "parameter": parameter, "layer": layer, "statistic": statistic}
    rows = IssuingModel.objects.filter(**key).select_related("saved_model").defer("saved_model__state")
    return rows.first() or IssuingModel(**key)


def find_published_forecast(
    station: str, parameter: str, layer: str, frequency: str = "", statistic: str = MEAN
) -> Forecast:
    """Raise `NotFound` with the cause where `get_published_forecasts` has none for this station."""

    def fetch_forecast() -> Forecast | None:
        forecasts = get_published_forecasts(parameter, layer, frequency, statistic).filter(
            station__code=station
        )
        return next(iter(forecasts.select_related("station", "parameter")), None)

    if forecast := fetch_forecast():
        return forecast
    station, parameter = find_station(station).code, find_parameter(parameter).code  # either may be an alias
    if forecast := fetch_forecast():
        return forecast
    message = _("%(station)s has no such forecast of %(parameter)s yet.")
    raise NotFound(message % {"station": station, "parameter": parameter})


def load_evidence(forecast: Forecast) -> tuple[FitSummary, Backtest] | None:
    """Return the arrays of the forecast's fit and backtest, or None once a later fit has replaced them."""
    evidence = forecast.fit or Evidence.objects.filter(forecast=forecast).first()
    return serialization.unpack_evidence(evidence) if evidence and evidence.arrays else None


def get_backtest_summary(forecast: Forecast, threshold: float | None) -> BacktestSummary:
    """Score the forecast's backtest. A replaced fit has `low_values` at its last threshold only."""
    if evidence := load_evidence(forecast):
        return serialization.summarize_backtest(evidence[1], threshold)
    if not forecast.fit or not forecast.fit.summary:
        raise NotFound(_("The backtest of this forecast is no longer kept."))
    summary = serialization.unpack_summary(forecast.fit.summary)
    has_threshold = summary.low_values and summary.low_values.threshold == threshold
    return summary if has_threshold else summary._replace(low_values=None)


def get_stale_forecast_ids(forecasts: Iterable[Forecast]) -> set[int]:
    """Return the ids of those whose own station's target or inputs have changed since. One query."""
    forecasts = list(forecasts)
    rows = Series.objects.filter(
        station__in={forecast.station_id for forecast in forecasts},
        parameter__code__in={code for forecast in forecasts for code in forecast.sources},
    )
    return select_stale_forecast_ids(forecasts, rows.values_list(*REVISION_FIELDS))


def select_stale_forecast_ids(
    forecasts: Iterable[Forecast], series_rows: Iterable[Sequence[Any]]
) -> set[int]:
    """`series_rows` has the REVISION_FIELDS of at least the series that `forecasts` were made from."""
    revisions = {}
    for *key, daily, hourly in series_rows:
        revisions[*key, False], revisions[*key, True] = daily, hourly
    return {
        forecast.pk
        for forecast in forecasts
        for code, revision in forecast.sources.items()
        if revisions.get((forecast.station_id, forecast.layer, code, forecast.is_hourly)) != revision
    }


def is_refresh_pending() -> bool:
    """Whether a refresh is queued or running. A refresh runs for as long as its parts do."""
    return Job.objects.filter(kind=REFRESH_JOB, status__in=UNFINISHED).exists()


def get_undone_forecast_ids(forecasts: Sequence[Forecast]) -> set[int]:
    """Return the ids of those made from values that were later undone. `forecasts` share one station."""
    if not forecasts:
        return set()
    codes = {code for forecast in forecasts for code in forecast.sources}
    values = Measurement.objects.filter(station=forecasts[0].station_id, parameter__code__in=codes)
    batches = ImportBatch.objects.filter(
        Exists(values.filter(batch=OuterRef("pk"))),
        state=BatchState.UNDONE,
        undone_at__gt=min(forecast.data_read_at for forecast in forecasts),
    )
    intervals = list(batches.values_list("published_at", "undone_at"))
    return {
        forecast.pk
        for forecast in forecasts
        if any(start and end and start <= forecast.data_read_at < end for start, end in intervals)
    }


def find_activation(name: str) -> ActivationFunction:
    rows = {row.name: row for row in ActivationFunction.objects.all()}
    if name not in rows:
        message = _("There is no activation function “%(name)s”. Choose from: %(choices)s.")
        raise DomainError(message % {"name": name, "choices": ", ".join(rows)})
    return rows[name]


type SeriesByParameter = Mapping[str, Mapping[str, series.DailySeries]]
# A negative lower limit within this fraction of the upper limit only allows for sensor drift.
MAX_DRIFT_FRACTION = 0.02


def load_panel(
    parameter: Parameter,
    frequency: str,
    stations: Collection[str] | None = None,
    inputs: Collection[str] = (),
    layer: str = Layer.SURFACE,
    until: date | None = None,
) -> Panel:
    """Return the panel of those `stations` (codes; default: all) that have values of `parameter`."""
    return build_panel(
        load_model_series([parameter.code, *inputs], stations, layer, until), parameter, frequency
    )


def build_panel(records: SeriesByParameter, parameter: Parameter, frequency: str) -> Panel:
    if parameter.code not in records:
        raise DomainError(_("There are no usable values of %(parameter)s.") % {"parameter": parameter.code})
    daily = {code: to_engine_records(station_records) for code, station_records in records.items()}
    bounds = get_bounds(parameter, -math.inf)
    return Panel.from_daily(daily, parameter.code, Frequency(frequency), bounds, zero_floor=bounds[0] < 0)


def to_engine_records(records: Mapping[str, series.DailySeries]) -> dict[str, tuple[ArrayLike, ArrayLike]]:
    """Return the days and the values of each of `records`, by station code."""
    return {station: (record.days["day"], record.days["mean"]) for station, record in records.items()}


def get_bounds(parameter: Parameter, observed_minimum: float) -> tuple[float, float]:
    """Return the range of a model's output. It starts at 0 unless `observed_minimum` is truly negative."""
    lowest, highest = parameter.possible_range
    if lowest < 0 and (observed_minimum >= 0 or -lowest <= MAX_DRIFT_FRACTION * (parameter.highest or 0)):
        lowest = 0.0
    return lowest, highest
