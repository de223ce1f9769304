import numpy as np
import pandas as pd
import pytest

from core.common.exceptions import DomainError
from measurements import maintenance, services, store
from measurements.maintenance import quality_control
from measurements.models import BatchKind, ImportBatch, Measurement, QcExemption, Series
from measurements.store import loading
from tests.support.imports import confirm_preview, import_text, make_upload, post_form, run_command
from tests.support.measurements import make_measurement, store_measurements

START = pd.Timestamp("2024-06-01T00:00Z")
SPIKE = 100  # the hour of the default fault


def make_readings(faults=None, hour_count=144, parameter="DO", level=8, **columns):
    """Hourly readings with a daily cycle. `faults` maps an hour to its value."""
    hours = np.arange(hour_count)
    values = level * (
        1 + 0.1 * np.sin(hours * np.pi / 12) + np.random.default_rng(0).normal(0, 0.004, hour_count)
    )
    faults, first = (
        {SPIKE: 2} if faults is None else faults,
        make_measurement(START.isoformat(), 0, parameter=parameter),
    )
    return [
        first
        | {"time": first["time"] + 3600 * hour, "value": float(faults.get(hour, round(value, 2)))}
        | columns
        for hour, value in enumerate(values)
    ]


def format_csv(readings):
    lines = [
        f"S1,{pd.Timestamp(row['time'], unit='s', tz='UTC').isoformat()},{row['value']}" for row in readings
    ]
    return "\n".join(["station,date,DO", *lines])


def get_flags(parameter="DO"):
    flagged = Measurement.objects.current().exclude(flag="").filter(parameter__code=parameter)
    return {
        (time - int(START.timestamp())) // 3600: flag for time, flag in flagged.values_list("time", "flag")
    }


def get_state():
    series = {code: bytes(packed) for code, packed in Series.objects.values_list("parameter__code", "packed")}
    return get_flags("DO"), get_flags("EC"), series


def apply_operation(operation):
    return maintenance.apply_operation(operation, "test", None)


def exempt_stored_readings():
    Measurement.objects.update(flag="", flag_code="", flag_source="")
    QcExemption.objects.create(last_measurement_id=Measurement.objects.latest("pk").pk)
    store.rebuild_series(Measurement.objects.all())


def test_delivery_with_spike_flags_it_and_excludes_it_from_the_series(db):
    store_measurements(make_readings())
    flagged = Measurement.objects.exclude(flag="").values_list("value", "flag", "flag_code", "flag_source")
    assert list(flagged) == [(2, "spike", "spike", "qc")]
    assert Series.objects.get().count == 143


def test_newest_low_reading_passes_until_the_next_delivery_and_after_its_undo(db):
    readings = make_readings()
    store_measurements(readings[: SPIKE + 1])
    before = get_state()
    assert get_flags() == {}
    batch = store_measurements(readings[SPIKE + 1 :])
    assert (get_flags(), Series.objects.get().count) == ({SPIKE: "spike"}, 143)
    store.undo_batch(batch)
    assert get_state() == before


@pytest.mark.parametrize("seed", [0, 1])
def test_deliveries_in_any_order_give_the_flags_and_series_of_one_file(db, monkeypatch, seed):
    monkeypatch.setattr(loading, "MAX_CHUNK_VALUES", 3000 if seed else 200_000)
    faults = {SPIKE: 2} | dict.fromkeys(range(700, 1100), 0) | dict.fromkeys(range(2000, 2030), 7.77)
    oxygen = make_readings(faults, 2400)
    conductivity = make_readings(dict.fromkeys(range(1500, 1700), 0.3), 2400, "EC", 400)
    batch = store_measurements(oxygen + conductivity)
    expected = get_state()
    assert [expected[0][hour] for hour in (SPIKE, 1099, 1699, 2029)] == [
        "spike",
        "flat_line",
        "out_of_water",
        "flat_line",
    ]
    store.undo_batch(batch)
    random, parts = np.random.default_rng(seed), []
    for readings in (oxygen, conductivity):
        parts += np.split(np.array(readings), np.sort(random.choice(2400, 4, replace=False)))
    for index in random.permutation(len(parts)):
        store_measurements(list(parts[index]))
    assert get_state() == expected
    store.undo_batch(store_measurements(make_readings({}, 1600, "EC", 500)))
    assert get_state() == expected


def test_conductivity_delivery_flags_stored_oxygen_until_it_is_undone(db):
    store_measurements(make_readings({}))
    before = get_state()
    batch = store_measurements(make_readings({60: 0, 61: 0}, parameter="EC", level=400))
    assert get_flags() == {60: "out_of_water", 61: "out_of_water"}
    store.undo_batch(batch)
    assert get_state() == before


@pytest.mark.parametrize(
    ("step", "columns", "kind"),
    [(1, {"sample": "B-17"}, BatchKind.FILE), (1, {}, BatchKind.EDIT), (10, {}, BatchKind.FILE)],
)
def test_grab_samples_are_not_tested(db, step, columns, kind):
    store_measurements(make_readings(**columns)[::step], kind=kind)
    apply_operation(maintenance.SetQcOverride("DO", minimum=5))
    assert get_flags() == {}


def test_sondes_at_two_depths_are_tested_separately(db):
    store_measurements(make_readings(depth=0.5) + make_readings({}, level=2, depth=6.0))
    assert list(Measurement.objects.exclude(flag="").values_list("depth", "flag")) == [(0.5, "spike")]


