import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from measurements.export import COMMON_PARAMETER_CODES
from measurements.models import ImportBatch, Measurement, Parameter
from measurements.parsing.columns.labels import parse_label
from measurements.parsing.io.sources import FileOpener
from stations.models import Station
from tests.support.browser import create_admin
from tests.support.files import LONG_HEADER, make_workbook, read_file
from tests.support.imports import list_current_values, make_upload, post_form
from tests.support.measurements import make_measurement, store_measurements

ONE_VALUE = f"{LONG_HEADER}A,2024-01-15,DO,8,mg/L\n"


def test_browser_upload_with_corrected_mapping_confirms_and_undoes(page, installation, tmp_path):
    installation.run("import_measurements", "-", input=f"{LONG_HEADER}Köprü,2024-01-15,DO,8,mg/L")
    path = tmp_path / "lab.xlsx"
    rows = [
        ["İstasyon", "Tarih", "Oks.", "pH"],
        ["KOPRU", "15.01.2024", 9.5, 7],
        ["Dere", "15.02.2024", 7, "yok"],
    ]
    path.write_bytes(make_workbook({"Sonuçlar": rows}))
    with installation.serve() as server:

        def export_csv():
            return page.request.get(f"{server.address}/measurements.csv").text()

        create_admin(page, server)
        before = export_csv()
        page.get_by_role("link", name="Imports").click()
        page.locator("input[name=file]").set_input_files(path)
        expect(page.locator(".problem", has_text="Not a number")).to_contain_text("Sonuçlar!D3 yok")
        page.get_by_label("Oks.", exact=True).select_option("parameter:DO")
        page.get_by_label("KOPRU").select_option("Köprü")
        expect(page.get_by_role("button", name="Import these values")).to_be_hidden()
        page.get_by_role("button", name="Update the preview").first.click()
        expect(page.locator("#mapping")).to_contain_text("Values that replace others")
        assert export_csv() == before

        page.get_by_role("button", name="Import these values").click()
        expect(page.get_by_role("heading", name="What was stored")).to_be_visible()
        assert "Köprü,2024-01-15,DO,9.5," in export_csv()

        page.get_by_role("link", name="Imports").first.click()
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("row", name="lab.xlsx").get_by_role("button", name="Undo").click()
        expect(page.get_by_role("button", name="Import again")).to_be_visible()
        assert export_csv() == before


def test_preview_with_changed_option_is_updated_before_anything_is_stored(admin):
    preview = post_form(admin, "/imports/", file=make_upload(f"{LONG_HEADER}A,03/04/2024,DO,8,mg/L"))
    url = preview.request["PATH_INFO"]
    assert "day or the month" in preview.text
    assert "Import these values" not in preview.text
    post_form(admin, url, date_order="dmy", confirm="")  # a changed choice is only previewed
    assert list_current_values() == []
    post_form(admin, url, date_order="dmy", confirm="")
    assert "already been stored" in post_form(admin, url, date_order="dmy", confirm="").text
    assert Measurement.objects.get().date == "2024-04-03"


def test_undo_deletes_unused_stations_and_keeps_the_files(admin):
    content = f"{ONE_VALUE}B,2024-01-15,<b>Ba,1,ug/L\nB,2024-01-15,DO,=1+1,mg/L"
    url = post_form(admin, "/imports/", file=make_upload(content)).request["PATH_INFO"]
    assert "<b>Ba" not in post_form(admin, url, confirm="").text
    Station.objects.filter(code="A").update(name="Edited since")
    post_form(admin, f"{url}undo/")
    assert (list_current_values(), list(Station.objects.values_list("code", flat=True))) == ([], ["A"])
    assert not Parameter.objects.filter(code="<b>Ba").exists()
    downloads = [
        admin.get(f"{url}files/{o.pk}/").getvalue()
        for o in ImportBatch.objects.get().originals.order_by("pk")
    ]
    assert downloads[0] == content.encode()
    assert b"lab.csv,D4,'=1+1,Not a number" in downloads[1]
    assert "Import these values" in post_form(admin, f"{url}again/").text


def test_unreadable_upload_names_the_cause_and_can_be_discarded(admin):
    page = post_form(admin, "/imports/", file=SimpleUploadedFile("lab.xlsx", b"PK\x03\x04 and no more"))
    assert "lab.xlsx is damaged" in page.text
    post_form(admin, page.request["PATH_INFO"] + "discard/")
    assert not ImportBatch.objects.exists()
    assert "Choose a file" in post_form(admin, "/imports/").text


@pytest.mark.parametrize("language", ["en", "tr"])
def test_template_columns_are_all_recognised(admin, language):
    content = admin.get("/imports/template.xlsx", headers={"Accept-Language": language}).content
    [book] = FileOpener().books([("template", content)])
    header = book.get_texts(book.sheets[0].grid[0])
    reading = read_file(
        make_workbook(
            {"Data": [header, ["A", "2024-01-15", "10:00", 0.5, *[7] * len(COMMON_PARAMETER_CODES)]]}
        )
    )
    assert [parse_label(label).code for label in header[4:]] == list(COMMON_PARAMETER_CODES)
    assert (len(reading.values), set(reading.values["depth"]), reading.problems) == (
        len(COMMON_PARAMETER_CODES),
        {0.5},
        [],
    )


def test_import_and_correction_by_analyst_are_forbidden(analyst, api):
    store_measurements([make_measurement("2024-01-15", 8)])
    url = f"/value/{Measurement.objects.get().pk}/"
    for restricted_url in (
        "/imports/",
        "/imports/visit/",
        f"/imports/{ImportBatch.objects.get().pk}/undo/",
        url,
    ):
        assert analyst.post(restricted_url, {"value": "9", "reason": "x"}).status_code == 403
    assert (analyst.get(url).status_code, analyst.get("/imports/").status_code) == (200, 403)
    assert api("analyst").post("/api/v1/imports/", {"file": make_upload(ONE_VALUE)}).status_code == 403
    assert api("analyst").get("/api/v1/imports/").status_code == 403
