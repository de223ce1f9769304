"""Each refusal names an option. These tests run the option exactly as the message spells it."""

import json
import re
import shlex

import pytest

from core.common.exceptions import DomainError
from tests.support.files import LONG_HEADER
from tests.support.imports import (
    IMPORTS_API,
    confirm_preview,
    import_text,
    list_current_values,
    make_upload,
    post_form,
    run_api_job,
    submit_preview,
)

CODED = "station,date,parameter,value,unit,Remark\n"
MEDIA = "station,date,parameter,value,unit,ActivityMediaSubdivisionName\n"
PLACEHOLDERS = {"CODE": "A", "PARAMETER (UNIT)": "DO (mg/L)", "(UNIT)": "(%)"}
REFUSALS = {
    "date order": (f"{LONG_HEADER}A,03/04/2024,DO,8,mg/L", "day or the month.*03/04/2024"),
    "decimal mark": ("site;date;EC (µS/cm)\nA;2024-01-15;1.250", "decimal or for thousands"),
    "no station": ("date,DO\n2024-01-15,8", "which station"),
    "station column": ("Where,date,DO\nK1,2024-01-15,8\nK2,2024-01-15,7\nK1,2024-02-15,9", "which station"),
    "unit": ("site,date,DO\nA,2024-01-15,95", "no unit.*95"),
    "unknown code": (f"{CODED}A,2024-01-15,DO,8,mg/L,ZQX", "Remark.*ZQX"),
    "code with shell syntax": (f"{CODED}A,2024-01-15,DO,8,mg/L,$Q", "Remark"),
    "duplicate columns": ("site,date,DO (mg/L),DO (mg/L)\nA,2024-01-15,8,5", "both give DO"),
    "unknown unit": (f"{LONG_HEADER}A,2024-01-15,DO,8,zorks", "cannot be converted"),
    "unnamed values": ("site,date,value\nA,2024-01-15,8", "which parameter"),
    "other medium": (f"{MEDIA}A,2024-01-15,DO,8,mg/L,Groundwater", "Settle"),
    "control": ("station,date,sample type,DO (mg/L)\nA,2024-01-15,Field blank,8", "Settle"),
}


def get_first_remedy(message):
    remedy = re.search(r"Settle it with (.*?)(?: or |\.$|\. The answers)", message, re.MULTILINE)[1]
    for placeholder, value in PLACEHOLDERS.items():
        remedy = remedy.replace(placeholder, value)
    return remedy


