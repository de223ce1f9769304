"""A station has the same figures on every surface."""

import io
import json
import re
from dataclasses import replace
from datetime import date
from html import unescape

import pandas as pd
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from assessment.summaries import update_summaries
from core.common.formatting import format_probability
from forecasting.planning import ForecastRequest
from forecasting.services import start_forecast
from stations.models import Basin, Station
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)

THIS_MONTH = pd.Timestamp(date.today().replace(day=1))


def build_record(code, level, *, age_months=1, depth=None):
    """Ten years of monthly values, of which the last is `age_months` old."""
    start = THIS_MONTH - pd.DateOffset(months=119 + age_months)
    values = make_seasonal_measurements(code, level=level, start=start)
    return values if depth is None else [row | {"depth": depth} for row in values]


def get_file(client, url, **query):
    return io.BytesIO(b"".join(client.get(url, query).streaming_content))


def find_link(response, path):
    return unescape(re.search(rf'href="({re.escape(path)}\?[^"]*)"', response.text)[1])


def open_link(client, response, path):
    """Request the link without the remembered threshold, so that only the link can carry it."""
    for name in [name for name in client.cookies if "threshold" in name]:
        del client.cookies[name]
    return client.get(find_link(response, path))


def get_ranking(client, **query):
    return [status.station.code for status, _line in client.get("/", query).context["rows"]]


@pytest.fixture
def lake(db):
    """DEEP's bottom forecast has half passed, and its latest value is a non-detect."""
    north, south = (Basin.objects.create(name=name) for name in ("North", "South"))
    for index, (code, basin) in enumerate({"DEEP": north, "CLEAN": north, "OTHER": south}.items()):
        Station.objects.create(code=code, basin=basin, latitude=40 + index, longitude=30)
    bottom = build_record("DEEP", 5, age_months=6, depth=20.0)
    bottom[-1] |= {"value": 1.0, "qualifier": "<"}
    store_measurements(
        build_record("DEEP", 14, age_months=6, depth=0.5)
        + bottom
        + build_record("CLEAN", 14, depth=0.5)
        + build_record("CLEAN", 14, depth=20.0)
        + build_record("OTHER", 14, depth=0.5)
        + build_record("OTHER", 3, depth=20.0)
    )
    start_forecast(ForecastRequest(layer="bottom"), None)
    run_jobs()


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # within pandas
def test_status_is_identical_in_pages_api_and_downloads(lake, analyst, api):
    query = {"basin": "North", "layer": "bottom", "threshold": "7"}
    script = api()
    periods = script.get("/api/v1/stations/DEEP/forecast/?layer=bottom&threshold=7").json()["periods"]
    upcoming = [period for period in periods if period["date"] >= str(THIS_MONTH.date())]
    worst = max(upcoming, key=lambda period: period["chance_below"])
    expected_chance, expected_text = worst["chance_below"], format_probability(worst["chance_below"])
    assert len(upcoming) < len(periods) and expected_chance > 0.5

    overview = analyst.get("/", query)
    status = overview.context["rows"][0][0]
    assert (status.station.code, str(status.latest)) == ("DEEP", "< 1.00")
    assert status.risk.chance == pytest.approx(expected_chance, abs=1e-4)
    [point] = [point for point in overview.context["map"]["points"] if point[2] == "DEEP"]
    assert (point[7][:2], point[9]) == (("<", 1), expected_text)
    assert (
        point[8].startswith(status.classification.numeral) and overview.context["headline"].likely_count == 1
    )

    page = open_link(analyst, overview, "/stations/DEEP/")
    assert f"below 7 mg/L reaches {expected_text} in {status.risk_period}" in unescape(page.text)
    assert "one sample in each month" in page.text
    assert "< 1.00" in unescape(page.text)
    assert list(page.context["classification"].grades) == list(status.classification.grades)

    bulletin = open_link(analyst, overview, "/bulletin/")
    assert bulletin.context["headline"] == overview.context["headline"]
    for response in (bulletin, open_link(analyst, page, "/bulletin/")):
        shown = response.context["ranked"][0]
        assert replace(shown, classification=status.classification) == status
        assert list(shown.classification.grades) == list(status.classification.grades)
        assert "< 1.00" in unescape(response.text) and f">{expected_text}</a>" in unescape(response.text)

    feature = json.loads(script.get("/ogc/collections/stations/items/DEEP?layer=bottom&threshold=7").content)
    records = [
        feature["properties"],
        pd.read_csv(get_file(analyst, "/stations.csv", **query)).iloc[0],
        pd.read_excel(get_file(analyst, "/workbook.xlsx", **query), engine="calamine").iloc[0],
    ]
    for record in records:
        assert (record["code"], record["do_qualifier"], record["do"]) == ("DEEP", "<", 1)
        assert (record["class"], record["class_year"]) == (
            status.classification.numeral,
            status.classification.year,
        )
        assert (record["risk"], record["risk_threshold"]) == (expected_chance, 7)
        assert str(record["risk_date"])[:10] == str(status.risk.start)
        assert record["risk_statistic"].lower() == status.risk.statistic == "mean"

    assert open_link(analyst, overview, "/fieldwork/").context["picker"]["selected"] == ["DEEP"]


