import pandas as pd

from measurements.export import export_rows
from measurements.models import Measurement, Parameter
from measurements.parsing.types import TimeKind
from measurements.series import SeriesKey, load_series
from stations.models import Station
from tests.support.measurements import make_measurement, run_jobs, store_measurements


def load_daily_means():
    series = load_series(SeriesKey("S1", "DO"))
    return {
        str(day.astype("datetime64[D]")): mean
        for day, mean in zip(series["day"], series["mean"], strict=True)
    }


def test_zone_change_keeps_dates_and_wall_times_and_shifts_zoned_times(db, admin):
    local = make_measurement("2020-02-01T23:00Z", 2) | {"clock": int(TimeKind.LOCAL)}
    store_measurements([make_measurement("2020-01-01", 1), local, make_measurement("2020-03-01T23:00Z", 3)])
    form = {"code": "S1", "time_zone": "Europe/Istanbul"}
    assert admin.post(f"/admin/stations/station/{Station.objects.get().pk}/change/", form).status_code == 302
    run_jobs()
    assert [row[1] for row in export_rows()] == [
        "2020-01-01",
        "2020-02-01T23:00:00+03:00",
        "2020-03-02T02:00:00+03:00",
    ]
    assert load_daily_means() == {"2020-01-01": 1, "2020-02-01": 2, "2020-03-02": 3}


def test_range_change_sets_and_clears_flags(db, admin):
    store_measurements(
        [
            make_measurement("2020-01-01", 0.2),
            make_measurement("2020-02-01", 35),
            make_measurement("2020-03-01", 8, flag="bottle broke"),
        ]
    )
    assert load_daily_means() == {"2020-01-01": 0.2}
    form = {"name": "Dissolved oxygen", "lowest": 1, "highest": 40}
    admin.post(f"/admin/measurements/parameter/{Parameter.objects.get(code='DO').pk}/change/", form)
    run_jobs()
    assert list(Measurement.objects.order_by("time").values_list("flag", flat=True)) == [
        "impossible",
        "",
        "bottle broke",
    ]
    assert load_daily_means() == {"2020-02-01": 35}


def test_measurement_admin_is_read_only(db, admin):
    store_measurements([make_measurement("2020-01-01", 7.25)])
    assert "7.25" in admin.get("/admin/measurements/measurement/?q=S1").text
    url = f"/admin/measurements/measurement/{Measurement.objects.get().pk}"
    assert admin.get(f"{url}/change/").status_code == 200
    assert {
        admin.post(f"{url}/{action}/", {"post": "yes"}).status_code for action in ("change", "delete")
    } == {403}


def test_measurement_list_date_filter_uses_station_zone(db, api):
    Station.objects.create(code="S1", time_zone="+03:00")
    store_measurements(
        [
            make_measurement("2020-01-01T22:00Z", 1),
            make_measurement("2020-01-02", 2),
            make_measurement("2020-01-02T22:00Z", 3),
        ]
    )
    query = {"station": "S1", "since": "2020-01-02", "until": "2020-01-02"}
    results = pd.DataFrame(api().get("/api/v1/measurements/", query).json()["results"])
    assert results["date"].tolist() == ["2020-01-02T01:00:00+03:00", "2020-01-02"]
