import gzip
import json
from functools import partial

import pytest

from core.common.exceptions import DomainError
from measurements.models import ImportBatch, Measurement, Parameter
from measurements.parsing import limits
from stations.models import Basin, Station
from tests.support.files import LONG_HEADER
from tests.support.imports import import_text, list_current_values, run_command

EDGE_CASES = """station,date,parameter,value,unit,qualifier,depth,flag
'=A1,2024-01-15,DO,0.30000000000000004,mg/L,,,
'=A1,2024-01-15,DO,83.0,mg/L,,,impossible
'=A1,2024-01-15,EC,1.125,µS/cm,,,'-probe fouled
007,2024-01-15T10:00:00+03:00,TP,0.02,mg/L,<,2.5,
007,2024-01-15T11:00:00+03:00,Fe-dis,1e-05,µg/L,,,
007,2024-01-15,Chla (RFU),2.0,RFU,>,,
007,2024-01-15,Inflow,-3.5,TAF/day,,,
007,2024-01-15,DO-max,9.0,mg/L,,,
"""


@pytest.fixture
def import_file(db, tmp_path):
    return partial(import_text, tmp_path)


def is_database_empty():
    return not any(model.objects.exists() for model in (Measurement, Station, Basin, ImportBatch))


def test_export_imports_as_the_same_data(import_file):
    import_file(gzip.compress(EDGE_CASES.encode()))
    exported = run_command("export_measurements")
    assert sorted(line.split(",")[:8] for line in exported.splitlines()) == sorted(
        line.split(",") for line in EDGE_CASES.splitlines()
    )
    assert "0 new, 0 changed, 8 unchanged" in import_file(exported)


def test_time_without_offset_is_in_the_station_zone(import_file):
    import_file("code,time zone\nA,Europe/Istanbul", command="import_stations")
    import_file(f"{LONG_HEADER}A,2024-01-15 01:00,DO,8,mg/L")
    assert Measurement.objects.get().time == 1_705_269_600  # 2024-01-14T22:00Z


def test_dry_run_reports_and_stores_nothing(import_file):
    content = f"{LONG_HEADER}A,2024-01-15,DO,83,mg/L\nA,2024-01-15,Zinkoid,1,ug/L\nA,2024-02-15,DO,-9999,mg/L"
    report = json.loads(import_file(content, "--dry-run", "--json"))
    assert [report["counts"][name] for name in ("new", "skipped", "flagged", "new_stations")] == [2, 1, 1, 1]
    assert report["problems"][0]["cells"] == [{"address": "D4", "row": 4, "text": "-9999"}]
    assert is_database_empty()
    assert not Parameter.objects.filter(code="Zinkoid").exists()


def test_file_past_the_size_limit_is_refused(import_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    with pytest.raises(DomainError, match="larger than"):
        import_file(LONG_HEADER)


def test_failed_import_deletes_its_new_stations_and_parameters(import_file, monkeypatch):
    monkeypatch.setattr("measurements.store.series_updates.save_series", lambda *arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        import_file("station,basin,date,Zinkoid (ug/L)\nA,Sakarya,2024-01-15,1")
    assert is_database_empty()
    assert not Parameter.objects.filter(code="Zinkoid").exists()


def test_undo_import_with_snapshot_of_older_model_deletes_the_station(import_file):
    assert "undo_import" in import_file(f"{LONG_HEADER}A,2024-01-15,DO,8,mg/L")
    batch = ImportBatch.objects.get()
    del batch.created["station"][0]["elevation"]
    batch.save()
    run_command("undo_import", batch.pk)
    assert (list_current_values(), Station.objects.count()) == ([], 0)
    with pytest.raises(DomainError, match="not in effect"):
        run_command("undo_import", batch.pk)
    with pytest.raises(DomainError, match="no import"):
        run_command("undo_import", batch.pk + 1)


def test_new_stations_similar_to_stored_ones_are_reported(import_file):
    import_file("code,name\n01234500,Mill Creek\nST-1,Araplı Deresi", command="import_stations")
    codes = ["1234500", "Arapli Dersi", "ST-2", "MILL CREEK"]
    content = LONG_HEADER + "".join(f"{code},2024-01-15,DO,8,mg/L\n" for code in codes)
    report = json.loads(import_file(content, "--json", "--same-station", "ST-2=ST-1", "--dry-run"))
    similar = {new["code"]: [other["code"] for other in new["similar"]] for new in report["new_stations"]}
    assert similar == {"1234500": ["01234500"], "Arapli Dersi": ["ST-1"]}


def test_command_in_empty_data_directory_imports_and_fails_without_traceback(installation):
    result = installation.run("import_measurements", "-", input=f"{LONG_HEADER}A,2024-01-15,DO,8,mg/L")
    assert "1 new" in result.stdout
    result = installation.run("import_measurements", "missing.csv", check=False)
    assert (result.returncode, "no file “missing.csv”" in result.stderr) == (1, True)