def test_links_from_the_list_and_back_keep_the_selection(lake, viewer):
    response = viewer.get("/", {"basin": "North", "layer": "bottom", "threshold": "7"})
    for path in ("/classes/", "/trends/", "/profile/", "/compare/", "/", "/stations/DEEP/", "/"):
        url = find_link(response, path)
        assert {"basin=North", "layer=bottom", "threshold=7"} <= set(url.partition("?")[2].split("&"))
        response = open_link(viewer, response, path)


def test_threshold_is_remembered_without_a_write_and_can_be_reset(viewer):
    store_measurements(
        [make_measurement("2020-01-01", 5), make_measurement("2020-01-01", 0.1, parameter="TP")]
    )
    update_summaries()
    with CaptureQueriesContext(connection) as queries:
        viewer.get("/", {"threshold": "6.5"})
    assert not any(query["sql"].startswith(("INSERT", "UPDATE", "DELETE")) for query in queries)
    assert viewer.get("/bulletin/").context["threshold"] == 6.5
    assert viewer.get("/trends/S1/").context["station_context"].threshold == 6.5
    assert viewer.get("/trends/S1/?parameter=TP").context["station_context"].threshold is None
    viewer.get("/", {"threshold": ""})
    assert viewer.get("/").context["threshold"] == 4


def test_threshold_of_oxygen_is_not_passed_to_another_parameter(viewer):
    store_measurements(make_seasonal_measurements() + make_seasonal_measurements(parameter="TP"))
    assert "threshold" not in find_link(viewer.get("/trends/?parameter=TP&threshold=7"), "/trends/S1/")
    assert (
        "threshold"
        not in viewer.get("/trends/S1/?parameter=TP&threshold=1").context["station_context"].network_query
    )


def test_expired_forecast_is_marked_and_not_counted(viewer):
    store_measurements(build_record("EXPIRED", 1, age_months=14) + build_record("CURRENT", 12))
    run_jobs()
    bulletin = viewer.get("/bulletin/")
    headline = bulletin.context["headline"]
    assert (headline.likely_count, headline.expired_forecast_count) == (0, 1)
    assert "likely to fall below the threshold at" not in bulletin.text
    assert bulletin.text.count("(past)") == 1
    assert "(past)" in viewer.get("/bulletin/", {"station": "EXPIRED"}).text


def test_ranking_puts_a_low_value_without_a_forecast_first(viewer):
    store_measurements(build_record("SOME", 6.8) + build_record("CLEAN", 14))
    run_jobs()
    store_measurements(
        [
            make_measurement(date.today(), 0.8, station="NEW"),
            make_measurement(date.today(), 9, station="NEW-CLEAN"),
        ]
    )
    assert get_ranking(viewer) == ["NEW", "SOME", "NEW-CLEAN", "CLEAN"]


def test_latest_value_of_a_sensor_is_named_a_daily_mean(viewer, api):
    moments = pd.date_range("2024-01-01", periods=24 * 5, freq="h", tz="UTC")
    store_measurements([make_measurement(moment.isoformat(), 8) for moment in moments])
    Station.objects.create(code="S2")
    for url in ("/", "/bulletin/", "/bulletin/?station=S1"):
        assert ">daily mean<" in viewer.get(url).text
    feature = json.loads(api().get("/ogc/collections/stations/items/S1").content)
    assert feature["properties"]["do_kind"] == "daily-mean"
