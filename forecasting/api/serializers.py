"""Requests and responses of the forecast routes."""

from typing import Any

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from core.common.api.serializers import FiniteFloatField, StrictSerializer
from forecasting.export import VALUE_COLUMNS, iter_period_rows
from forecasting.messages import VERDICTS, format_notes, format_verdict
from forecasting.models import FORECAST_FREQUENCIES, MEAN, STATISTICS, Forecast, ForecastStatus
from forecasting.risk import compute_probabilities_below, compute_risk
from measurements.models import Layer
from measurements.selectors import DEFAULT_PARAMETER


class ThresholdQuerySerializer(serializers.Serializer):
    threshold = FiniteFloatField(
        required=False, help_text="For `chance_below`. Default: 4 for DO, and else none"
    )


class SeriesQuerySerializer(ThresholdQuerySerializer):
    parameter = serializers.CharField(default=DEFAULT_PARAMETER)
    statistic = serializers.ChoiceField(list(STATISTICS), default=MEAN)
    frequency = serializers.ChoiceField(list(FORECAST_FREQUENCIES), required=False)
    layer = serializers.ChoiceField(Layer.values, default=Layer.SURFACE.value)


class ListQuerySerializer(SeriesQuerySerializer):
    station = serializers.CharField(required=False, trim_whitespace=False)
    basin = serializers.CharField(required=False)
    history = serializers.BooleanField(
        default=False, help_text="Also those that a newer forecast has replaced"
    )
    trials = serializers.BooleanField(default=False, help_text="The trials, in place of published forecasts")


@extend_schema_serializer(component_name="Order")
class ForecastRequestSerializer(StrictSerializer):
    station = serializers.CharField(required=False, trim_whitespace=False)
    stations = serializers.ListField(child=serializers.CharField(trim_whitespace=False), required=False)
    basin = serializers.CharField(required=False, help_text="With no station and no basin, all are forecast")
    parameter = serializers.CharField(required=False)
    statistic = serializers.ChoiceField(list(STATISTICS), required=False)
    frequency = serializers.ChoiceField(list(FORECAST_FREQUENCIES), required=False)
    layer = serializers.ChoiceField(Layer.values, required=False)
    horizon = serializers.IntegerField(required=False, min_value=1)
    model = serializers.CharField(required=False)
    activation = serializers.CharField(required=False, help_text="A row of the ActivationFunction table")
    config = serializers.DictField(required=False, help_text="The model's options")
    publish = serializers.BooleanField(
        required=False,
        help_text="Make this model and its options the issuing ones. Otherwise other settings make a trial",
    )


class VerdictSerializer(serializers.Serializer):
    code = serializers.ChoiceField(list(VERDICTS))
    periods = serializers.IntegerField(help_text="Unseen periods that were scored")
    ratio = serializers.FloatField(
        allow_null=True, help_text="RMSE over the seasonal average's or, if hourly, the last day's repeated"
    )
    leads = serializers.ListField(
        child=serializers.IntegerField(),
        required=False,
        help_text="The leads that were tested; empty if unknown",
    )
    sentence = serializers.CharField()


class RiskSerializer(serializers.Serializer):
    chance = serializers.FloatField(
        help_text="The highest `chance_below` of the sampled periods still to end"
    )
    date = serializers.CharField(help_text="That period's `date`")
    statistic = serializers.ChoiceField(list(STATISTICS))
    forecast = serializers.IntegerField(help_text="The id of the forecast that has this period")
    expired = serializers.BooleanField(help_text="Every sampled period has ended, so this describes the past")


class PeriodSerializer(serializers.Serializer):
    date = serializers.CharField(
        help_text="The period's first day, or the hour's start with its offset (ISO 8601)"
    )
    lead = serializers.IntegerField()
    chance_below = serializers.FloatField(
        allow_null=True, help_text="That the period's `statistic` is below `threshold`"
    )
    unsampled = serializers.BooleanField(help_text="The station is not sampled in this season")

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {name: serializers.FloatField() for name in VALUE_COLUMNS}


