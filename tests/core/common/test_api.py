import base64
import csv
import io

import pytest
from django.db import OperationalError
from django.test import Client

from core.jobs.models import Job
from stations.models import Basin, Station
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)

V1 = "/api/v1/"
JSON = {"content_type": "application/json"}


def parse_error(response):
    assert response["Content-Type"] == "application/json"
    error = response.json()
    assert set(error) == {"code", "detail", "fields"}
    assert error["detail"]
    return response.status_code, error["code"]


def parse_csv(response):
    assert response["Content-Type"] == "text/csv; charset=utf-8"
    return list(csv.DictReader(io.StringIO(response.getvalue().decode())))


def test_api_errors_share_one_schema(api, client):
    viewer, analyst = api(), api("analyst")
    anonymous = client.get(f"{V1}stations/")
    assert (parse_error(anonymous), anonymous["WWW-Authenticate"]) == ((401, "not_authenticated"), "Bearer")
    assert parse_error(viewer.post(f"{V1}forecasts/")) == (403, "forbidden")
    for path in ("/api/", "/api/v2/stations/", f"{V1}stations/none/?format=csv", f"{V1}jobs/{10**30}/"):
        assert parse_error(viewer.get(path)) == (404, "not_found")
    assert parse_error(analyst.put(f"{V1}forecasts/")) == (405, "method_not_allowed")
    assert parse_error(viewer.get(f"{V1}stations/", headers={"Accept": "text/xml"})) == (
        406,
        "not_acceptable",
    )
    assert parse_error(analyst.post(f"{V1}forecasts/", " " * 3_000_000, **JSON)) == (413, "too_large")
    assert parse_error(analyst.post(f"{V1}forecasts/", "x", "text/plain")) == (415, "unsupported_media_type")
    assert parse_error(viewer.get(f"{V1}stations/", headers={"Host": "elsewhere"})) == (400, "invalid")


def test_validation_error_names_invalid_fields(api):
    error = api("analyst").post(f"{V1}forecasts/", {"horizon": 0, "stations": ["A", []]}, **JSON).json()
    assert set(error["fields"]) == {"horizon", "stations.1"}
    assert "horizon: Ensure this value is greater than or equal to 1." in error["detail"]


@pytest.mark.parametrize(
    "body",
    [
        "{",
        "[]",
        b"\xff",
        r'{"config": {"a": "\u0000"}}',
        r'{"config": {"\ud800": 1}}',
        '{"config": {"seed": 1e999}}',
        '{"config": {"seed": NaN}}',
        pytest.param("[" * 100_000, id="nested"),
    ],
)
def test_unstorable_json_is_rejected_without_a_job(api, body):
    assert parse_error(api("analyst").post(f"{V1}forecasts/", body, **JSON)) == (400, "invalid")
    assert not Job.objects.exists()


def test_request_with_nul_is_rejected(api, admin):
    assert parse_error(api().get(f"{V1}stations/?basin=%00")) == (400, "invalid")
    assert parse_error(api("analyst").post(f"{V1}forecasts/", {"basin": "\0"})) == (400, "invalid")
    assert admin.get("/activity/?user=%00").status_code == 400
    assert admin.get("/admin/accounts/user/%00/change/").status_code == 400


@pytest.mark.parametrize(
    ("error", "expected"),
    [(KeyError("a secret"), (500, "server_error")), (OperationalError("a secret"), (503, "unavailable"))],
)
def test_server_error_uses_error_schema_without_exception_text(api, monkeypatch, error, expected):
    def fail(code):
        raise error

    monkeypatch.setattr("stations.selectors.make_unknown_station_error", fail)
    client = api()
    client.raise_request_exception = False
    response = client.get(f"{V1}stations/A/")
    assert parse_error(response) == expected
    assert "secret" not in response.text


def test_api_docs_redirect_anonymous_browser_to_sign_in(db):
    assert Client().get("/api/docs/", headers={"Accept": "text/html"})["Location"].startswith("/sign-in/")