@pytest.mark.parametrize(("content", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_command_refusal_suggests_an_option_that_works(db, tmp_path, content, cause):
    with pytest.raises(DomainError, match=cause) as error:
        import_text(tmp_path, content)
    assert list_current_values() == []
    import_text(tmp_path, content, *shlex.split(get_first_remedy(str(error.value))))
    assert len(list_current_values()) == content.count("\n")


@pytest.mark.parametrize(("content", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_api_refusal_suggests_a_field_that_works(api, content, cause):
    client = api("admin")
    result = run_api_job(client, file=make_upload(content), dry_run="true")["result"]
    assert re.search(cause, result["refusal"])
    name, _separator, value = get_first_remedy(result["refusal"]).partition("=")
    run_api_job(client, f"{IMPORTS_API}{result['import']}/confirm/", **{name: value})
    assert len(list_current_values()) == content.count("\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (LONG_HEADER, "no rows?|No rows?"),
        (f"{LONG_HEADER}A,2024-01-15,DO,n/a,mg/L", "D2 “n/a”"),
    ],
)
def test_command_with_nothing_to_store_names_the_cause(db, tmp_path, content, cause):
    with pytest.raises(DomainError, match=cause):
        import_text(tmp_path, content)


def test_code_answer_is_remembered_and_a_new_code_is_asked(db, tmp_path):
    import_text(tmp_path, f"{CODED}A,2024-01-15,DO,8,mg/L,ZQX", "--code", "Remark:ZQX=non-detect")
    import_text(tmp_path, f"{CODED}A,2024-02-15,DO,7,mg/L,ZQX")
    assert list_current_values("qualifier", "value", "raw_qualifier") == [("<", 7, "ZQX"), ("<", 8, "ZQX")]
    with pytest.raises(DomainError, match="Remark:WVY"):
        import_text(tmp_path, f"{CODED}A,2024-03-15,DO,7,mg/L,WVY")


def test_preview_lists_each_unknown_code_and_remembers_the_answers(admin):
    rows = "".join(
        f"A,2024-01-1{day},DO,{day},mg/L,{code}\n" for day, code in [(1, "ZQX"), (2, "ZQX"), (3, "WVY")]
    )
    preview = post_form(admin, "/imports/", file=make_upload(CODED + rows))
    codes = {entry["code"]: entry for entry in preview.context["form"].codes}
    assert {code: entry["count"] for code, entry in codes.items()} == {"ZQX": 2, "WVY": 1}
    assert "Import these values" not in preview.text
    answers = {f"code-{codes['ZQX']['index']}": "clean", f"code-{codes['WVY']['index']}": "leave-out"}
    confirm_preview(admin, submit_preview(admin, preview, **answers))
    confirm_preview(
        admin, post_form(admin, "/imports/", file=make_upload(f"{CODED}A,2024-02-15,DO,9,mg/L,ZQX"))
    )
    assert list_current_values("value", "flag") == [(1, ""), (2, ""), (9, "")]


def test_api_confirm_with_more_codes_keeps_those_of_the_dry_run(api):
    client = api("admin")
    upload = make_upload(f"{CODED}A,2024-01-15,DO,8,mg/L,ZQX\nA,2024-02-15,DO,7,mg/L,WVY")
    job = run_api_job(client, file=upload, dry_run="true", codes=json.dumps({"Remark:ZQX": "clean"}))
    url = f"{IMPORTS_API}{job['result']['import']}/confirm/"
    run_api_job(client, url, codes=json.dumps({"Remark:WVY": "leave-out"}))
    assert list_current_values() == [("DO", 8)]


def test_preview_with_other_media_offers_to_take_them(admin):
    content = f"{MEDIA}A,2024-01-15,DO,8,mg/L,Surface Water\nB,2024-01-15,DO,2,mg/L,Groundwater"
    preview = post_form(admin, "/imports/", file=make_upload(content))
    assert (preview.context["counts"]["skipped"], 'name="include_other_media"' in preview.text) == (1, True)
    confirm_preview(admin, submit_preview(admin, preview, include_other_media="on"))
    assert list_current_values() == [("DO", 2), ("DO", 8)]


def test_preview_puts_excluded_columns_and_new_parameters_before_the_import_button(admin):
    content = "station,date,DO (mg/L),Xyz,Zinkoid (ug/L)\nA,2024-01-15,8,1.5,3\nA,2024-02-15,7,2.5,4"
    preview = post_form(admin, "/imports/", file=make_upload(content))
    summary = preview.text.partition("Import these values")[0]
    assert re.search("(?s)Columns of results that are left out.*Xyz.*New parameters.*Zinkoid", summary)
    assert preview.context["counts"]["skipped"] == 2


def test_preview_with_likely_station_column_takes_it_in_one_click(admin):
    preview = post_form(admin, "/imports/", file=make_upload(REFUSALS["station column"][0]))
    [index] = re.findall(r'name="station_column" value="(\d+)"', preview.text)
    confirm_preview(admin, submit_preview(admin, preview, station_column=index))
    assert list_current_values("station__code") == [("K1",), ("K1",), ("K2",)]


def test_wildcard_answer_is_not_remembered(db, tmp_path):
    import_text(tmp_path, f"{CODED}A,2024-01-15,DO,8,mg/L,ZQX", "--code", "Remark:*=clean")
    with pytest.raises(DomainError, match="Remark:WVY"):
        import_text(tmp_path, f"{CODED}A,2024-03-15,DO,7,mg/L,WVY")
