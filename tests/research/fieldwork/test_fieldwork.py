from datetime import date
from xml.etree import ElementTree

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from core.jobs.models import Job
from research.fieldwork.models import Round
from stations.models import Station
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)

GPX = "{http://www.topografix.com/GPX/1/1}"
LAKE = [f"L{number}" for number in range(12)]


@pytest.fixture
def square(db):
    """Four corners, a tenth of a degree apart on the equator, listed across the diagonals."""
    for code, name, latitude, longitude in [
        ("A/1", "Yalı <b> & \x07", 0, 0),
        ("C", "", 0.1, 0.1),
        ("B", "", 0, 0.1),
        ("D", "", 0.1, 0),
        ("nowhere", "", None, None),
    ]:
        Station.objects.create(code=code, name=name, latitude=latitude, longitude=longitude)
    return ["A/1", "C", "B", "D"]


@pytest.fixture
def lake(db):
    """In 2020 oxygen rises to the east. In 2018 it has no pattern."""
    rng, values = np.random.default_rng(2), []
    for code, (east, north) in zip(LAKE, rng.random((12, 2)), strict=True):
        Station.objects.create(code=code, longitude=31 + east / 10, latitude=38 + north / 10)
        values += [
            make_measurement(day, 4 + 5 * east + rng.normal(0, 0.1), station=code)
            for day in ("2020-06-01", "2020-07-01")
        ]
        values.append(make_measurement("2018-06-01", rng.normal(7, 1), station=code))
    store_measurements(values)


def run_api_job(client, path, **body):
    response = client.post(f"/api/v1/{path}/", body, "application/json")
    assert response.status_code == 202, response.content
    run_jobs()
    job = client.get(response["Location"]).json()
    assert job["status"] == "succeeded", job["error"]
    return job["result"]


def test_round_on_square_follows_perimeter_and_exports_gpx(square, api, viewer):
    result = run_api_job(api("analyst"), "rounds", stations=square, start="B")
    codes = [stop["code"] for stop in result["stops"]]
    assert codes in (["B", "C", "D", "A/1"], ["B", "A/1", "D", "C"])
    assert result["straight_km"] == pytest.approx(4 * 11.1195, abs=0.01)
    assert set(result["unpolished_straight_km"]) == {"kohonen", "elastic", "hopfield"}

    gpx = ElementTree.fromstring(api().get(result["gpx"], headers={"Accept": "application/gpx+xml"}).content)
    route = gpx.findall(f"{GPX}rte/{GPX}rtept")
    assert [point.findtext(f"{GPX}name") for point in route] == [*codes, "B"]
    assert (float(route[0].get("lat")), float(route[0].get("lon"))) == (0, 0.1)
    assert "Yalı <b> &  " in [point.findtext(f"{GPX}desc") for point in gpx.findall(f"{GPX}wpt")]
    page = viewer.get(result["page"]).text
    assert "Straight-line length" in page
    assert "44.5 km" in page
    assert "<b>" not in page
    picker = viewer.get(f"/fieldwork/?{viewer.get(result['page']).context['picker_query']}").context["picker"]
    assert (picker["start"], picker["selected"]) == ("B", codes)


def test_round_from_position_on_equator_starts_there(square, api):
    result = run_api_job(api("analyst"), "rounds", stations=["B"], latitude=0, longitude=0.3)
    assert [stop["code"] for stop in result["stops"]] == [None, "B"]
    assert result["straight_km"] == pytest.approx(4 * 11.1195, abs=0.01)


@pytest.mark.parametrize(
    ("body", "status", "expected_text"),
    [
        ({"stations": ["B", "nowhere"]}, 400, "no coordinates: nowhere"),
        ({"stations": ["B", "Z"]}, 404, "no station"),
        ({"stations": ["B", "B"]}, 400, "at least one other"),
        ({"stations": ["B", "C"], "latitude": 1}, 400, "both a latitude and"),
        ({"stations": ["B"], "start": "C", "latitude": 1, "longitude": 1}, 400, "not from both"),
        ({"stations": [f"X{n}" for n in range(21)], "method": "hopfield"}, 400, "up to 20 stops"),
    ],
)
def test_round_with_invalid_request_is_rejected_without_a_job(square, api, body, status, expected_text):
    Station.objects.bulk_create(Station(code=f"X{n}", latitude=n, longitude=1) for n in range(21))
    response = api("analyst").post("/api/v1/rounds/", body, "application/json")
    assert (response.status_code, Job.objects.count()) == (status, 0)
    assert expected_text in response.text


@pytest.mark.parametrize("path", ["/fieldwork/", "/fieldwork/surfaces/"])
def test_picker_for_viewer_is_read_only_with_constant_query_count(square, viewer, path):
    assert viewer.post(path, {"stations": square}).status_code == 403
    with CaptureQueriesContext(connection) as queries:
        assert viewer.get(path).status_code == 200
    query_count = len(queries)
    Station.objects.bulk_create(Station(code=f"X{n}", latitude=n, longitude=1) for n in range(50))
    with CaptureQueriesContext(connection) as queries:
        assert len(viewer.get(path).context["picker"]["stations"]) == 54
    assert len(queries) == query_count


