from itertools import product

import pytest

from measurements.api import pagination
from stations.models import Station
from tests.support.measurements import make_measurement, store_measurements


def test_measurement_list_across_zones_returns_every_value_in_range(api):
    for code, zone in (("east", "+12:00"), ("west", "-10:00")):
        Station.objects.create(code=code, time_zone=zone)
        times = [
            f"2020-01-0{day}{clock}"
            for day in range(1, 8)
            for clock in ("", f"T00:00{zone}", f"T23:59{zone}")
        ]
        store_measurements([make_measurement(time, 7, station=code) for time in times])
    store_measurements(
        [
            make_measurement("2020-01-02", 8, station="east"),
            make_measurement("2020-01-09", 83, station="west"),
        ]
    )
    client, rows, url = api(), [], "/api/v1/measurements/?since=2020-01-02&until=2020-01-06&page_size=7"
    while url:
        page = client.get(url).json()
        rows, url = rows + page["results"], page["next"]
    assert sorted(row["date"][:10] for row in rows) == [
        f"2020-01-0{day}" for day in range(2, 7) for _ in range(6)
    ]
    assert [row["value"] for row in client.get("/api/v1/measurements/?flagged=true").json()["results"]] == [
        83
    ]
    assert client.get("/api/v1/measurements/?since=2021-01-01").json()["results"] == []


def fetch_pages(client, url, link):
    pages = []
    while url:
        pages.append(client.get(url).json())
        url = pages[-1][link]
    return pages


@pytest.mark.parametrize("size", [1, 2, 5, 12])
@pytest.mark.parametrize(("query", "stations"), [("", "AB"), ("station=B", "B")])
def test_measurement_list_paginates_in_both_directions_in_index_order(
    api, monkeypatch, query, stations, size
):
    monkeypatch.setattr(pagination, "STATION_GROUP_ENDS", (1, 2))
    for year in (2020, 2019):
        store_measurements(
            [
                make_measurement(f"{year}-01-01", replicate, station=code, parameter=parameter)
                for code in "AB"
                for parameter in ("T", "DO")
                for replicate in (5, 6, 7)
            ]
        )
    client = api()
    pages = fetch_pages(client, f"/api/v1/measurements/?{query}&page_size={size}", "next")
    rows = [row for page in pages for row in page["results"]]
    assert [(row["station"], row["parameter"], row["date"], row["value"]) for row in rows] == list(
        product(stations, ("DO", "T"), ("2019-01-01", "2020-01-01"), (5, 6, 7))
    )
    earlier = fetch_pages(client, pages[-1]["previous"], "previous")[::-1]
    assert [page["results"] for page in earlier] == [page["results"] for page in pages[:-1]]
    assert [page["next"] for page in earlier] == [page["next"] for page in pages[:-1]]


def test_measurement_list_includes_parameter_with_only_flagged_values(api):
    store_measurements([make_measurement("2020-01-01", 609, parameter="pH")])
    assert [row["value"] for row in api().get("/api/v1/measurements/").json()["results"]] == [609]


def test_measurement_list_with_unknown_cursor_returns_404(api):
    assert api().get("/api/v1/measurements/?cursor=cD05OTk5OTk5OTk=").status_code == 404
