"""Input forecasts, from their import to a published forecast and its what-if scenarios."""

from datetime import date, timedelta

import numpy as np
import pytest
from scipy.signal import lfilter

from forecasting.models import Forecast
from measurements.input_forecasts.services import InputIssue, store_issues
from measurements.models import Parameter
from stations.models import Station
from tests.support.imports import run_command
from tests.support.measurements import make_measurement, run_jobs, store_measurements

API_URL, PAGE_URL = "/api/v1/stations/S1/scenario/", "/what-if/S1/"
OXYGEN_PER_DEGREE = -0.25
DAY_COUNT = 500
LAST_DAY = date.today() - timedelta(1)


@pytest.fixture
def sensor(db):
    """Daily oxygen that responds to that day's air temperature by OXYGEN_PER_DEGREE."""
    random = np.random.default_rng(0)
    anomalies = lfilter([2], [1, -0.7], random.normal(size=DAY_COUNT))
    oxygen = 5 + OXYGEN_PER_DEGREE * anomalies + random.normal(0, 0.1, DAY_COUNT)
    store_measurements(
        [
            make_measurement(LAST_DAY - timedelta(age), value, parameter=code)
            for code, values in (("DO", oxygen), ("AirT", 20 + anomalies))
            for age, value in enumerate(values[::-1])
        ]
    )
    run_jobs()


def store_issue(issued, temperature):
    values = {issued + timedelta(lead): temperature for lead in range(16)}
    store_issues([InputIssue(Station.objects.get(), Parameter.objects.get(code="AirT"), issued, values)])


def get_published():
    return Forecast.objects.get(status="current")


def post_changes(client, *changes):
    return client.post(API_URL, {"changes": changes}, content_type="application/json")


def get_means(outcome):
    return np.array([period["mean"] for period in outcome["periods"]])


def test_new_issue_refreshes_forecast_and_repeated_issue_does_not(sensor):
    before = get_published()
    assert "input-issue-missing" in dict(before.notes)
    store_issue(date.today(), 26)
    run_jobs()
    after = get_published()
    assert "input-used" in dict(after.notes)
    assert after.mean[2] == pytest.approx(5 + 6 * OXYGEN_PER_DEGREE, abs=0.35)
    store_issue(date.today(), 26)
    run_jobs()
    assert get_published() == after


def test_forecast_as_of_ignores_later_issue(sensor):
    origin = LAST_DAY - timedelta(20)
    before = run_command("forecast", "--as-of", origin)
    store_issue(origin + timedelta(1), 26)
    assert run_command("forecast", "--as-of", origin) == before
    store_issue(origin, 26)
    assert run_command("forecast", "--as-of", origin) != before


def test_api_scenario_recovers_response_and_stores_nothing(sensor, api):
    client, forecast_count = api(), Forecast.objects.count()
    unchanged = post_changes(client).json()
    assert unchanged["scenario"] == unchanged["published"]
    assert unchanged == client.get(API_URL).json()
    assert np.sum(list(unchanged["drivers"].values()), axis=0) == pytest.approx(
        get_published().mean, abs=1e-3
    )

    start, end = LAST_DAY + timedelta(3), LAST_DAY + timedelta(9)
    heat_wave = {"input": "AirT", "operation": "shift", "value": 4, "start": start, "end": end}
    result = post_changes(client, heat_wave).json()
    differences = get_means(result["scenario"]) - get_means(result["published"])
    assert differences[:2] == pytest.approx(0, abs=0.05)
    assert differences[3:9] == pytest.approx(4 * OXYGEN_PER_DEGREE, abs=0.2)
    assert result["scenario"]["risk"] > result["published"]["risk"] + 0.2
    assert Forecast.objects.count() == forecast_count

    for change, cause in (
        ({"value": 40}, "AirT"),
        ({"input": "Q"}, "It supports: AirT"),
        ({"start": "2001-01-01", "end": "2001-01-02"}, "covers no period"),
        ({"operation": "double"}, "operation"),
        ({"until": end}, "Unknown"),
    ):
        response = post_changes(client, heat_wave | change)
        assert (response.status_code, cause in response.text) == (400, True), change


def test_pages_show_scenario_refusal_and_drivers(sensor, viewer):
    page = viewer.get(PAGE_URL, {"operation-AirT": "replace", "value-AirT": "25"})
    assert page.context["scenario"].forecast.mean[3] == pytest.approx(5 + 5 * OXYGEN_PER_DEGREE, abs=0.3)
    assert "The highest chance of a value below 4 mg/L goes from" in page.text
    assert "treatment plant" in page.text
    refused = viewer.get(PAGE_URL, {"value-AirT": "40"})
    assert (refused.context["scenario"], bool(refused.context["error"])) == (None, True)
    assert "What drives it" in viewer.get(get_published().get_absolute_url()).text


def test_scenario_page_grab_samples_offers_water_temperature(viewer):
    random, values = np.random.default_rng(0), []
    for month in range(144):
        day, anomaly = date(2010 + month // 12, month % 12 + 1, 15), random.normal(0, 2)
        values += [
            make_measurement(day, 15 + anomaly, parameter="T"),
            make_measurement(day, 8 + OXYGEN_PER_DEGREE * anomaly + random.normal(0, 0.1)),
        ]
    store_measurements(values)
    run_jobs()
    scenario = viewer.get(PAGE_URL, {"value-T": "2"}).context["scenario"]
    assert scenario.forecast.mean - get_published().mean == pytest.approx(2 * OXYGEN_PER_DEGREE, abs=0.1)
