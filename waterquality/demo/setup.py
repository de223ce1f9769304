"""Filling the demo's own database."""

import json
from datetime import date

import numpy as np
import pandas as pd
from django.utils import timezone

from assessment.models import MapLayer
from core.accounts.models import Role, User
from core.common.locks import acquire_lock
from forecasting.calculation import run_forecast_task
from forecasting.engine.periods import Frequency
from forecasting.planning import ForecastRequest, plan_tasks
from forecasting.services import save_forecasts
from measurements import store
from measurements.completeness import DAY_HOURS, HOUR_SECONDS
from measurements.models import ImportBatch, Parameter
from measurements.parsing.types import TimeKind
from measurements.timestamps import DAY_SECONDS, get_standard_offset, to_hour
from stations.models import Basin, Station
from waterquality.demo import sondes
from waterquality.demo.alerts import install_alerts
from waterquality.demo.simulation import POINTS, simulate_measurements
from waterquality.demo.views import DEMO_USER
from waterquality.demo.weather import store_weather_forecasts

TIME_ZONE = "+03:00"


def install_demo() -> None:
    """The user comes last, so a start that was cut short is completed by the next."""
    with acquire_lock("demo"):
        if user := User.objects.filter(username=DEMO_USER).first():
            extend_sondes()
            install_alerts(user)
            return
        install_basin()
        extend_sondes()
        for task in plan_tasks(ForecastRequest())[0]:
            if task.frequency != Frequency.DAILY:  # the queued refresh forecasts the sondes after the start
                save_forecasts(task, run_forecast_task(task).forecasts)
        # An analyst cannot import, so nobody's real data ends up among the simulated.
        install_alerts(User.objects.create_user(DEMO_USER, role=Role.ANALYST))


def install_basin() -> None:
    """The simulated stations and their values, up to the last quarter that has ended."""
    basin = Basin.objects.get_or_create(name="Akarçay")[0]
    for order, point in enumerate(POINTS, 1):
        location_fields = {
            name: getattr(point, name)
            for name in ("name", "water_body", "latitude", "longitude", "elevation")
        }
        other_fields = {"basin": basin, "order": order, "water_body_type": point.kind, "time_zone": TIME_ZONE}
        Station.objects.get_or_create(code=point.code, defaults=location_fields | other_fields)
    course = {"type": "LineString", "coordinates": [[point.longitude, point.latitude] for point in POINTS]}
    MapLayer.objects.get_or_create(name="Akarçay", defaults={"geojson": json.dumps(course)})
    values = simulate_measurements(int(Frequency.QUARTERLY.get_period(np.datetime64(date.today()))) - 1)
    values["time"] = values.pop("day").to_numpy("datetime64[D]").astype(np.int64) * DAY_SECONDS
    _store_values("Akarçay (simulated)", values.assign(clock=TimeKind.DATE.value))


def extend_sondes() -> None:
    """Store the sondes' readings up to this hour, and the air temperature up to yesterday."""
    basin, frames = Basin.objects.get_or_create(name="Akarçay")[0], []
    for sonde in sondes.SONDES:
        names = ("name", "water_body", "water_body_type", "latitude", "longitude", "elevation")
        fields = {name: getattr(sonde, name) for name in names} | {"basin": basin, "time_zone": TIME_ZONE}
        station = Station.objects.get_or_create(code=sonde.code, defaults=fields)[0]
        last_hour = station.series.filter(parameter__code="T").values_list("last_hour", flat=True).first()
        end = to_hour(timezone.now(), station.zone) + 1
        start = (end // DAY_HOURS - sondes.HISTORY_DAYS) * DAY_HOURS if last_hour is None else last_hour + 1
        if start >= end:
            continue
        readings = sondes.simulate_readings(sonde, np.arange(start, end))
        readings["time"] = readings.index * HOUR_SECONDS - get_standard_offset(station.zone)
        readings = readings.melt("time", var_name="parameter")
        frames.append(readings.assign(station=sonde.code, clock=TimeKind.ZONED.value))
        if len(days := np.arange((start - 1) // DAY_HOURS, (end - 1) // DAY_HOURS)):
            air = {"time": days * DAY_SECONDS, "value": sondes.simulate_air_temperature(days).round(1)}
            frames.append(
                pd.DataFrame(air).assign(station=sonde.code, parameter="AirT", clock=TimeKind.DATE.value)
            )
    if frames:
        _store_values("Akarçay sondes (simulated)", pd.concat(frames, ignore_index=True).assign(qualifier=""))
        store_weather_forecasts()


def _store_values(batch_name: str, values: pd.DataFrame) -> None:
    """`values` has station and parameter codes, time, clock, value and qualifier."""
    frame = values.assign(
        station=values["station"].map(dict(Station.objects.values_list("code", "pk"))),
        parameter=values["parameter"].map(dict(Parameter.objects.values_list("code", "pk"))),
        depth=np.nan,
        flag="",
    )
    store.write_batch(ImportBatch.objects.create(name=batch_name), frame)