class ForecastSerializer(serializers.Serializer):
    """A forecast, frozen when it was issued."""

    id = serializers.IntegerField()
    current = serializers.BooleanField(help_text="It is the published forecast of its series")
    status = serializers.ChoiceField(
        ForecastStatus.values, help_text="An `alternate` is served only to a request that names its frequency"
    )
    station = serializers.CharField()
    parameter = serializers.CharField()
    unit = serializers.CharField(allow_blank=True)
    statistic = serializers.ChoiceField(list(STATISTICS))
    frequency = serializers.ChoiceField(list(FORECAST_FREQUENCIES))
    layer = serializers.ChoiceField(Layer.values)
    model = serializers.CharField(help_text="What produced the numbers")
    requested_model = serializers.CharField()
    config = serializers.DictField(help_text="The model's options, with its seed")
    version = serializers.CharField()
    issued_at = serializers.DateTimeField()
    data_until = serializers.DateField()
    tested_at = serializers.DateTimeField(
        help_text="When the model was fitted and backtested. A saved model was only backtested then"
    )
    tested_until = serializers.DateField(help_text="The station's last day in that fit and backtest")
    out_of_date = serializers.BooleanField(help_text="The station's data has changed since")
    verdict = VerdictSerializer()
    notes = serializers.ListField(child=serializers.CharField())
    threshold = serializers.FloatField(allow_null=True)
    risk = RiskSerializer(
        allow_null=True,
        help_text="For a published mean, what the map shows: from the daily minimum where there is one",
    )
    periods = PeriodSerializer(many=True)


def serialize_forecast(
    forecast: Forecast, risk_source: Forecast, is_stale: bool, threshold: float | None
) -> dict[str, Any]:
    """Build the payload of `ForecastSerializer` directly: its fields would take most of a request's time."""
    probabilities = (
        [None] * forecast.horizon
        if threshold is None
        else compute_probabilities_below(forecast, threshold).round(4).tolist()
    )
    period_keys = ("date", "lead", *VALUE_COLUMNS, "chance_below", "unsampled")
    risk = None if threshold is None else compute_risk(risk_source, threshold)
    return {
        "id": forecast.pk,
        "current": forecast.status == ForecastStatus.CURRENT,
        "status": forecast.status,
        "station": forecast.station.code,
        "parameter": forecast.parameter.code,
        "unit": forecast.parameter.unit,
        "statistic": forecast.statistic,
        "frequency": forecast.frequency,
        "layer": forecast.layer,
        "model": forecast.produced_by,
        "requested_model": forecast.model,
        "config": forecast.config,
        "version": forecast.version,
        "issued_at": forecast.issued_at,
        "data_until": forecast.data_until,
        "tested_at": forecast.tested_at,
        "tested_until": forecast.tested_until,
        "out_of_date": is_stale,
        "verdict": vars(forecast.verdict) | {"sentence": format_verdict(forecast)},
        "notes": format_notes(forecast),
        "threshold": threshold,
        "risk": risk
        and {
            "chance": round(risk.chance, 4),
            "date": risk.start.isoformat(),
            "statistic": risk.statistic,
            "forecast": risk.forecast_id,
            "expired": risk.expired,
        },
        "periods": [
            dict(zip(period_keys, (*row, probability, is_unsampled), strict=True))
            for row, probability, is_unsampled in zip(
                iter_period_rows(forecast), probabilities, forecast.unsampled.tolist(), strict=True
            )
        ],
    }


class LeadSerializer(serializers.Serializer):
    lead = serializers.IntegerField()
    n = serializers.IntegerField()
    rmse = serializers.FloatField(allow_null=True)
    mae = serializers.FloatField(allow_null=True)
    bias = serializers.FloatField(allow_null=True)
    nse = serializers.FloatField(allow_null=True)
    coverage = serializers.FloatField(allow_null=True, help_text="Of the 80 % interval")
    baseline_rmse = serializers.FloatField(allow_null=True)


class LowValuesSerializer(serializers.Serializer):
    threshold = serializers.FloatField()
    lowest_tenth = serializers.FloatField(allow_null=True)
    bias = serializers.FloatField(allow_null=True, help_text="In the lowest tenth of the observations")
    hits = serializers.IntegerField()
    misses = serializers.IntegerField()
    false_alarms = serializers.IntegerField()
    correct_negatives = serializers.IntegerField()


class BacktestSerializer(serializers.Serializer):
    by_lead = LeadSerializer(many=True)
    low_values = LowValuesSerializer(
        allow_null=True, help_text="Once the model has been refitted, only at the station's threshold then"
    )
    observed = serializers.ListField(
        child=serializers.FloatField(allow_null=True), help_text="What has since been measured, by lead"
    )
