"""Simulated forecasts of air temperature for the demo's sondes."""

import numpy as np
from django.utils import timezone

from measurements.input_forecasts.services import InputIssue, store_issues
from measurements.selectors import find_parameter
from measurements.series import to_date, to_day_number
from stations.models import Station
from waterquality.demo import sondes
from waterquality.demo.simulation import SEED

LEAD_DAYS = np.arange(16)
ERROR_PER_DAY = 0.6  # °C: the step of the random walk by which an issue departs from the simulated weather


def store_weather_forecasts() -> None:
    """Store an issue for each day of the sondes' record. An issue depends on its day alone."""
    parameter = find_parameter("AirT")
    stations = list(Station.objects.filter(code__in=[sonde.code for sonde in sondes.SONDES]))
    today = to_day_number(timezone.localdate(timezone=stations[0].zone))
    days = np.arange(today - sondes.HISTORY_DAYS, today + 1)[:, None] + LEAD_DAYS
    issues = []
    for valid_days, weather in zip(days.tolist(), sondes.simulate_air_temperature(days), strict=True):
        errors = (
            np.random.default_rng([SEED, valid_days[0]]).normal(0, ERROR_PER_DAY, len(LEAD_DAYS)).cumsum()
        )
        values = dict(zip(map(to_date, valid_days), (weather + errors).round(1).tolist(), strict=True))
        issues += [InputIssue(station, parameter, to_date(valid_days[0]), values) for station in stations]
    store_issues(issues)