def test_picker_with_at_risk_selects_those_stations(square, analyst):
    start = f"{date.today().year - 10}-01-01"
    store_measurements(
        make_seasonal_measurements("B", level=2, start=start)
        + make_seasonal_measurements("C", level=11, start=start)
    )
    run_jobs()
    assert analyst.get("/fieldwork/?at-risk").context["picker"]["selected"] == ["B"]
    assert analyst.get("/fieldwork/?at-risk&threshold=20").context["picker"]["selected"] == ["B", "C"]


def test_surface_by_default_covers_latest_year_with_bands_and_errors(lake, square, api, viewer):
    result = run_api_job(api("analyst"), "surfaces", stations=[*LAKE, "B", "nowhere"])
    assert (result["last_day"], result["omitted"], result["withheld"]) == (
        "2020-07-01",
        ["B", "nowhere"],
        None,
    )
    assert {station["days"] for station in result["stations"]} == {2}
    for surface in result["surfaces"]:
        assert surface["rmse"] < result["mean_rmse"] / 4
        west, *_, east = (np.vstack(f["geometry"]["coordinates"][0]) for f in surface["bands"]["features"])
        assert west[:, 0].max() < east[:, 0].min()
    assert "Plain mean" in viewer.get(result["page"]).text
    assert viewer.get(f"{result['page']}polynomial.geojson").json() == result["surfaces"][1]["bands"]


def test_surface_worse_than_mean_is_withheld_with_reason(lake, api, viewer):
    result = run_api_job(api("analyst"), "surfaces", stations=LAKE, last_day="2018-12-31")
    assert [surface["bands"] for surface in result["surfaces"]] == [None, None]
    assert "No surface is drawn" in viewer.get(result["page"]).text
    assert viewer.get(f"{result['page']}polynomial.geojson").status_code == 404


@pytest.mark.parametrize(
    ("fields", "expected_text"),
    [
        ({"stations": []}, "Choose some stations"),
        ({"stations": LAKE[:5]}, "6 or more different places"),
        ({"first_day": "2021-01-01"}, "have them at 0"),
        ({"first_day": "2021-01-01", "last_day": "2020-01-01"}, "ends before it begins"),
        ({"last_day": "0001-01-01"}, "No chosen station"),
        ({"layer": "bottom"}, "No chosen station"),
    ],
)
def test_surface_form_with_invalid_request_shows_error_and_keeps_selection(
    lake, analyst, fields, expected_text
):
    form_data = {"stations": LAKE, "parameter": "DO", "layer": "surface", "algorithm": "bayes"} | fields
    response = analyst.post("/fieldwork/surfaces/", form_data)
    assert (response.status_code, response.context["picker"]["selected"]) == (400, form_data["stations"])
    assert expected_text in response.text


def test_results_after_job_deletion_remain_listed_and_readable(lake, api, viewer):
    round_result = run_api_job(api("analyst"), "rounds", stations=LAKE)
    surface_result = run_api_job(api("analyst"), "surfaces", stations=LAKE)
    Job.objects.all().delete()
    assert "Sampling round of 12 stops" in viewer.get(round_result["page"]).text
    assert "Mean from 2019-07-03 to 2020-07-01" in viewer.get(surface_result["page"]).text
    assert api().get(round_result["gpx"]).status_code == 200
    assert round_result["page"] in viewer.get("/fieldwork/").text
    assert surface_result["page"] in viewer.get("/fieldwork/surfaces/").text


def test_round_from_position_is_displayed_in_the_readers_language(square, api, viewer):
    result = run_api_job(api("analyst"), "rounds", stations=["B"], latitude=0, longitude=0.3)
    assert (result["stops"][0]["name"], Round.objects.get().stops[0]["name"]) == ("Start", "")
    page = viewer.get(result["page"], headers={"Accept-Language": "tr"}).text
    assert "Başlangıç" in page
    assert "Sampling round" not in page


def test_picker_in_browser_creates_round_and_surface(demo, page):
    page.goto(demo.link)
    page.get_by_role("link", name="Research").click()
    page.get_by_role("link", name="Surfaces and sampling rounds").click()
    page.get_by_label("Search the stations").fill("EBER GOLU")
    page.get_by_role("button", name="All listed").click()
    selected_count = int(page.locator("#count").inner_text())
    assert 3 <= selected_count < page.locator("[name=stations]").count()
    page.locator(".map").click(position={"x": 120, "y": 30})
    page.get_by_role("button", name="Plan the round").click()
    page.wait_for_url("**/fieldwork/rounds/*/")
    expect(page.locator(".map .stop")).to_have_count(selected_count + 1)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download GPX").click()
    assert len(ElementTree.parse(download.value.path()).findall(f"{GPX}wpt")) == selected_count + 1

    page.goto(f"{demo.address}/fieldwork/surfaces/")
    page.get_by_role("button", name="In view").click()
    page.get_by_role("button", name="Fit the surfaces").click()
    expect(page.get_by_role("row", name="Plain mean")).to_be_visible()
    expect(page.locator(".scale span").nth(2)).to_be_visible()
