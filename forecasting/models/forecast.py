import copy
import zlib
from datetime import date
from typing import Any, Self

import numpy as np
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from numpy.typing import ArrayLike, NDArray

from forecasting.engine.base import QUANTILE_LEVELS
from forecasting.engine.periods import Bools, Floats, Frequency, Ints
from forecasting.engine.results import SkillAssessment
from forecasting.models.base import FORECAST_FREQUENCIES, HOURLY, MEAN, STATISTICS, SeriesModelBase
from forecasting.models.fit import StationFit
from forecasting.models.saved_model import SavedModel
from forecasting.period_names import PERIOD_NAMES
from measurements.timestamps import to_hour_start
from stations.models import Station
lazy from measurements.series import SeriesKey


class ForecastStatus(models.TextChoices):
    CURRENT = "current"  # the published forecast of its series
    ALTERNATE = "alternate"  # published at another frequency, and served only to a request for that one
    SUPERSEDED = "superseded"  # formerly published
    TRIAL = "trial"  # never served, refreshed or scored as issued


SERVED_STATUSES = (ForecastStatus.CURRENT.value, ForecastStatus.ALTERNATE.value)
PACKED_DTYPE = "<f8"
SINGLE_DTYPE = np.dtype("<f4")
COMPRESSED_PREFIX = b"\xff" * 8  # a NaN in PACKED_DTYPE, with which no table starts


def pack_table(mean: Floats, quantiles: Floats) -> bytes:
    """Encode `Forecast.packed` from the mean by lead and the quantiles (leads by QUANTILE_LEVELS).

    Values are rounded to single precision, so that `compress_table` is lossless.
    """
    return np.column_stack([mean, quantiles]).astype(SINGLE_DTYPE).astype(PACKED_DTYPE).tobytes()


def compress_table(packed: bytes | memoryview) -> bytes:
    """Return a result of `pack_table` at about 40 % of its size. `TableField` expands it when it is read."""
    values = np.frombuffer(packed, PACKED_DTYPE).astype(SINGLE_DTYPE)
    byte_planes = values.view(np.uint8).reshape(-1, SINGLE_DTYPE.itemsize).T
    return COMPRESSED_PREFIX + zlib.compress(byte_planes.tobytes())


class TableField(models.BinaryField):
    """Stores a result of `pack_table` or `compress_table`, and always reads as the former."""

    def from_db_value(self, value: bytes | None, *args: Any) -> bytes | None:
        if value is None or value[: len(COMPRESSED_PREFIX)] != COMPRESSED_PREFIX:
            return value
        byte_planes = np.frombuffer(zlib.decompress(value[len(COMPRESSED_PREFIX) :]), np.uint8)
        values = byte_planes.reshape(SINGLE_DTYPE.itemsize, -1).T.ravel().view(SINGLE_DTYPE)
        return values.astype(PACKED_DTYPE).tobytes()


def unpack_table(packed: bytes | memoryview) -> Floats:
    """Decode one or several concatenated `Forecast.packed`: a row per lead, the mean and then quantiles."""
    return np.frombuffer(packed, PACKED_DTYPE).reshape(-1, 1 + len(QUANTILE_LEVELS))


