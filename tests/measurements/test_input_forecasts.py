from datetime import date, timedelta

import pytest

from core.common.exceptions import DomainError
from measurements.input_forecasts.selectors import get_input_forecast_revisions, load_input_forecasts
from measurements.input_forecasts.services import InputIssue, store_issues
from measurements.models import ImportBatch, InputForecastBlock, Measurement, Parameter
from measurements.series import to_date
from stations.models import Station
from tests.support.imports import (
    confirm_preview,
    import_text,
    make_upload,
    post_form,
    run_api_job,
    run_command,
)

HEADER = "station,issued,date,parameter,value,unit\n"
ISSUE = HEADER + "A,2024-01-31,2024-02-01,AirT,5.5,degC\nA,2024-01-31,2024-02-02,AirT,6.5,degC\n"
ISSUE_ROWS = [("2024-01-31", "2024-02-01", 5.5), ("2024-01-31", "2024-02-02", 6.5)]


@pytest.fixture(autouse=True)
def station(db):
    return Station.objects.create(code="A", time_zone="Europe/Istanbul")


@pytest.fixture
def import_forecasts(tmp_path):
    return lambda content, *options: import_text(
        tmp_path, content, *options, command="import_input_forecasts"
    )


def list_forecasts(parameter="AirT", until=None):
    records = load_input_forecasts(["A"], until).get(parameter, {}).get("A", ())
    return [
        (str(to_date(row["issued"])), str(to_date(row["day"])), round(float(row["value"]), 3))
        for row in records
    ]


@pytest.mark.parametrize(
    "content",
    [
        ISSUE,
        ISSUE.encode("utf-16"),
        "Station,Issue date,Valid date,Air temperature (°F)\n"
        "A,1/31/2024,2/1/2024,41.9\nA,1/31/2024,2/2/2024,43.7\n",
        "İstasyon;Yayın tarihi;Tarih;Hava sıcaklığı (°C)\n"
        "A;31.01.2024;01.02.2024;5,5\nA;31.01.2024;02.02.2024;6,5\n",
    ],
)
def test_import_any_spelling_stores_same_forecasts(import_forecasts, content):
    assert "2 new" in import_forecasts(content)
    assert list_forecasts() == ISSUE_ROWS
    assert not Measurement.objects.exists()


def test_import_future_dates_are_stored_but_future_issues_are_not(import_forecasts):
    today, later = date.today(), date.today() + timedelta(10)
    output = import_forecasts(f"{HEADER}A,{today},{later},Q,100,L/s\nA,{later},{later},Q,7,L/s\n")
    assert "1 skipped" in output
    assert list_forecasts("Q") == [(str(today), str(later), 0.1)]


def test_import_hourly_runs_stores_whole_days_of_latest_run(import_forecasts):
    rows = [
        f"A,2024-03-01T{run:02}:00Z,2024-03-{2 + hour // 24:02}T{hour % 24:02}:00+03:00,"
        f"AirT,{run + hour},degC\n"
        for run in (6, 0)
        for hour in range(30)
    ]
    assert "only in part: 12" in import_forecasts(HEADER + "".join(rows))
    assert list_forecasts() == [("2024-03-01", "2024-03-02", 17.5)]


def test_import_unusable_rows_are_reported(import_forecasts):
    output = import_forecasts(
        ISSUE + "B,2024-01-31,2024-02-01,AirT,5,degC\nA,2024-01-31,2024-02-03,AirT,300,degC\n"
        "A,2024-01-31,2024-01-30,AirT,5,degC\nA,soon,2024-02-04,AirT,5,degC\n"
    )
    assert "4 skipped" in output
    assert "do not exist (B)" in output
    assert list_forecasts() == ISSUE_ROWS
    assert Station.objects.count() == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("station,date,parameter,value,unit\nA,2024-02-01,AirT,5,degC\n", "column “issued”"),
        (ISSUE.replace("\nA,", "\nB,"), "do not exist"),
        (HEADER + "A,01/02/2024,02/03/2024,AirT,5,degC\n", "--date-order"),
    ],
)
def test_import_unusable_file_names_cause(import_forecasts, content, cause):
    with pytest.raises(DomainError, match=cause):
        import_forecasts(content)
    assert not ImportBatch.objects.exists()


def test_import_measurements_refuses_forecasts_but_not_certificates(tmp_path):
    with pytest.raises(DomainError, match="import_input_forecasts"):
        import_text(tmp_path, ISSUE)
    assert "2 new" in import_text(tmp_path, ISSUE.replace("2024-01-31", "2024-03-01"))


def test_load_until_excludes_later_issues(import_forecasts):
    import_forecasts(ISSUE + "A,2024-02-01,2024-02-02,AirT,9,degC\nA,2024-02-02,2024-02-03,AirT,8,degC\n")
    assert list_forecasts(until=date(2024, 2, 1)) == [*ISSUE_ROWS, ("2024-02-01", "2024-02-02", 9)]


def test_undo_restores_replaced_values_and_revision(import_forecasts):
    import_forecasts(ISSUE)
    revisions = get_input_forecast_revisions(["A"])
    output = import_forecasts(ISSUE.replace("6.5", "7.5") + "A,2024-01-31,2024-02-01,Rain,3,mm\n")
    assert "1 new, 1 changed, 1 unchanged" in output
    assert get_input_forecast_revisions(["A"])["A", "AirT"] != revisions["A", "AirT"]
    run_command("undo_import", ImportBatch.objects.latest("pk").pk)
    assert list_forecasts() == ISSUE_ROWS
    assert get_input_forecast_revisions(["A"]) == revisions
    assert not Parameter.objects.filter(code="Rain").exists()


def test_store_issues_repeated_does_not_grow(station):
    values = {date(2024, 2, 1): 5.5, date(2024, 2, 2): 6.5, date(2024, 2, 3): float("nan")}
    issue = InputIssue(station, Parameter.objects.get(code="AirT"), date(2024, 1, 31), values)
    assert store_issues([issue])["new"] == 2
    packed = bytes(InputForecastBlock.objects.get().packed)
    assert store_issues([issue]) == {"new": 0, "changed": 0, "unchanged": 2}
    assert bytes(InputForecastBlock.objects.get().packed) == packed
    assert list_forecasts() == ISSUE_ROWS


@pytest.mark.parametrize("field", ["forecasts", "file"])
def test_imports_page_previews_then_stores_forecasts(admin, field):
    page = post_form(admin, "/imports/", **{field: make_upload(ISSUE)})
    assert page.context["counts"]["new"] == 2
    assert list_forecasts() == []
    confirm_preview(admin, page)
    assert list_forecasts() == ISSUE_ROWS


def test_api_upload_stores_forecasts(api):
    job = run_api_job(api("admin"), file=make_upload(ISSUE), kind="forecasts")
    assert job["result"]["counts"]["issues"] == 1
    assert list_forecasts() == ISSUE_ROWS
