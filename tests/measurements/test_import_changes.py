"""Imports that meet stored values: changes, conflicts with corrections, and aliases."""

import csv
import io

import pytest

from measurements.models import Measurement, Parameter, ParameterAlias
from stations.models import Station, StationAlias
from tests.support.files import LONG_HEADER
from tests.support.imports import (
    confirm_preview,
    import_text,
    list_current_values,
    make_upload,
    post_form,
    run_api_job,
)

NEW_RESULT = f"{LONG_HEADER}A,2024-01-15,DO,7.9,mg/L"


@pytest.fixture
def corrected_value(admin, tmp_path):
    """The laboratory sent 18.3, which an admin corrected to 8.3."""
    import_text(tmp_path, f"{LONG_HEADER}A,2024-01-15,DO,18.3,mg/L")
    post_form(admin, f"/value/{Measurement.objects.get().pk}/", value="8.3", reason="typing error")
    assert list_current_values() == [("DO", 8.3)]


def download_changes(client, page):
    response = client.get(f"{page.request['PATH_INFO']}files/{page.context['changes_file'].pk}/")
    return list(csv.DictReader(io.StringIO(response.getvalue().decode())))


def test_changes_download_has_every_value_before_and_after_confirming(admin, tmp_path):
    def make_file(value):
        return LONG_HEADER + "".join(f"A,{year}-01-15,T,{value},°C\n" for year in range(1990, 2020))

    import_text(tmp_path, make_file(-0.5))
    preview = post_form(admin, "/imports/", file=make_upload(make_file("<2")))
    rows = download_changes(admin, preview)
    assert [(row["date"], row["stored"], row["new"]) for row in rows] == [
        (f"{year}-01-15", "-0.5", "<2") for year in range(1990, 2020)
    ]
    assert download_changes(admin, confirm_preview(admin, preview)) == rows


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_command_writes_the_changes_file(db, tmp_path, options):
    import_text(tmp_path, f"{LONG_HEADER}A,2024-01-15,DO,8,mg/L")
    import_text(tmp_path, NEW_RESULT, "--changes", tmp_path / "changes.csv", *options)
    assert (tmp_path / "changes.csv").read_text().splitlines()[1:] == [
        "A,2024-01-15,DO,,8.0,7.9,mg/L,,,changed"
    ]


def test_resent_value_keeps_the_correction_without_a_conflict(corrected_value, tmp_path):
    output = import_text(tmp_path, f"{LONG_HEADER}A,2024-01-15,DO,18.3,mg/L\nA,2024-02-15,DO,9,mg/L")
    assert ("1 new, 0 changed" in output, "Conflict" in output) == (True, False)
    assert list_current_values() == [("DO", 8.3), ("DO", 9)]


@pytest.mark.parametrize(("resolution", "expected"), [("keep", 8.3), ("accept", 7.9)])
def test_command_reports_a_conflict_and_settles_it_on_a_second_run(
    corrected_value, tmp_path, resolution, expected
):
    output = import_text(tmp_path, NEW_RESULT)
    assert "7.9, corrected to 8.3" in output
    assert f"--conflicts {resolution}" in output
    assert list_current_values() == [("DO", 8.3)]
    assert "--conflicts" not in import_text(tmp_path, NEW_RESULT, "--conflicts", resolution)
    assert list_current_values() == [("DO", expected)]


@pytest.mark.parametrize(("resolution", "expected"), [("", 8.3), ("keep", 8.3), ("accept", 7.9)])
def test_preview_shows_a_conflict_and_applies_the_resolution(corrected_value, admin, resolution, expected):
    preview = post_form(admin, "/imports/", file=make_upload(NEW_RESULT))
    [row] = download_changes(admin, preview)
    assert (row["stored"], row["new"], row["outcome"]) == ("8.3", "7.9", "conflict")
    page = confirm_preview(admin, preview, conflicts=resolution)
    assert list_current_values() == [("DO", expected)]
    assert ("Settle 1 open conflict" in page.text) == (resolution == "")


def test_api_counts_and_accepts_a_conflict(corrected_value, api):
    job = run_api_job(api("admin"), file=make_upload(NEW_RESULT), conflicts="accept")
    assert (job["result"]["counts"]["conflicts"], list_current_values()) == (1, [("DO", 7.9)])


def test_former_codes_are_stored_under_the_current_station_and_parameter(db, tmp_path):
    StationAlias.objects.create(code="OLD", station=Station.objects.create(code="A"))
    phosphorus = Parameter.objects.get(code="TP")
    ParameterAlias.objects.create(code="Xyz", unit="µg/L", parameter=phosphorus, factor=0.001)
    output = import_text(tmp_path, f"{LONG_HEADER}OLD,2024-01-15,Xyz,30,µg/L\nA,2024-02-15,TP,0.05,mg/L")
    assert "“OLD” is a former code of A" in output
    assert "Stations: 1, of which 0 new" in output
    assert list_current_values("station__code", "parameter__code", "value") == [
        ("A", "TP", 0.03),
        ("A", "TP", 0.05),
    ]


def test_details_beside_a_value_reach_the_store(db, tmp_path):
    header = "station,date,parameter,value,unit,remark,method,laboratory,sample id,comment"
    import_text(tmp_path, f"{header}\nA,2024-01-15,TP,0.02,mg/L,U,EPA 365.1,Central,S-17,Turbid")
    details = list_current_values("qualifier", "raw_qualifier", "method", "laboratory", "sample", "comment")
    assert details == [("<", "U", "EPA 365.1", "Central", "S-17", "Turbid")]
