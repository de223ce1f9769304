import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from core.common.exceptions import DomainError
from measurements.models import ImportBatch
from standards import preview
from standards.models import Standard
from stations.models import Station
from tests.support.measurements import make_measurement, store_measurements


def get_form_data(response):
    formset = response.context["formset"]
    forms = [response.context["form"], formset.management_form, *formset]
    return {field.html_name: field.value() for form in forms for field in form if field.value() is not None}


def submit_confirmed(client, url, data):
    preview = client.post(url, data)
    assert client.post(url, data | {"confirm": preview.context["digest"]}).status_code == 302
    return [change[1:] for change in preview.context["preview"].changes]


def upload_document(client, document):
    return client.post(
        "/standards/import/", {"file": SimpleUploadedFile("own.json", json.dumps(document).encode())}
    )


def test_copy_that_is_assigned_and_edited_previews_the_changed_years(admin):
    store_measurements(
        [
            make_measurement(f"{year}-{month:02}-15", year - 2015)
            for year in (2020, 2021)
            for month in (2, 5, 8, 11)
        ]
    )
    data = get_form_data(admin.get("/standards/new/?copy=us-epa-1986-coldwater")) | {"code": "own"}
    assert submit_confirmed(admin, "/standards/new/", data) == []
    changes = submit_confirmed(admin, "/standards/assign/", {"standard": "own", "stations": ["S1"]})
    assert changes[0] == ("Standard", "tr-2012", "own")
    data = get_form_data(admin.get("/standards/own/edit/")) | {"criteria-2-first": "5.5"}
    assert admin.post("/standards/own/edit/", data | {"confirm": "stale"}).status_code == 200
    assert submit_confirmed(admin, "/standards/own/edit/", data) == [
        ("Threshold", "4 mg/L", "5.5 mg/L"),
        ("2020", "Insufficient data", "Fail: DO"),
    ]
    assert admin.post("/standards/own/delete/").status_code == 400


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"criteria-0-argument": ""}, "whole number of days"),
        ({"criteria-2-side": "upper"}, "takes a bound of the kind"),
        ({"criteria-2-season_start": "31-05"}, "both ends of the season"),
        ({"criteria-2-first": "1,000"}, "not a bound"),
        ({"code": "tr-2012"}, "already exists"),
    ],
)
def test_editor_with_invalid_field_names_the_cause(admin, changes, message):
    data = get_form_data(admin.get("/standards/new/?copy=us-epa-1986-coldwater")) | changes
    response = admin.post("/standards/new/", data)
    assert (response.status_code, message in response.text) == (400, True)


def test_import_of_an_export_restores_the_standard_and_checks_units(admin):
    document = admin.get("/standards/tr-2021.json").json() | {"code": "own"}
    submit_confirmed(admin, "/standards/new/", get_form_data(upload_document(admin, document)))
    assert admin.get("/standards/own.json").json() == document
    document["criteria"][1]["unit"] = "mS/m"
    assert "its unit here" in upload_document(admin, document).text
    assert upload_document(admin, [1]).status_code == 400


def test_station_list_assigns_standard_until_undone(db, tmp_path):
    Station.objects.create(code="A")
    path = tmp_path / "stations.csv"
    path.write_text("code,standard\nA,tr-2021\n")
    call_command("import_stations", str(path))
    assert Station.objects.get().standard == "tr-2021"
    call_command("undo_import", str(ImportBatch.objects.get().pk))
    assert Station.objects.get().standard == ""
    path.write_text("code,standard\nA,unknown\n")
    with pytest.raises(DomainError, match="no standard “unknown”"):
        call_command("import_stations", str(path))


def test_edit_of_shipped_standard_is_refused(admin):
    assert admin.get("/standards/tr-2012/edit/").status_code == 400
    assert admin.post("/standards/tr-2021/delete/").status_code == 400
    assert Standard.objects.filter(code="tr-2021").exists()


def test_preview_past_its_limit_counts_uncompared_stations(admin, monkeypatch):
    monkeypatch.setattr(preview, "MAX_COMPARED_YEARS", 1)
    store_measurements([make_measurement("2020-05-15", 5, station=code) for code in ("S1", "S2", "S3")])
    response = admin.post("/standards/assign/", {"standard": "us-epa-1986-coldwater", "target": "default:"})
    changes = response.context["preview"].changes
    assert [change.station.code for change in changes if change.subject == "2020"] == ["S1"]
    assert "Further stations whose results may change: 2." in response.text
