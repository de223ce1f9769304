import io

import pandas as pd
import pytest
from django.core.management import call_command

from core.common.exceptions import DomainError
from forecasting import planning
from forecasting.engine.registry import MODELS
from forecasting.models import Forecast
from tests.support.measurements import make_measurement, make_seasonal_measurements, store_measurements


def run_command(*arguments):
    output, messages = io.StringIO(), io.StringIO()
    call_command("forecast", *arguments, stdout=output, stderr=messages)
    return output.getvalue(), messages.getvalue()


def read_forecast_table(*arguments):
    return pd.read_csv(io.StringIO(run_command(*arguments)[0]), dtype={"station": str})


@pytest.fixture
def network(db):
    store_measurements(
        make_seasonal_measurements("007")
        + make_seasonal_measurements("007", parameter="T", seed=3)
        + make_seasonal_measurements("S2", seed=1, months=100)
    )


def test_command_starts_after_each_stations_last_period_and_stores_forecasts(network, api):
    printed = read_forecast_table()
    assert ",".join(printed.columns) == "station,parameter,date,lead,mean,q05,q10,q25,q50,q75,q90,q95,model"
    assert printed.groupby("station")["date"].min().to_dict() == {"007": "2020-01-01", "S2": "2018-05-01"}
    periods = api().get("/api/v1/stations/007/forecast/").json()["periods"]
    assert [period["mean"] for period in periods] == printed["mean"][:12].tolist()


@pytest.mark.parametrize("model", MODELS)
def test_as_of_uses_nothing_later_and_stores_nothing(network, model):
    arguments = ("--as-of", "2017-06-20", "--model", model, "--station", "007")
    before = read_forecast_table(*arguments)
    later = [("007", "DO"), ("007", "T"), ("S2", "DO"), ("new", "DO")]
    store_measurements(
        [
            make_measurement("2017-06-21", 1, station=station, parameter=parameter)
            for station, parameter in later
        ]
    )
    assert before["date"].tolist() == [f"{day:%F}" for day in pd.date_range("2017-07", periods=12, freq="MS")]
    assert read_forecast_table(*arguments).equals(before)
    assert not Forecast.objects.exists()


def test_command_with_short_record_fails_only_if_no_station_succeeds(network):
    store_measurements([make_measurement("2019-01-01", 7, station="short")])
    output, messages = run_command()
    assert "short" not in output
    assert "short: no forecast. The record is too short" in messages
    with pytest.raises(DomainError):
        run_command("--station", "short")


def test_forecast_is_independent_of_requested_stations(network, monkeypatch):
    store_measurements(make_seasonal_measurements("S3", seed=4) + make_seasonal_measurements("S4", seed=5))
    monkeypatch.setattr(planning, "MAX_POOL_SIZE", 2)
    assert [task.pool for task in planning.plan_tasks(planning.ForecastRequest())[0]] == [
        ["007", "S2"],
        ["S3", "S4"],
    ]
    network_rows = read_forecast_table().query("station == 'S3'").reset_index(drop=True)
    assert read_forecast_table("--station", "S3").equals(network_rows)


def test_command_without_frequency_uses_record_frequency(db):
    days = pd.date_range("2019-01-01", periods=400)
    sensor = [make_measurement(day.date(), 8 + day.day % 5 / 10, station="sensor") for day in days]
    store_measurements(
        make_seasonal_measurements("monthly") + make_seasonal_measurements("quarterly")[::3] + sensor
    )
    assert read_forecast_table("--model", "seasonal-average").groupby("station").size().to_dict() == {
        "monthly": 12,
        "quarterly": 4,
        "sensor": 14,
    }


def test_command_escapes_formula_in_station_code(db):
    store_measurements(make_seasonal_measurements("=1+1"))
    assert set(read_forecast_table("--model", "seasonal-average")["station"]) == {"'=1+1"}


def test_command_with_invalid_option_exits_with_cause(installation):
    for arguments, cause in [
        (["--station", "X"], "There is no station “X”"),
        (["--as-of", "31/12/2020"], "not a date"),
        (["--horizon", "0"], "The horizon must be from 1"),
        ([], "no stations"),
    ]:
        process = installation.run("forecast", *arguments, check=False)
        assert (process.returncode != 0, process.stdout) == (True, "")
        assert cause in process.stderr
