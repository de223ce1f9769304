import io
from datetime import date

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command

from measurements.models import Parameter
from measurements.thresholds import get_default_thresholds
from standards.models import Assignment, Criterion, Standard
from stations.models import Basin, Station
from tests.support.measurements import make_measurement, store_measurements

pytestmark = pytest.mark.usefixtures("db")
COLD, WARM = "us-epa-1986-coldwater", "us-epa-1986-warmwater"


def assign_standard(code, scope="default", **fields):
    Assignment.objects.create(standard=Standard.objects.get(code=code), scope=scope, **fields)


def create_default_standard(parameter, **fields):
    standard = Standard.objects.create(code="own", name="Own", valid_from=date(2000, 1, 1))
    Criterion.objects.create(standard=standard, parameter=Parameter.objects.get(code=parameter), **fields)
    assign_standard("own")


def store_monthly_results(parameter, results, station="S1"):
    store_measurements(
        [
            make_measurement(
                f"2020-{month:02}-15",
                text.lstrip("<>"),
                station=station,
                parameter=parameter,
                qualifier=text[0].strip("0123456789"),
            )
            for month, text in enumerate(results.split(), 1)
        ]
    )


def read_report(year=2020):
    call_command("compliance", year=year, stdout=(output := io.StringIO()), stderr=io.StringIO())
    return pd.read_csv(io.StringIO(output.getvalue()))


@pytest.mark.parametrize(
    ("results", "fields", "value", "exceedance_count", "result"),
    [
        ("20 30 25 40 2420", {"statistic": "geometric_mean"}, 68.0, 1, "pass"),
        ("20 30 25 40 >2420", {"statistic": "geometric_mean"}, 68.0, 1, "insufficient"),
        ("0 100", {"statistic": "geometric_mean"}, 10, 0, "pass"),
        ("20 30 25 40 >2420", {}, 507, 1, "fail"),
        ("<200 100", {}, 100, 0, "insufficient"),
        ("<100 100", {}, 75, 0, "pass"),
        ("20 30 25 40 >2420", {"statistic": "percentile", "argument": 75}, 40, 1, "pass"),
        ("20 30 25 40 >2420", {"statistic": "percentile", "argument": 90}, 1468, 1, "fail"),
        ("20 30 25 40 200", {"statistic": "exceedance_share", "argument": 20}, 20, 1, "pass"),
        ("20 30 25 <500 200", {"statistic": "exceedance_share", "argument": 20}, 20, 1, "insufficient"),
        ("20 200", {"statistic": "maximum", "min_samples": 5}, 200, 1, "fail"),
        ("20 30", {"statistic": "maximum", "min_samples": 5}, 30, 0, "insufficient"),
        ("200 300", {"min_samples": 5}, 250, 2, "insufficient"),
        ("10 900 900 30", {"season_start": "04-01", "season_end": "01-31"}, 20, 0, "pass"),
    ],
)
def test_compliance_of_grab_samples_decides_only_what_they_allow(
    results, fields, value, exceedance_count, result
):
    create_default_standard("E-Coli", first="126", **fields)
    store_monthly_results("E-Coli", results)
    row = read_report().iloc[0]
    assert row["value"] == pytest.approx(value, rel=1e-3)
    assert (row["limit"], row["exceedance_count"], row["result"]) == (126, exceedance_count, result)


def test_compliance_of_sensor_with_dawn_lows_and_a_gap_matches_pandas():
    times = pd.date_range("2020-06-01", periods=50 * 24, freq="h", tz="UTC")
    readings = pd.Series(
        7 + 3.5 * np.sin(np.arange(len(times)) * np.pi / 12) + np.linspace(0, 1, len(times)), times
    )
    readings = readings[readings.index.date != date(2020, 6, 10)]
    Station.objects.create(code="S1", time_zone="UTC", standard=COLD)
    store_measurements([make_measurement(time.isoformat(), value) for time, value in readings.items()])
    days = readings.resample("D")
    expected = [days.mean().rolling(30).mean(), days.min().rolling(7).mean(), days.min()]
    report = read_report()
    assert list(report["value"]) == pytest.approx([values.min() for values in expected], rel=1e-5)
    assert list(report["exceedance_count"]) == [
        (values < limit).sum() for values, limit in zip(expected, (6.5, 5, 4), strict=True)
    ]
    assert list(report["result"]) == ["pass", "fail", "fail"]


@pytest.mark.parametrize(("parameter", "result"), [("DO", "insufficient"), ("DO-min", "pass")])
def test_minimum_of_daily_record_passes_only_on_reported_minima(parameter, result):
    create_default_standard("DO", statistic="minimum", side="lower", first="4")
    days = pd.date_range("2020-06-01", periods=30).date
    store_measurements([make_measurement(day, 6, parameter=parameter) for day in days])
    assert list(read_report()["result"]) == [result]


def test_standard_and_threshold_follow_precedence_and_skip_salt_water():
    basin = Basin.objects.create(name="Trout")
    assign_standard(WARM)
    assign_standard(COLD, "basin", basin=basin)
    Station.objects.create(code="A")
    Station.objects.create(code="B", basin=basin)
    Station.objects.create(code="C", basin=basin, standard="tr-2021")
    Station.objects.create(code="D", water_body_type="Haliç", standard=COLD)
    store_monthly_results("Sal", "28 30", station="E")
    assert dict(read_report(2022)[["station", "standard"]].values) == {"A": WARM, "B": COLD, "C": "tr-2021"}
    assert set(read_report(2020)["standard"]) == {WARM, COLD, "tr-2012"}
    thresholds = get_default_thresholds("DO")
    assert [thresholds[station.pk] for station in Station.objects.order_by("code")] == [3, 4, 6, 4, 4]


def test_report_surfaces_with_two_standards_agree(viewer, api):
    assign_standard(WARM)
    Station.objects.create(code="S1", standard=COLD)
    for station in ("S1", "S2"):
        store_monthly_results("DO", "9 8 7 3.5", station)
    script = api()
    expected = read_report()
    assert list(expected.query("statistic == 'minimum'")["result"]) == ["fail", "pass"]
    assert pd.read_csv(io.BytesIO(script.get("/compliance.csv?year=2020").getvalue())).equals(expected)
    assert [row["result"] for row in script.get("/api/v1/compliance/").json()["results"]] == list(
        expected["result"]
    )
    assert viewer.get("/compliance/").context["report"].counts == {"fail": 1, "insufficient": 1, "pass": 0}
    rows = viewer.get("/compliance/values/?station=S1&criterion=3").context["rows"]
    assert [row.is_outside for row in rows] == [False, False, False, True]
    assert "Compliance report 2020" in viewer.get("/bulletin/").text
    assert [status.below_threshold for status, _line in viewer.get("/").context["rows"]] == [True, False]


def test_token_opens_downloads_but_no_page(api, client):
    assert api().get("/classes.csv").status_code == 200
    assert api().get("/classes/").status_code == 302
    assert client.get("/classes.csv", headers={"Authorization": "Bearer wrong"}).status_code == 401
