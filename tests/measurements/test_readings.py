"""The series API, the chart's ranges, and the time under a threshold."""

import gzip

import pytest

from measurements.models import Parameter
from measurements.readings import charts, selectors
from measurements.readings.exceedances import compute_exceedances
from measurements.readings.selectors import Record
from stations.models import Station
from tests.support.measurements import make_measurement, store_measurements
from tests.support.readings import make_readings

SERIES = "/api/v1/stations/S1/series/"


@pytest.fixture(autouse=True)
def record(db):
    station = Station.objects.create(code="S1", time_zone="America/New_York")
    return Record(station, Parameter.objects.get(code="DO"), "surface")


@pytest.fixture
def get_series(api):
    client = api()

    def get_points(**query):
        columns = client.get(SERIES, query).json()
        return list(zip(columns["time"], columns["value"], strict=True))

    return get_points


def test_raw_series_across_repeated_hour_has_offsets(get_series):
    store_measurements(make_readings("2024-11-02", "2024-11-05", "1h"))
    assert get_series(since="2024-11-03T01:00", until="2024-11-03T01:59") == [
        ("2024-11-03T01:00:00-04:00", 5.1),
        ("2024-11-03T01:00:00-05:00", 5.1),
    ]
    assert len(get_series(since="2024-11-03", until="2024-11-03")) == 25
    assert get_series(since="2024-11-05T04:00Z") == [("2024-11-04T23:00:00-05:00", 27.1)]


def test_raw_series_with_end_in_skipped_hour_splits_at_clock_change(get_series):
    store_measurements(make_readings("2024-03-10", "2024-03-11"))
    assert get_series(until="2024-03-10T02:30")[-1][0] == "2024-03-10T01:45:00-05:00"
    assert get_series(since="2024-03-10T02:30")[0][0] == "2024-03-10T03:00:00-04:00"


def test_raw_series_separates_layers_and_flagged_values(api, get_series):
    store_measurements(
        [
            make_measurement("2024-06-01", 8, depth=0.5),
            make_measurement("2024-06-01", 0.5, depth=9, qualifier="<"),
            make_measurement("2024-06-02", 3, flag="=fouled"),
        ]
    )
    assert get_series(since="2024-06-01") == [("2024-06-01", 8)]
    assert api().get(SERIES, {"layer": "bottom"}).json()["qualifier"] == ["<"]
    response = api().get(SERIES, {"include_flagged": "true", "format": "csv"})
    assert response.getvalue() == b"time,value,qualifier,flag\n2024-06-01,8.0,,\n2024-06-02,3.0,,'=fouled\n"


def test_aggregated_series_give_each_statistic(get_series):
    extra_reading = make_measurement("2024-06-02T05:10-04:00", 4.1)
    store_measurements([*make_readings("2024-06-01", "2024-06-03 12:00"), extra_reading])
    assert get_series(statistic="minimum") == [("2024-06-01", 4.1), ("2024-06-02", 4.1)]
    assert get_series(resolution="daily", until="2024-06-01") == [("2024-06-01", 15.6)]
    hour = {"resolution": "hourly", "since": "2024-06-02T05:20", "until": "2024-06-02T05:30"}
    for statistic, expected in {"mean": 8.1, "minimum": 4.1, "maximum": 9.1}.items():
        assert get_series(**hour, statistic=statistic) == [("2024-06-02T05:00:00-04:00", expected)]


@pytest.mark.parametrize("resolution", ["raw", "hourly", "daily"])
def test_series_without_values_is_empty(get_series, resolution):
    assert get_series(resolution=resolution, since="0001-01-01T00:00+14:00", until="9999-12-31") == []


@pytest.mark.parametrize(
    "query",
    [
        "since=01/06/2024",
        "since=2024-06-02&until=2024-06-01",
        "resolution=raw&statistic=minimum",
        "resolution=daily&include_flagged=true",
        "statistics=minimum",
    ],
)
def test_series_with_invalid_query_is_refused(api, query):
    assert api().get(f"{SERIES}?{query}").status_code == 400


def test_raw_series_over_reading_limit_is_refused(api, monkeypatch):
    monkeypatch.setattr(selectors, "MAX_READING_COUNT", 23)
    store_measurements(make_readings("2024-06-01", "2024-06-02", "1h"))
    assert "more than 23 readings" in api().get(SERIES).json()["detail"]


