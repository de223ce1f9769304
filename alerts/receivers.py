from typing import Any

from django.db.models import Model
from django.dispatch import receiver

from alerts.models import Rule, RuleKind, Subscription
from forecasting.models import Forecast
from forecasting.signals import forecast_published
from measurements.signals import series_changed, stations_merging
from stations.models import Station
lazy from alerts.services import enqueue_station_evaluation
lazy from measurements.series import SeriesKey


@receiver(series_changed)
def evaluate_changed_series(keys: list[SeriesKey], **kwargs: Any) -> None:
    enqueue_station_evaluation({key.station for key in keys}, [RuleKind.OBSERVED, RuleKind.SILENCE])


@receiver(forecast_published)
def evaluate_published_forecasts(forecasts: list[Forecast], **kwargs: Any) -> None:
    """No rule reads an hourly forecast."""
    station_codes = {forecast.station.code for forecast in forecasts if not forecast.is_hourly}
    enqueue_station_evaluation(station_codes, [RuleKind.FORECAST])


@receiver(stations_merging)
def build_inherited_rows(source: Station, target: Station, **kwargs: Any) -> list[Model]:
    """Give `target` the rules that name `source`, and its subscribers."""
    rules = Rule.objects.filter(stations=source).exclude(stations=target)
    subscribed_ids = Subscription.objects.filter(station=target).values("user")
    subscriptions = Subscription.objects.filter(station=source).exclude(user__in=subscribed_ids)
    return [
        *(Rule.stations.through(rule=rule, station=target) for rule in rules),
        *(Subscription(user_id=row.user_id, rule_id=row.rule_id, station=target) for row in subscriptions),
    ]