def test_pagination_uses_cursor_without_offset_or_count(api, django_assert_max_num_queries):
    Station.objects.bulk_create(Station(code=f"S{number}") for number in range(25))
    client, address, codes = api(), f"{V1}stations/?page_size=10", []
    while address:
        with django_assert_max_num_queries(3) as queries:
            page = client.get(address).json()
        assert not any(word in query["sql"] for query in queries for word in ("OFFSET", "COUNT"))
        address, codes = page["next"], codes + [station["code"] for station in page["results"]]
    assert codes == [f"S{number}" for number in range(25)]


@pytest.mark.parametrize("cursor", [b"p=abc", b"p=" + b"9" * 40, b"o=x", b"\xff"])
def test_invalid_cursor_returns_404(api, cursor):
    assert api().get(f"{V1}stations/", {"cursor": base64.b64encode(cursor).decode()}).status_code == 404


def test_csv_list_is_unpaginated_and_escapes_formulas(api):
    assert api().get(f"{V1}stations/?format=csv").getvalue().startswith(b"basin,code,name,")
    Station.objects.bulk_create(Station(code=f"S{n}", name="=1+1", longitude=-3) for n in range(1201))
    rows = parse_csv(api().get(f"{V1}stations/", headers={"Accept": "text/csv"}))
    assert len({row["code"] for row in rows}) == 1201
    assert (rows[0]["name"], rows[0]["longitude"], rows[0]["latitude"]) == ("'=1+1", "-3.0", "")
    assert parse_csv(api().get(f"{V1}stations/S0/?format=csv")) == rows[:1]


def test_measurement_filters_match_between_csv_and_json(api):
    store_measurements(
        [make_measurement(f"2020-01-0{day}", day, station=code) for day in (1, 2, 3) for code in "AB"]
    )
    for query, size in (("station=A&since=2020-01-02", 2), ("until=2020-01-02", 4), ("parameter=pH", 0)):
        results = api().get(f"{V1}measurements/?{query}").json()["results"]
        rows = parse_csv(api().get(f"{V1}measurements/?{query}&format=csv"))
        assert len(rows) == size
        assert sorted((r["station"], r["date"], float(r["value"])) for r in rows) == sorted(
            (r["station"], r["date"], r["value"]) for r in results
        )


@pytest.fixture
def basin(db):
    store_measurements(
        [
            row
            for seed, code in enumerate("ABC")
            for row in make_seasonal_measurements(code, months=48, seed=seed)
        ]
    )
    Station.objects.exclude(code="C").update(basin=Basin.objects.create(name="Akarçay"))
    run_jobs()


def test_forecast_list_by_basin_matches_station_forecasts(api, basin, django_assert_max_num_queries):
    client = api()
    single_forecasts = [client.get(f"{V1}stations/{code}/forecast/").json() for code in "AB"]
    with django_assert_max_num_queries(7):  # two find the stations' thresholds
        assert client.get(f"{V1}forecasts/?basin=Akarçay").json()["results"] == single_forecasts
    rows = parse_csv(client.get(f"{V1}forecasts/?basin=Akarçay&format=csv"))
    assert [(row["station"], row["date"], float(row["q10"])) for row in rows] == [
        (one["station"], period["date"], period["q10"])
        for one in single_forecasts
        for period in one["periods"]
    ]
    assert parse_csv(client.get(f"{V1}stations/A/forecast/?format=csv")) == rows[:12]


@pytest.mark.parametrize("path", ["stations/A/forecast/", "stations/A/forecast/?format=csv", "forecasts/"])
def test_forecast_etag_changes_only_with_its_data(api, basin, client, path):
    reader = api()
    first = reader.get(V1 + path, headers={"Accept-Encoding": "gzip"})
    conditional_headers = {"If-None-Match": first["ETag"]}
    again = reader.get(V1 + path, headers=conditional_headers)
    assert (again.status_code, again.content) == (304, b"")
    assert client.get(V1 + path, headers=conditional_headers).status_code == 401
    store_measurements([make_measurement("2014-01-15", 5, station="A")])
    assert reader.get(V1 + path, headers=conditional_headers).status_code == 200