def test_chart_at_each_level_of_detail_keeps_low_and_flag(viewer, monkeypatch):
    monkeypatch.setattr(charts, "MAX_LOADED_ROWS", 1500)
    monkeypatch.setattr(charts, "MAX_POINTS", 200)
    extra_readings = [
        make_measurement("2024-06-10T00:05-04:00", 3.9),
        make_measurement("2024-06-10T12:05-04:00", 0, flag="dropout"),
    ]
    store_measurements([*make_readings("2024-06-01", "2024-06-21"), *extra_readings])
    for query, name, max_point_count in [
        ("", "Lowest of the day", 20),
        ("since=2024-06-08&until=2024-06-13", "Highest and lowest readings", 202),
        ("since=2024-06-10&until=2024-06-10", "Readings", 97),
    ]:
        traces = {trace["name"]: trace for trace in viewer.get(f"/readings-chart/S1/?{query}").json()["data"]}
        assert (min(traces[name]["y"]), len(traces[name]["y"]) <= max_point_count) == (3.9, True)
        flags = traces["Flagged, not used"]
        assert (flags["x"], flags["y"]) == (["2024-06-10T12:05:00"], [0])


def test_exceedances_count_days_and_hours_including_low_partial_day(record, viewer):
    store_measurements(make_readings("2024-06-01", "2024-06-10 08:00"))
    exceedances = compute_exceedances(record, 6.1)  # the hours from 00:00 and 01:00 are under it
    counts = [
        (period.low_day_count, period.day_count, period.low_hour_count) for period in exceedances.periods
    ]
    assert counts == [(7, 7, 14), (10, 10, 20), (10, 10, 20)]
    assert (exceedances.mean_minimum, str(exceedances.mean_minimum_day)) == (pytest.approx(4.1), "2024-06-09")
    week = compute_exceedances(record, 4.1).periods[0]
    assert (week.low_day_count, week.day_count, week.low_hour_count) == (0, 6, 0)
    assert "10 / 10" in viewer.get("/readings/S1/?threshold=6.1").text


def test_exceedances_of_reported_minima_skip_windows_with_gaps(record):
    store_measurements(
        make_measurement(f"2024-06-{day:02}", day, parameter="DO-min") for day in (*range(1, 9), 10)
    )
    exceedances = compute_exceedances(record, 4)
    month = exceedances.periods[1]
    assert (month.low_day_count, month.low_hour_count, month.lowest_mean_minimum) == (3, None, 4)
    assert (exceedances.mean_minimum, str(exceedances.mean_minimum_day)) == (5, "2024-06-08")


def test_exceedances_of_grab_samples_are_none(record):
    store_measurements([make_measurement("2024-06-01", 2)])
    assert compute_exceedances(record, 4) is None


def test_raw_series_is_sorted_with_each_detail_on_its_own_row(api):
    store_measurements([make_measurement("2024-01-03T12:00Z", 1 / 3, flag='a "b",\nç')])
    replaced = make_measurement("2024-01-02T12:00:05Z", 4)
    store_measurements([replaced, make_measurement("2024-01-01", 0.5, qualifier="<")])
    store_measurements([replaced | {"value": 1e-7}])
    columns = api().get(SERIES, {"include_flagged": "true"}).json()
    assert list(zip(*map(columns.get, ("time", "value", "qualifier", "flag")), strict=True)) == [
        ("2024-01-01", 0.5, "<", ""),
        ("2024-01-02T07:00:05-05:00", 1e-7, "", ""),
        ("2024-01-03T07:00:00-05:00", 1 / 3, "", 'a "b",\nç'),
    ]


@pytest.mark.parametrize("output_format", ["json", "csv"])
def test_series_with_gzip_accepted_has_same_content(api, output_format):
    store_measurements(make_readings("2024-03-10", "2024-03-11"))
    client, query = api(), {"format": output_format}
    compressed = client.get(SERIES, query, headers={"Accept-Encoding": "gzip"})
    assert compressed["Content-Encoding"] == "gzip"
    assert gzip.decompress(compressed.getvalue()) == client.get(SERIES, query).getvalue()
