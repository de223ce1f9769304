import json
from functools import partial
from itertools import permutations

import pytest

from core.common.exceptions import DomainError
from measurements.models import ImportBatch
from stations.models import Basin, Station, StationAlias
from tests.support.files import LONG_HEADER
from tests.support.imports import (
    IMPORTS_API,
    confirm_preview,
    import_text,
    list_current_values,
    make_upload,
    post_form,
    run_api_job,
    run_command,
    submit_preview,
)

HEADER = "code,name,latitude,longitude\n"
WEIR, SWAPPED_WEIR = f"{HEADER}A,Weir,40.5,30.2", f"{HEADER}A,Weir,30.2,40.5"
MEASUREMENTS = f"{LONG_HEADER}A,2024-01-15,DO,8,mg/L\nA,2024-02-15,DO,9,mg/L"


@pytest.fixture
def import_list(db, tmp_path):
    return partial(import_text, tmp_path, command="import_stations")


def list_stations():
    return sorted(Station.objects.values_list("code", "name", "latitude", "longitude"))


def undo_import(index):
    return run_command("undo_import", ImportBatch.objects.order_by("pk")[index].pk)


def test_station_list_with_blank_cells_keeps_stored_values(import_list):
    import_list("code,name,latitude,longitude,basin\nA,Weir,40.5,30,Sakarya")
    update = f"{HEADER}A,Old weir,,\nB,,,"
    assert "1 new, 1 changed" in import_list(update, "--dry-run")
    assert list_stations() == [("A", "Weir", 40.5, 30)]
    assert "A name from Weir to Old weir" in import_list(update)
    station = Station.objects.get(code="A")
    assert (station.name, station.latitude, station.basin.name) == ("Old weir", 40.5, "Sakarya")


def test_station_list_without_code_column_is_refused(import_list):
    with pytest.raises(DomainError, match="needs a column “code”"):
        import_list("a,b\n1,2")
    assert not ImportBatch.objects.exists()


def test_station_list_page_with_swapped_coordinates_previews_confirms_and_undoes(admin, import_list):
    import_list(WEIR)
    preview = post_form(admin, "/imports/", stations=make_upload(SWAPPED_WEIR))
    assert "latitude and longitude are swapped: 1" in preview.text
    assert list_stations() == [("A", "Weir", 40.5, 30.2)]

    page = confirm_preview(admin, preview)
    url = page.request["PATH_INFO"]
    assert list_stations() == [("A", "Weir", 30.2, 40.5)]
    changes = admin.get(f"{url}files/{page.context['changes_file'].pk}/").getvalue().decode()
    assert changes.splitlines()[1:] == ["A,latitude,40.5,30.2", "A,longitude,30.2,40.5"]

    post_form(admin, f"{url}undo/")
    assert list_stations() == [("A", "Weir", 40.5, 30.2)]
    assert "Import these stations" in post_form(admin, f"{url}again/").text


def test_station_list_api_dry_run_can_be_confirmed_and_undone(api):
    client = api("admin")
    result = run_api_job(client, file=make_upload(WEIR), kind="stations", dry_run="true")["result"]
    assert (result["counts"]["new"], list_stations()) == (1, [])
    run_api_job(client, f"{IMPORTS_API}{result['import']}/confirm/")
    assert list_stations() == [("A", "Weir", 40.5, 30.2)]
    assert run_api_job(client, f"{IMPORTS_API}{result['import']}/undo/")["status"] == "succeeded"
    assert list_stations() == []


@pytest.mark.parametrize("undo_order", list(permutations(range(3))))
def test_undo_in_any_order_leaves_the_latest_remaining_list(import_list, undo_order):
    names = ["First", "Second", "Second"]
    for name in names:
        import_list(f"code,name,basin\nA,{name},{name} basin")
    remaining = dict(enumerate(names))
    for index in undo_order:
        undo_import(index)
        del remaining[index]
        expected = [(name, f"{name} basin") for name in list(remaining.values())[-1:]]
        assert list(Station.objects.values_list("name", "basin__name")) == expected
    assert not Basin.objects.exists()


def test_undo_after_edit_by_hand_keeps_the_edit_and_says_so(import_list):
    import_list(WEIR)
    import_list(f"{HEADER}A,Dam,41,31")
    Station.objects.update(name="Edited")
    assert "A keeps its name" in undo_import(1)
    assert list_stations() == [("A", "Edited", 40.5, 30.2)]


def test_undo_with_measurements_keeps_the_station_and_its_time_zone(import_list, tmp_path):
    import_list("code,name,timezone\nA,Weir,Europe/Istanbul")
    import_text(tmp_path, MEASUREMENTS)
    assert "A keeps its time zone" in undo_import(0)
    assert list(Station.objects.values_list("name", "time_zone")) == [("", "Europe/Istanbul")]


def test_undo_of_list_without_history_is_refused(import_list):
    import_list(WEIR)
    ImportBatch.objects.update(created={})
    with pytest.raises(DomainError, match="no earlier values"):
        undo_import(0)


def test_station_list_with_former_code_updates_the_renamed_station(import_list):
    StationAlias.objects.create(code="A", station=Station.objects.create(code="NEW"))
    import_list(WEIR)
    assert list_stations() == [("NEW", "Weir", 40.5, 30.2)]


def test_station_list_mapping_is_remembered(import_list):
    import_list("Kennung,name\nA,Weir", "--map", "Kennung=station")
    import_list("Kennung,name\nB,Dam")
    assert [code for code, *_ in list_stations()] == ["A", "B"]


def test_station_list_in_measurement_box_is_previewed_as_list(admin):
    preview = post_form(admin, "/imports/", file=make_upload(WEIR))
    assert "This is a list of stations" in preview.text
    confirm_preview(admin, preview)
    assert list_stations() == [("A", "Weir", 40.5, 30.2)]


def test_measurements_in_station_box_are_previewed_as_measurements(admin):
    preview = post_form(admin, "/imports/", stations=make_upload(MEASUREMENTS))
    assert "Import these values" in preview.text
    confirm_preview(admin, submit_preview(admin, preview, switch_kind="stations"))
    assert (list_stations(), list_current_values()) == ([("A", "", None, None)], [])


def test_commands_with_other_kind_of_file_name_the_right_command(import_list, tmp_path):
    with pytest.raises(DomainError, match="with import_measurements"):
        import_list(MEASUREMENTS)
    with pytest.raises(DomainError, match="with import_stations"):
        import_text(tmp_path, WEIR)
    assert list_stations() == []


def test_station_list_with_date_and_numbers_stays_a_list(import_list):
    content = "code,name,latitude,longitude,date,Discharge (m3/s)\nA,Weir,40.5,30.2,1990-01-15,12"
    report = json.loads(import_list(content, "--json"))
    assert (report["warnings"], report["counts"]["new"]) == ([], 1)


def test_measurements_without_dates_are_not_taken_for_a_list(db, tmp_path):
    with pytest.raises(DomainError) as error:
        import_text(tmp_path, "station,station name,DO (mg/L)\nA,Weir,8")
    assert "import_stations" not in str(error.value)
