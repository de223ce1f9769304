"""A station's status: its latest oxygen value, its class and its risk. Every report reads it from here."""

import math
from dataclasses import dataclass
from datetime import date, timedelta

from django.utils import timezone

from forecasting.messages import format_period
from forecasting.models import MINIMUM
from forecasting.risk import RISK_STEPS, Risk, load_risks
from measurements.models import Parameter, Series
from measurements.models.series import LATEST_VALUE_FIELDS, LatestValue
from measurements.selectors import DEFAULT_PARAMETER
from standards.classify import Classification
from standards.network_classes import classify_stations
from standards.selectors import StandardSet
from standards.thresholds import get_oxygen_thresholds
from stations.selectors import StationRow

AT_RISK_CHANCE = RISK_STEPS[1]
# Longer than the pause of a station that is visited once a year.
DORMANT_AFTER = timedelta(days=550)


@dataclass(frozen=True, slots=True)
class StationStatus:
    station: StationRow
    latest: LatestValue | None
    below_threshold: bool  # the latest value is
    dormant: bool  # its oxygen record ended DORMANT_AFTER before the network's did
    classification: Classification | None
    risk: Risk | None
    threshold: float

    @property
    def current_risk(self) -> Risk | None:
        """The risk, unless the forecast has expired or the station is dormant."""
        return self.risk if self.risk and not self.risk.expired and not self.dormant else None

    @property
    def risk_period(self) -> str:
        return format_period(self.risk.start, self.risk.frequency) if self.risk else ""

    @property
    def is_risk_from_minimum(self) -> bool:
        return self.risk is not None and self.risk.statistic == MINIMUM

    @property
    def low_without_forecast(self) -> bool:
        """Whether oxygen was last measured below the threshold, and no current forecast says otherwise."""
        return self.below_threshold and not self.dormant and not self.current_risk

    @property
    def at_risk(self) -> bool:
        risk = self.current_risk
        return round(risk.chance, 2) >= AT_RISK_CHANCE if risk else self.low_without_forecast


@dataclass(frozen=True)
class StatusSummary:
    """The counts that open the overview and the bulletin."""

    station_count: int
    dormant_count: int
    unlocated_count: int
    below_count: int
    current_forecast_count: int
    expired_forecast_count: int
    likely_count: int
    newest_day: date | None


def get_latest_values(layer: str) -> dict[int, LatestValue]:
    """Return the latest oxygen value by station id."""
    rows = Series.objects.filter(parameter__code=DEFAULT_PARAMETER, layer=layer)
    return {row[0]: LatestValue(*row[1:]) for row in rows.values_list("station", *LATEST_VALUE_FIELDS)}


def get_statuses(
    stations: list[StationRow], standards: StandardSet, layer: str, threshold: float | None
) -> list[StationStatus]:
    """Return one status for each of `stations`, in their order. With no `threshold`, each has its own."""
    oxygen = Parameter.objects.get(code=DEFAULT_PARAMETER)
    latest_values = get_latest_values(layer)
    newest_day = max((latest.day for latest in latest_values.values()), default=date.max)
    active_since = min(newest_day, timezone.localdate()) - DORMANT_AFTER
    classifications = classify_stations(stations, standards, layer)
    if threshold is None:
        thresholds = get_oxygen_thresholds(stations, standards)
    else:
        thresholds = {station.pk: threshold for station in stations}
    risks = load_risks(oxygen, layer, thresholds)
    return [
        StationStatus(
            station,
            latest := latest_values.get(station.pk),
            below_threshold=latest is not None and latest.is_below(thresholds[station.pk]),
            dormant=latest is not None and latest.day < active_since,
            classification=classifications.get(station.pk),
            risk=risks.get(station.pk),
            threshold=thresholds[station.pk],
        )
        for station in stations
    ]


def get_priority_key(status: StationStatus) -> tuple[bool, bool, float, float, float]:
    """Sort active stations first, by risk in whole percent and then by their latest value.

    A value below the threshold counts as certain without a current forecast, and as at least
    AT_RISK_CHANCE with one. An expired forecast counts as at most the lowest of RISK_STEPS.
    """
    chance = round(status.risk.chance, 2) if status.risk else 0
    priority = chance if status.current_risk else min(chance, RISK_STEPS[0])
    if status.below_threshold:
        priority = max(priority, AT_RISK_CHANCE) if status.current_risk else 1
    expired_chance = 0 if status.current_risk or status.below_threshold else chance
    value = status.latest.value if status.latest else math.inf
    return status.latest is None, status.dormant, -priority, -expired_chance, value


def summarize_statuses(statuses: list[StationStatus]) -> StatusSummary:
    """Dormant stations are left out of the counts of low values and of forecasts."""
    active = [status for status in statuses if not status.dormant]
    risks = [status.risk for status in active if status.risk]
    return StatusSummary(
        station_count=len(statuses),
        dormant_count=len(statuses) - len(active),
        unlocated_count=sum(not status.station.is_located for status in statuses),
        below_count=sum(status.below_threshold for status in active),
        current_forecast_count=sum(not risk.expired for risk in risks),
        expired_forecast_count=sum(risk.expired for risk in risks),
        likely_count=sum(risk.likely for risk in risks),
        newest_day=max((status.latest.day for status in statuses if status.latest), default=None),
    )
