"""The pages and the command for corrections."""

import io
from urllib.parse import urlencode

import pytest
from django.core.management import call_command

from measurements.models import BatchKind, ImportBatch, Measurement, Parameter
from stations.models import Station
from tests.support.forms import fill_form
from tests.support.measurements import make_measurement, run_jobs, store_measurements

JANUARY = ("A", "DO", 8.0)
FEBRUARY = ("A", "DO", 6.0)
OTHER_STATION = ("B", "DO", 7.0)
DYE = ("A", "Dye", 2000.0)
STORED = [JANUARY, FEBRUARY, OTHER_STATION, DYE]
FEBRUARY_RANGE = {"station": "A", "parameter": "DO", "since": "2020-02-01", "until": "2020-02-01"}


@pytest.fixture(autouse=True)
def stored_values(db):
    Parameter.objects.create(code="Dye", unit="ug/L")
    Parameter.objects.create(code="Tracer", unit="mg/L")
    store_measurements(
        make_measurement(f"2020-{month:02}-01", number, station=station, parameter=parameter)
        for month, (station, parameter, number) in enumerate(STORED, start=1)
    )
    run_jobs()


def get_current_values():
    return list(
        Measurement.objects.current()
        .order_by("time")
        .values_list("station__code", "parameter__code", "value")
    )


def build_preview_url(kind, fields):
    return f"/corrections/{kind}/?{urlencode(fields | {'preview': 1})}"


@pytest.mark.parametrize(
    ("kind", "fields", "expected"),
    [
        ("remove-values", FEBRUARY_RANGE, [JANUARY, OTHER_STATION, DYE]),
        ("remove-values", {"station": "A", "since": "2020-02-01"}, [JANUARY, OTHER_STATION]),
        ("rescale-values", FEBRUARY_RANGE | {"factor": "0.5"}, [JANUARY, ("A", "DO", 3), OTHER_STATION, DYE]),
        ("rescale-values", FEBRUARY_RANGE | {"offset": "-1"}, [JANUARY, ("A", "DO", 5), OTHER_STATION, DYE]),
        (
            "move-values",
            FEBRUARY_RANGE | {"target_station": "B"},
            [JANUARY, ("B", "DO", 6), OTHER_STATION, DYE],
        ),
        ("rename-station", {"station": "B", "code": "Ç/1"}, [JANUARY, FEBRUARY, ("Ç/1", "DO", 7), DYE]),
        ("merge-stations", {"source": "B", "target": "A"}, [JANUARY, FEBRUARY, ("A", "DO", 7), DYE]),
        ("delete-station", {"station": "A"}, [OTHER_STATION]),
        (
            "change-unit",
            {"parameter": "Dye", "unit": "mg/L", "factor": "0.001"},
            [*STORED[:3], ("A", "Dye", 2)],
        ),
        (
            "merge-parameters",
            {"source": "Dye", "target": "Tracer", "factor": "0.001"},
            [*STORED[:3], ("A", "Tracer", 2)],
        ),
        ("delete-parameter", {"parameter": "Dye"}, STORED[:3]),
    ],
)
def test_correction_is_previewed_applied_recorded_and_undone(admin, kind, fields, expected):
    url = build_preview_url(kind, fields)
    assert "Apply the correction" in admin.get(url).text
    assert admin.post(url, fill_form(admin, url, reason=" ")).context["form"].errors
    run_jobs()
    assert get_current_values() == STORED

    job_url = admin.post(url, fill_form(admin, url, reason="Lab <error>")).url
    run_jobs()
    assert get_current_values() == expected
    batch = ImportBatch.objects.get(kind=BatchKind.CORRECTION)
    detail_url = f"/corrections/{batch.pk}/"
    assert admin.get(job_url, headers={"HX-Request": "true"})["HX-Redirect"] == detail_url
    assert all("Lab &lt;error&gt;" in admin.get(page).text for page in ("/corrections/", detail_url))

    assert admin.post(f"/imports/{batch.pk}/undo/").url == detail_url
    run_jobs()
    assert get_current_values() == STORED
    assert "Undone" in admin.get(detail_url).text


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("merge-stations", {"source": "A", "target": "A"}),
        ("merge-stations", {"source": "A", "target": "missing"}),
        ("rename-station", {"station": "A", "code": "B"}),
        ("rename-station", {"station": "A", "code": "x" * 500}),
        ("merge-parameters", {"source": "Dye", "target": "Tracer"}),
        ("rescale-values", FEBRUARY_RANGE | {"factor": "nan"}),
        ("remove-values", FEBRUARY_RANGE | {"since": "2021-01-01"}),
        ("delete-parameter", {"parameter": "DO"}),
    ],
)
def test_invalid_correction_returns_to_its_form_with_an_error(admin, kind, fields):
    response = admin.post(build_preview_url(kind, fields), {"reason": "Mistake"})
    assert response.templates[0].name == "measurements/corrections/form.html"
    assert response.context["form"].errors


def test_deletion_previewed_before_a_merge_does_not_delete_the_target(admin):
    url = build_preview_url("delete-station", {"station": "B"})
    fields = fill_form(admin, url, reason="Test site")
    call_command("merge_stations", "B", "A", stderr=io.StringIO())
    response = admin.post(url, fields)
    run_jobs()
    assert "changed after the preview" in admin.get(response.url).text
    assert get_current_values() == [JANUARY, FEBRUARY, ("A", "DO", 7), DYE]


@pytest.mark.parametrize(("model", "code"), [(Station, "A"), (Parameter, "Dye")])
def test_django_admin_sends_a_deletion_to_its_preview(admin, model, code):
    list_url, pk = (
        f"/admin/{model._meta.app_label}/{model._meta.model_name}/",
        model.objects.get(code=code).pk,
    )
    assert f"/corrections/?{model._meta.model_name}={code}" in admin.get(f"{list_url}{pk}/change/").text
    for response in (
        admin.get(f"{list_url}{pk}/delete/", follow=True),
        admin.post(list_url, {"action": "delete_selected", "_selected_action": pk}, follow=True),
    ):
        assert code in response.context["preview"].title
    assert get_current_values() == STORED


def test_merge_stations_command_merges_unless_it_is_a_dry_run():
    call_command("merge_stations", "B", "A", "--dry-run", stderr=io.StringIO())
    assert get_current_values() == STORED
    call_command("merge_stations", "B", "A", stderr=io.StringIO())
    assert get_current_values() == [JANUARY, FEBRUARY, ("A", "DO", 7), DYE]
    assert not Station.objects.filter(code="B").exists()
