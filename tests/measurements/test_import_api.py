import json

import pytest

from measurements.importing.uploads import decompress_files, list_uploads
from measurements.models import BatchState, ImportBatch
from measurements.parsing import limits
from tests.support.files import LONG_HEADER
from tests.support.imports import IMPORTS_API, list_current_values, make_upload, run_api_job

ONE_VALUE = f"{LONG_HEADER}A,2024-01-15,DO,8,mg/L\n"


def test_api_imports_several_files_and_undoes_them(api):
    client = api("admin")
    files = [make_upload(ONE_VALUE), make_upload(f"{LONG_HEADER}A,2024-02-15,DO,7,mg/L", "more.csv")]
    job = run_api_job(client, file=files)
    assert (job["status"], job["result"]["counts"]["new"]) == ("succeeded", 2)
    url = f"{IMPORTS_API}{job['result']['import']}/"
    assert client.get(IMPORTS_API).json()["results"][0]["counts"]["new"] == 2
    assert client.delete(url).status_code == 400
    assert run_api_job(client, f"{url}undo/")["status"] == "succeeded"
    assert (list_current_values(), client.get(url).json()["state"]) == ([], BatchState.UNDONE)


def test_api_confirm_adds_options_to_those_of_the_dry_run(api):
    client = api("admin")
    fields = {"file": make_upload("Wo,date,pH\nA,03/04/2024,7"), "columns": json.dumps({"Wo": "station"})}
    result = run_api_job(client, dry_run="true", **fields)["result"]
    assert ("date_order" in result["refusal"], list_current_values()) == (True, [])
    url = f"{IMPORTS_API}{result['import']}/confirm/"
    assert "day or the month" in run_api_job(client, url)["error"]
    run_api_job(client, url, date_order="dmy")
    assert list_current_values() == [("pH", 7)]


def test_api_repeated_upload_points_to_the_first_import(api):
    client = api("admin")
    first, second = (run_api_job(client, file=make_upload(ONE_VALUE))["result"] for _ in range(2))
    assert (second["import"], second["counts"]["unchanged"]) == (first["import"], 1)
    assert ImportBatch.objects.count() == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"file": ""},
        {"columns": "[1]"},
        {"date_order": "soon"},
        {"dryrun": "true"},
        {"codes": '{"Remark:X": "fine"}'},
        {"conflicts": "keep", "dry_run": "true"},
    ],
)
def test_api_invalid_option_is_refused(api, fields):
    assert api("admin").post(IMPORTS_API, {"file": make_upload(ONE_VALUE)} | fields).status_code == 400
    assert not ImportBatch.objects.exists()


def test_api_accepts_the_maximum_file_count_intact_and_refuses_more(api):
    client = api("admin")
    contents = [
        f"{LONG_HEADER}S{index},2024-01-15,DO,8,mg/L" + "\n" * 1500 for index in range(limits.MAX_FILES + 1)
    ]
    response = client.post(IMPORTS_API, {"file": list(map(make_upload, contents))})
    assert (response.status_code // 100, "2,000 files" in response.json()["detail"]) == (4, True)
    assert client.post(IMPORTS_API, {"file": list(map(make_upload, contents[1:]))}).status_code == 202
    stored = decompress_files(list_uploads(ImportBatch.objects.get()))
    assert [b"".join(blocks).decode() for _name, blocks in stored] == contents[1:]
