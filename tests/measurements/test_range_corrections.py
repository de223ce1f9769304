"""Flagging, clearing and correcting a range of readings."""

import pytest

from core.common.exceptions import DomainError
from measurements import maintenance, store
from measurements.models import Measurement
from stations.models import Station
from tests.support.measurements import make_measurement, run_jobs, store_measurements

RANGE = {"station": "S1", "parameter": "DO", "since": "2024-06-01T02:00", "until": "2024-06-01T04:00"}


def make_values(*values, **fields):
    return [
        make_measurement(f"2024-06-01T0{hour}:00+03:00", value, **fields)
        for hour, value in enumerate(values, 1)
    ]


@pytest.fixture(autouse=True)
def _stored_values(db):
    Station.objects.create(code="S1", time_zone="Europe/Istanbul")
    store_measurements(make_values(8, 8, 8, 8, 8))


def list_current(field):
    return list(Measurement.objects.current().order_by("time", "depth").values_list(field, flat=True))


def apply_operation(operation):
    return maintenance.apply_operation(operation, "stuck", None)


def test_flag_through_api_survives_resend_and_is_undone(api):
    client, body = api("admin"), RANGE | {"kind": "flag_values"}
    preview = client.post("/api/v1/corrections/", body | {"dry_run": True}, "application/json").json()
    assert (preview["value_count"], preview["examples"][0]["after"]) == (3, "8 mg/L (flagged)")
    assert list_current("flag") == [""] * 5
    response = client.post("/api/v1/corrections/", body | {"reason": "stuck"}, "application/json")
    run_jobs()
    store_measurements(make_values(8, 8, 8, 8, 8))
    assert list_current("flag") == ["", "stuck", "stuck", "stuck", ""]
    client.post(f"/api/v1/imports/{client.get(response['Location']).json()['result']['import']}/undo/")
    run_jobs()
    assert list_current("flag") == [""] * 5


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "flag_values"},
        {"kind": "flag_values", "reason": "x", "offset": 1},
        {"kind": "clear_flags", "reason": "x"},
        {"kind": "correct_drift", "reason": "x"},
        {"kind": "correct_drift", "reason": "x", "end_offset": 1, "until": RANGE["since"]},
        {"kind": "delete_station", "reason": "x"},
    ],
)
def test_correction_api_with_invalid_fields_is_refused(api, fields):
    assert api("admin").post("/api/v1/corrections/", RANGE | fields, "application/json").status_code == 400


def test_clear_flags_keeps_impossible_value_flagged():
    store_measurements([*make_values(8, 8, flag="suspect"), make_measurement("2024-06-01T03:00+03:00", 99)])
    batch = apply_operation(maintenance.ClearFlags(**RANGE))
    assert list_current("flag") == ["suspect", "", "impossible", "", ""]
    store.undo_batch(batch)
    assert list_current("flag") == ["suspect", "suspect", "impossible", "", ""]


def test_flag_values_twice_is_refused():
    apply_operation(maintenance.FlagValues(**RANGE))
    with pytest.raises(DomainError, match="already flagged"):
        apply_operation(maintenance.FlagValues(**RANGE))


def test_drift_is_linear_and_survives_undo_of_earlier_offset():
    offset_batch = apply_operation(maintenance.RescaleValues(**RANGE, offset=1))
    drift_batch = apply_operation(maintenance.CorrectDrift(**RANGE, start_offset=0.1, end_offset=-0.5))
    assert list_current("value") == [8, 9.1, 8.8, 8.5, 8]
    store.undo_batch(offset_batch)
    assert list_current("value") == [8, 8.1, 7.8, 7.5, 8]
    store.undo_batch(drift_batch)
    assert list_current("value") == [8] * 5


def test_flag_values_of_one_layer_leaves_the_other():
    store_measurements([*make_values(7, 7, depth=0.5), *make_values(2, 2, depth=6)])
    apply_operation(maintenance.FlagValues(**RANGE, layer="bottom"))
    assert list(Measurement.objects.current().exclude(flag="").values_list("value", flat=True)) == [2]


def test_correction_page_with_times_applies_and_links_to_chart(admin):
    query = "&".join(f"{name}={value}" for name, value in RANGE.items())
    assert 'type="datetime-local"' in admin.get(f"/corrections/rescale-values/?{query}").text
    url = f"/corrections/correct-drift/?{query}&end_offset=1&preview=1"
    title = admin.get(url).context["preview"].title
    assert title == "Correct a drift: S1 DO, 2024-06-01 02:00 – 2024-06-01 04:00"
    admin.post(url, {"previewed_title": title, "reason": "fouling"})
    run_jobs()
    assert list_current("value") == [8, 8, 8.5, 9, 8]
    batch = admin.get("/readings/S1/").context["corrections"][0]
    assert "fouling" in admin.get(admin.get(batch.get_absolute_url()).context["readings_url"]).text
