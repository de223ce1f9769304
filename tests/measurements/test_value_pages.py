import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from measurements import store
from measurements.models import ImportBatch, Measurement, Parameter
from stations.models import Station
from tests.support.measurements import make_measurement, make_seasonal_measurements, store_measurements

DAY = "2024-01-15"


def submit_form(client, address, **fields):
    return client.post(address, fields, follow=True)


def get_current_values():
    return sorted(Measurement.objects.current().values_list("parameter__code", "qualifier", "value", "flag"))


def get_field_name(code):
    return f"value-{Parameter.objects.get(code=code).pk}"


def test_correction_of_one_replicate_keeps_the_other_and_the_history(admin):
    store_measurements([make_measurement(DAY, 83), make_measurement(DAY, 8.1)])
    wrong = f"/value/{Measurement.objects.get(value=83).pk}/"
    assert "required" in submit_form(admin, wrong, value="8.3").text
    response = submit_form(admin, wrong, value="8,3", reason="decimal point slipped")
    assert get_current_values() == [("DO", "", 8.1, ""), ("DO", "", 8.3, "")]
    assert all(text in response.text for text in ("decimal point slipped", "Replaced", "Impossible"))
    assert "replaced since" in submit_form(admin, wrong, value="9", reason="from a stale page").text

    corrected = response.request["PATH_INFO"]
    assert "Nothing was changed" in submit_form(admin, corrected, value="8.3", reason="no reason").text
    response = submit_form(admin, corrected, value="8.3", flagged="on", reason="probe fouled")
    flagged = Measurement.objects.current().get(value=8.3)
    assert (flagged.flag, flagged.flag_code, flagged.flag_source) == ("probe fouled", "manual", "user")
    submit_form(admin, response.request["PATH_INFO"], value="<8.3", reason="it was a limit")
    assert get_current_values()[1] == ("DO", "<", 8.3, "")


def test_visit_with_bad_input_is_refused_and_with_good_input_is_stored(admin):
    Station.objects.create(code="A", time_zone="+03:00")
    oxygen, phosphorus = map(get_field_name, ("DO", "TP"))
    visit = {"station": "A", "day": DAY, "at": "10:30", oxygen: "8,5", phosphorus: "<0.02", "sample": "N-1"}
    for fields, message in (
        ({"station": "B"}, "no station"),
        ({"day": "2999-01-01"}, "in the future"),
        ({oxygen: "eight"}, "Write a number"),
        ({oxygen: "1,250"}, "1.25 or 1250"),
        ({oxygen: "", phosphorus: ""}, "at least one"),
    ):
        assert message in submit_form(admin, "/imports/visit/", **visit | fields).text
    assert "2024-01-15 10:30" in submit_form(admin, "/imports/visit/", **visit).text
    assert get_current_values() == [("DO", "", 8.5, ""), ("TP", "<", 0.02, "")]
    assert set(Measurement.objects.values_list("sample", flat=True)) == {"N-1"}


def test_visit_over_a_stored_value_needs_confirmation_and_outlasts_a_resend(admin):
    store_measurements([make_measurement(DAY, 7), make_measurement(DAY, 7.1)])
    visit = {"station": "S1", "day": DAY, get_field_name("DO"): "9", get_field_name("T"): "12"}
    response = submit_form(admin, "/imports/visit/", **visit)
    assert "already has other values" in response.text
    assert (len(get_current_values()), ImportBatch.objects.count()) == (2, 1)
    submit_form(admin, "/imports/visit/", **visit, replace=response.context["replaced_ids"])
    store_measurements([make_measurement(DAY, 7), make_measurement(DAY, 7.1)])
    assert get_current_values() == [("DO", "", 9, ""), ("T", "", 12, "")]
    store.undo_batch(ImportBatch.objects.get(kind="edit"))
    assert get_current_values() == [("DO", "", 7, ""), ("DO", "", 7.1, "")]


@pytest.mark.parametrize(("decision", "expected"), [("keep", 8.3), ("accept", 8.4)])
def test_conflict_page_settles_a_conflict_and_undo_reopens_it(admin, decision, expected):
    store_measurements([make_measurement(DAY, 3.8)])
    submit_form(admin, f"/value/{Measurement.objects.get().pk}/", value="8.3", reason="digits swapped")
    address = f"/imports/conflicts/?batch={store_measurements([make_measurement(DAY, 8.4)]).pk}"
    page = admin.get(address)
    assert all(text in page.text for text in ("8.3", "8.4"))
    response = submit_form(admin, address, decision=decision, newest=page.context["newest"])
    assert "no open conflicts" in response.text
    assert get_current_values() == [("DO", "", expected, "")]
    store.undo_batch(ImportBatch.objects.latest("pk"))
    assert (admin.get(address).context["count"], get_current_values()) == (1, [("DO", "", 8.3, "")])


def test_details_appear_on_pages_in_the_api_and_in_the_export(viewer, api):
    details = {
        "raw_qualifier": "J9",
        "method": "SM 4500",
        "laboratory": "Lab 7",
        "sample": "N-1",
        "comment": "iced",
    }
    store_measurements([make_measurement(DAY, 8, flag="rejected by lab") | details])
    for address in ("/values/S1/", f"/value/{Measurement.objects.get().pk}/", "/measurements.csv"):
        text = viewer.get(address).getvalue().decode()
        assert all(detail in text for detail in (*details.values(), "rejected by lab")), address
    [result] = api().get("/api/v1/measurements/").json()["results"]
    assert result.items() >= (details | {"flag_code": "suspect", "flag_source": "file"}).items()


def test_public_reading_hides_file_names(viewer, settings):
    settings.PUBLIC_READING = True
    ImportBatch.objects.filter(pk=store_measurements([make_measurement(DAY, 8)]).pk).update(
        name="lawsuit.xlsx"
    )
    for address in ("/values/S1/", f"/value/{Measurement.objects.get().pk}/"):
        response = Client().get(address)
        assert (response.status_code, "lawsuit" in response.text) == (200, False)
        assert "lawsuit" in viewer.get(address).text


def test_value_list_is_paged_with_a_fixed_number_of_queries(viewer):
    store_measurements(make_seasonal_measurements("a/b", months=3))
    with CaptureQueriesContext(connection) as queries:
        viewer.get("/values/a/b/")
    query_count = len(queries)
    store_measurements(make_seasonal_measurements("a/b", months=150, start="2011-01-01"))
    with CaptureQueriesContext(connection) as queries:
        first = viewer.get("/values/a/b/").context
    assert len(queries) == query_count
    rest = viewer.get("/values/a/b/", {"before": first["next_cursor"]}).context["rows"]
    assert len({row.pk for row in [*first["rows"], *rest]}) == 153
    assert len(viewer.get("/values/a/b/", {"until": "2010-02-15"}).context["rows"]) == 2
    assert viewer.get("/values/a/b/", {"before": "x"}).status_code == 400
