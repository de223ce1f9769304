import numpy as np
import pandas as pd
import pytest

from core.common.exceptions import NotFound
from forecasting.models import Forecast, SavedModel
from measurements.station_inputs import find_input_codes, get_upstream_neighbours
from research.laboratory.saved_models import switch_issuing
from research.laboratory.studies.lag_selection import suggest_delays
from stations.models import Station, StationAlias
from tests.support.forms import fill_form
from tests.support.measurements import make_measurement, run_jobs, store_measurements

MONTHS = pd.date_range("2010-01-15", periods=120, freq=pd.DateOffset(months=1)).date
TRAVEL_MONTHS = 2


@pytest.fixture(autouse=True)
def reach(db):
    """The station "low" repeats the station "up:1" after TRAVEL_MONTHS."""
    random = np.random.default_rng(0)
    upstream = random.normal(8, 1, len(MONTHS) + TRAVEL_MONTHS)
    records = {
        "up:1": upstream[TRAVEL_MONTHS:],
        "low": upstream[: len(MONTHS)] + random.normal(0, 0.1, len(MONTHS)),
    }
    store_measurements(
        [
            make_measurement(day, value, station=code)
            for code, values in records.items()
            for day, value in zip(MONTHS, values, strict=True)
        ]
    )
    for order, code in enumerate(records):
        Station.objects.filter(code=code).update(water_body="River", order=order)


def test_find_input_codes_resolves_case_and_alias():
    StationAlias.objects.create(code="old", station=Station.objects.get(code="up:1"))
    assert find_input_codes(["up:1:do", "old:DO", "t"]) == ["up:1:DO", "up:1:DO", "T"]
    with pytest.raises(NotFound, match="nowhere:DO"):
        find_input_codes(["nowhere:DO"])


def test_upstream_neighbours_stay_on_one_water_body():
    Station.objects.create(code="lake", water_body="Lake", order=0.5)
    assert get_upstream_neighbours() == {"low": "up:1"}


def test_suggested_delays_find_travel_time(viewer):
    config = suggest_delays("low", ["up:1:DO"])["config"]
    assert (config["inputs"], config["input_delays"]) == (["up:1:DO"], str(TRAVEL_MONTHS))
    assert viewer.get("/laboratory/delays/low/").context["suggestion"]["config"] == config


def test_model_with_station_input_forecasts_and_follows_that_station(analyst):
    url = "/laboratory/stations/low/?family=regression"
    analyst.post(url, fill_form(analyst, url, inputs=[], station_inputs="up:1:do", input_delays="2"))
    run_jobs()
    model = SavedModel.objects.get()
    assert model.config["inputs"] == ["up:1:DO"]
    switch_issuing(model, True, None)
    run_jobs()
    published = Forecast.objects.filter(station__code="low", status="current")
    means = []
    for value in (7, 9):
        store_measurements([make_measurement(MONTHS[-1], value, station="up:1")])
        run_jobs()
        means.append(published.get().mean[TRAVEL_MONTHS - 1])
    assert means == pytest.approx([7, 9], abs=0.4)