class Forecast(SeriesModelBase):
    """Its numbers, verdict and notes are frozen when it is issued."""

    station = models.ForeignKey(Station, models.CASCADE, db_index=False)  # `forecast_history` indexes it
    frequency = models.CharField(max_length=10, choices=FORECAST_FREQUENCIES)
    statistic = models.CharField(max_length=10, default=MEAN)
    status = models.CharField(max_length=10, choices=ForecastStatus, default=ForecastStatus.TRIAL)
    issued_at = models.DateTimeField(auto_now_add=True)
    data_read_at = models.DateTimeField(default=timezone.now)
    # A digest of all that the numbers depend on beside `sources`; see `revisions`. None if made by 0.1.0.
    revision = models.BigIntegerField(null=True)
    # The track record has an earlier forecast from this origin or, if hourly, from this `data_until`.
    is_reissue = models.BooleanField(default=False)
    fit = models.ForeignKey(StationFit, models.SET_NULL, null=True, related_name="forecasts")  # if published
    # When its model was fitted and backtested, and the station's last day then.
    tested_at = models.DateTimeField(default=timezone.now)
    tested_until = models.DateField(default=date.today)
    is_restored = models.BooleanField(default=False)  # made by a saved model, which may since be deleted
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    version = models.CharField(max_length=30)  # of the software
    model = models.CharField(max_length=30)  # the requested model
    produced_by = models.CharField(max_length=60)  # differs where `auto` fell back
    config = models.JSONField()  # every option of the model, with its seed
    saved_model = models.ForeignKey(SavedModel, models.SET_NULL, null=True, related_name="forecasts")
    sources = models.JSONField()  # parameter code -> the revision of the station's series, or None
    sensor_states = models.JSONField(null=True)  # parameter code -> `revisions.SensorState`, while served
    data_until = models.DateField()
    origin = models.IntegerField()  # the period before lead 1
    verdict_code = models.CharField(max_length=30)
    verdict_periods = models.IntegerField()
    verdict_ratio = models.FloatField(null=True)
    verdict_leads = models.JSONField(default=list)  # the leads that were tested; empty if unknown
    # Backtest periods observed below `low_threshold`, and those that no forecast caught.
    low_threshold = models.FloatField(null=True)  # the station's default threshold
    low_event_count = models.IntegerField(default=0)
    missed_event_count = models.IntegerField(default=0)
    unsampled_leads = models.JSONField(default=list)  # from 1
    notes = models.JSONField()  # [code, values] of each `Message` of the engine
    explanation = models.JSONField(null=True)  # the state of the engine's `Explanation`, until superseded
    model_packed = models.BinaryField(null=True)  # a served minimum's table without the hourly limit
    packed = TableField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["station", "parameter", "layer", "statistic"],
                condition=models.Q(status="current"),
                name="one_current_forecast",
            ),
            models.UniqueConstraint(
                fields=["station", "parameter", "layer", "statistic", "frequency"],
                condition=models.Q(status__in=SERVED_STATUSES),
                name="one_served_forecast_per_frequency",
            ),
        ]
        # SQLite does not use a partial index when the query's condition is a bound parameter.
        indexes = [
            models.Index(fields=["status", "layer", "parameter", "station"], name="forecast_status"),
            models.Index(fields=["station", "is_reissue", "origin"], name="forecast_history"),
        ]

    def __str__(self) -> str:
        return f"{self.station.code} {self.parameter.code} {self.frequency}"

    def get_absolute_url(self) -> str:
        return reverse("forecasting:forecast", args=[self.pk])

    def copy_unsaved(self, **fields: Any) -> Self:
        """Return an unsaved copy, with `fields` replaced."""
        clone = copy.copy(self)
        clone.pk, clone._state.adding = None, True
        for name, value in fields.items():
            setattr(clone, name, value)
        return clone

    @property
    def series_key(self) -> SeriesKey:
        return SeriesKey(self.station.code, self.parameter.code, self.layer, self.statistic)

    @property
    def period_name(self) -> str:
        return str(PERIOD_NAMES[self.frequency][0])

    @property
    def period_name_plural(self) -> str:
        return str(PERIOD_NAMES[self.frequency][1])

    @property
    def is_hourly(self) -> bool:
        return self.frequency == HOURLY

    @property
    def kind_label(self) -> str:
        """What tells this forecast from the others of its station and parameter."""
        return str(self.get_frequency_display() if self.statistic == MEAN else STATISTICS[self.statistic])

    @property
    def table(self) -> Floats:
        return unpack_table(self.packed)

    @property
    def mean(self) -> Floats:
        return self.table[:, 0]

    @property
    def quantiles(self) -> Floats:
        return self.table[:, 1:]

    @property
    def horizon(self) -> int:
        return len(self.table)

    @property
    def periods(self) -> Ints:
        return self.origin + np.arange(1, self.horizon + 1)

    @property
    def dates(self) -> NDArray[np.datetime64]:
        return self.to_wall_times(self.periods)

    @property
    def starts(self) -> list[date]:
        """By lead, the period's first day or, if hourly, an aware datetime on the station's clock."""
        return self.to_starts(self.periods)

    def to_starts(self, periods: ArrayLike) -> list[date]:
        if not self.is_hourly:
            return Frequency(self.frequency).get_first_day(periods).tolist()
        zone = self.station.zone
        return [to_hour_start(hour, zone) for hour in np.asarray(periods).tolist()]

    def to_wall_times(self, periods: ArrayLike) -> NDArray[np.datetime64]:
        """Return the start of each of `periods` on the station's clock, without an offset."""
        if not self.is_hourly:
            return Frequency(self.frequency).get_first_day(periods)
        return np.array([f"{start:%Y-%m-%dT%H:%M}" for start in self.to_starts(periods)], "datetime64[m]")

    @property
    def verdict(self) -> SkillAssessment:
        return SkillAssessment(
            self.verdict_code, self.verdict_periods, self.verdict_ratio, tuple(self.verdict_leads)
        )

    @property
    def unsampled(self) -> Bools:
        """By lead, whether the period lies in a season that the station does not sample."""
        return np.array([lead in self.unsampled_leads for lead in range(1, self.horizon + 1)])

    @property
    def is_served(self) -> bool:
        return self.status in SERVED_STATUSES

    @property
    def is_trial(self) -> bool:
        return self.status == ForecastStatus.TRIAL


class Evidence(models.Model):
    """The fit and backtest of a trial, or of a forecast that 0.1.0 made. Others have a `StationFit`."""

    forecast = models.OneToOneField(Forecast, models.CASCADE, primary_key=True)
    description = models.JSONField()
    arrays = models.BinaryField()  # see `forecasting.serialization`

    def __str__(self) -> str:
        return str(self.forecast)