def test_sonde_that_logs_its_depth_is_tested_as_one_sensor(db):
    store_measurements([row | {"depth": 1 + hour / 100} for hour, row in enumerate(make_readings())])
    assert get_flags() == {SPIKE: "spike"}


def test_flags_of_a_file_and_decisions_of_a_user_outrank_the_tests(admin):
    readings = make_readings({50: 2, 75: 2, SPIKE: 2})
    readings[50]["flag"] = "rejected"
    store_measurements(readings)
    value = Measurement.objects.get(time=readings[75]["time"])
    services.correct_value(value, services.EnteredValue(2), "real", flagged=False, user=admin.user)
    store_measurements(readings)
    assert get_flags() == {50: "rejected", SPIKE: "spike"}
    apply_operation(maintenance.SetQcOverride("DO", tests={"spike": False}))
    assert 75 not in get_flags()
    assert get_flags()[50] == "rejected"


def test_correction_retests_the_neighbours_of_the_changed_values(db):
    store_measurements(make_readings({95: 2}))
    batch = apply_operation(maintenance.RemoveValues("S1", since="2024-06-05"))
    assert get_flags() == {}
    store.undo_batch(batch)
    assert get_flags() == {95: "spike"}


def test_import_reports_flags_and_a_resend_or_an_export_changes_nothing(db, tmp_path):
    content = format_csv(make_readings())
    assert "1 flagged" in import_text(tmp_path, content, "--dry-run")
    output = import_text(tmp_path, content)
    assert "1 flagged" in output
    assert "Flagged (spike): S1 2024-06-05" in output
    assert ImportBatch.objects.get().report["qc_counts"] == {"spike": 1}
    before = get_state()
    for resend in (content + "\n", run_command("export_measurements")):
        assert "0 new, 0 changed, 144 unchanged" in import_text(tmp_path, resend)
        assert (get_state(), Measurement.objects.count()) == (before, 144)


def test_import_page_lists_the_flags_before_and_after_storing(admin):
    content = format_csv(make_readings()).replace("DO", "Fluorescence (RFU)").replace(",2.0", ",200")
    preview = post_form(admin, "/imports/", file=make_upload(content))
    for page in (preview, confirm_preview(admin, preview)):
        assert "Readings that quality control flags: 1 (Spike: 1)." in page.text


def test_station_override_outranks_the_parameter_override_and_each_can_be_undone(db):
    store_measurements(make_readings())
    general = apply_operation(maintenance.SetQcOverride("DO", spike_threshold=10))
    assert get_flags() == {}
    specific = apply_operation(maintenance.SetQcOverride("DO", "S1", spike_threshold=3))
    assert get_flags() == {SPIKE: "spike"}
    store.undo_batch(specific)
    assert get_flags() == {}
    store.undo_batch(general)
    assert get_flags() == {SPIKE: "spike"}


def test_override_form_previews_applies_and_lists_the_override(admin):
    store_measurements(make_readings())
    url = "/corrections/qc-override/?parameter=DO&station=S1&minimum=3&flat_line=off&preview=1"
    preview = admin.get(url).context["preview"]
    assert (preview.value_count, preview.examples[0].after) == (1, "2 mg/L (Out of range)")
    assert get_flags() == {SPIKE: "spike"}
    post_form(admin, url, reason="alpine stream", previewed_title=preview.title)
    assert get_flags() == {SPIKE: "range"}
    [(_override, settings, query)] = admin.get("/quality-control/").context["overrides"]
    assert settings == ["Lowest accepted value: 3", "Flat line: Off"]
    assert "already in effect" in admin.get(f"/corrections/qc-override/?{query}&preview=1").text


@pytest.mark.parametrize(
    "query", ["spike_threshold=0", "flat_line_hours=25", "minimum=5&maximum=4", "station=X&minimum=1"]
)
def test_override_form_with_invalid_settings_shows_an_error(admin, query):
    assert admin.get(f"/corrections/qc-override/?parameter=DO&{query}&preview=1").context["form"].errors


def test_readings_from_before_the_upgrade_are_tested_only_on_request(db):
    readings = make_readings({SPIKE: 2, 130: 2})
    store_measurements(readings[:120])
    exempt_stored_readings()
    store_measurements([row | {"method": "optical"} for row in readings])
    before = get_state()
    assert get_flags() == {130: "spike"}
    assert maintenance.preview_operation(maintenance.CheckStoredValues()).value_count == 1
    assert get_state() == before
    batch = apply_operation(maintenance.CheckStoredValues())
    assert get_flags() == {SPIKE: "spike", 130: "spike"}
    with pytest.raises(DomainError, match="no untested"):
        apply_operation(maintenance.CheckStoredValues())
    store.undo_batch(batch)
    assert get_state() == before


def test_override_preview_of_large_network_covers_part_and_apply_covers_all(db, monkeypatch):
    monkeypatch.setattr(quality_control, "MAX_PREVIEW_VALUES", 100)
    store_measurements(make_readings({SPIKE: 7.1}) + make_readings({SPIKE: 7.1}, station="S2"))
    operation = maintenance.SetQcOverride("DO", maximum=8.5)
    preview = maintenance.preview_operation(operation)
    assert "This preview covers only 1 of the stations. The change applies to all of them." in preview.notes
    assert apply_operation(operation).report["value_count"] == 2 * preview.value_count > 0
