"""After any sequence of actions, the served forecast is the issuing model's, from the current data."""

import random

import pandas as pd
import pytest
from django.db import transaction

from core.jobs.models import Job
from core.jobs.runner import run_next_job
from forecasting.calculation import run_forecast_task
from forecasting.models import Forecast
from forecasting.planning import ForecastRequest, plan_tasks
from forecasting.revisions import EXPIRED_REVISION
from forecasting.services import start_forecast
from measurements import store
from measurements.models import Series
from research.laboratory import saved_models
from research.laboratory.training import TrainingRequest, train_model, validate_training_request
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)

STATIONS = ("A", "B")
SETTINGS = (
    {"model": "auto"},
    {"model": "auto", "horizon": 1},
    {"model": "auto", "config": {"seed": 1}},
    {"model": "auto", "frequency": "quarterly"},
    {"model": "seasonal-average"},
    {"model": "seasonal-average", "frequency": "monthly", "horizon": 15},
    {"model": "seasonal-average", "frequency": "quarterly", "horizon": 2},
)
DEFAULT_HORIZONS = {"daily": 14, "monthly": 12, "quarterly": 4}
STEP_COUNT = 16
TOLERANCE = 1e-6  # mg/L; single-precision rounding varies with the number of stations in one task
POOL_TOLERANCE = 0.02  # mg/L; another station's new values do not reissue a forecast of `auto`


class Scenario:
    """Acts on the product, and keeps its own record of each station's issuing settings."""

    def __init__(self, seed, browser):
        self.random, self.browser = random.Random(seed), browser
        self.issuing = {station: {"model": "auto"} for station in STATIONS}
        self.batches = []
        store_measurements(
            [
                row
                for index, code in enumerate(STATIONS)
                for row in make_seasonal_measurements(code, months=60, seed=index)
            ]
        )

    def run_trial(self, station):
        start_forecast(ForecastRequest(stations=[station], **self.random.choice(SETTINGS)), None)

    def run_default(self, station):
        start_forecast(ForecastRequest(stations=[station]), None)

    def publish_model(self, station):
        self.issuing[station] = self.random.choice(SETTINGS)
        start_forecast(ForecastRequest(stations=[station], publish=True, **self.issuing[station]), None)
        self.run_quick_jobs()

    def publish_saved_model(self, station):
        frequency = self.random.choice(["monthly", "quarterly"])
        model = train_model(
            validate_training_request(
                TrainingRequest.from_fields(station=station, family="ar", frequency=frequency)
            )
        ).save()
        self.run_quick_jobs()
        saved_models.switch_issuing(model, True, None)
        self.issuing[station] = {"model": "ar", "saved_model": model.pk, "frequency": frequency}

    def reset_to_auto(self, station):
        self.browser.post(f"/reset-issuing-model/{station}/?parameter=DO")
        self.issuing[station] = {"model": "auto"}

    def import_sample(self, station):
        day = f"{self.random.choice([2014, 2015])}-0{self.random.randint(1, 3)}-15"
        parameter = self.random.choice(["DO", "DO", "T"])
        self.batches.append(
            store_measurements(
                [make_measurement(day, self.random.uniform(2, 12), station=station, parameter=parameter)]
            )
        )

    def import_daily_values(self, station):
        days = pd.date_range("2015-01-01", periods=90)
        self.batches.append(
            store_measurements(
                [make_measurement(day.date(), self.random.uniform(6, 9), station=station) for day in days]
            )
        )

    def undo_import(self, _station):
        if self.batches:
            store.undo_batch(self.batches.pop(self.random.randrange(len(self.batches))))

    def run_quick_jobs(self):
        while run_next_job(["quick"]):
            pass

    def compute_expected(self, station):
        """Calculate from the data and the recorded settings, with the stored fit where that still serves."""
        settings = self.issuing[station]
        series = Series.objects.get(station__code=station, parameter__code="DO", layer="surface")
        frequency = settings.get("frequency", series.frequency)
        horizon = max(settings.get("horizon", 0), DEFAULT_HORIZONS[frequency])
        (task,), _refusals = plan_tasks(
            ForecastRequest(stations=[station], **settings | {"frequency": frequency, "horizon": horizon})
        )
        with transaction.atomic():
            Forecast.objects.update(revision=EXPIRED_REVISION)  # or the served numbers would be copied
            forecast = run_forecast_task(task).forecasts[0][0]
            transaction.set_rollback(True)
        return forecast


ACTIONS = (
    *[Scenario.run_trial, Scenario.publish_model, Scenario.import_sample, Scenario.undo_import] * 2,
    Scenario.run_default,
    Scenario.publish_saved_model,
    Scenario.reset_to_auto,
    Scenario.import_daily_values,
)


@pytest.mark.parametrize("seed", range(5))
def test_served_forecast_after_random_actions_follows_the_data_and_the_issuing_model(analyst, api, seed):
    scenario, client, log = Scenario(seed, analyst), api(), []
    for step in range(1, STEP_COUNT + 1):
        action, station = scenario.random.choice(ACTIONS), scenario.random.choice(STATIONS)
        log.append((action.__name__, station))
        action(scenario, station)
        for _ in range(scenario.random.randrange(3)):  # the next action may meet a refresh that is half done
            run_next_job()
        if step % 4:
            continue
        run_jobs()
        served = client.get("/api/v1/forecasts/").json()["results"]
        assert sorted(row["station"] for row in served) == list(STATIONS), log
        for row in served:
            forecast, expected = Forecast.objects.get(pk=row["id"]), scenario.compute_expected(row["station"])
            for name in ("model", "frequency", "origin", "saved_model_id"):
                assert getattr(forecast, name) == getattr(expected, name), log
            tolerance = POOL_TOLERANCE if forecast.model == "auto" else TOLERANCE
            assert forecast.table == pytest.approx(expected.table, abs=tolerance), log
            assert client.get(f"/api/v1/stations/{row['station']}/forecast/").json() == row
            assert not row["out_of_date"]
    assert not Job.objects.filter(status="failed").exists()
