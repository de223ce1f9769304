"""An analyst's week in real Chromium."""

import csv
import re

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.browser import create_admin
from tests.support.measurements import make_seasonal_measurements

PAGES = (
    *("", "classes/", "trends/", "profile/", "compare/?stations=AK1&stations=AK2", "bulletin/"),
    *("stations/AK2/", "check/AK2/", "classes/AK2/", "trends/AK2/", "forecasts/1/"),
    *("laboratory/", "fieldwork/"),
)


def open_page(page, address):
    assert page.goto(address).ok, address
    expect(page.locator("figure.chart:not([data-drawn])")).to_have_count(0)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_pages_have_no_overflow_or_serious_axe_violation(demo, page, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 850})
    page.goto(demo.link)
    for path in PAGES:
        open_page(page, f"{demo.address}/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        violations = Axe().run(page).response["violations"]
        assert [v["id"] for v in violations if v["impact"] in ("serious", "critical")] == [], path


def test_language_switch_after_search_keeps_query_and_translates_page(demo, page):
    page.goto(demo.link)
    page.get_by_role("searchbox").press_sequentially("arapli")
    expect(page.locator(".ranking tbody tr")).to_have_count(1)
    expect(page).to_have_url(re.compile("q=arapli"))
    page.get_by_role("button", name="Türkçe").click()
    expect(page.get_by_role("heading", name="Nereye bakmalı")).to_be_visible()
    expect(page.locator(".ranking tbody tr")).to_have_count(1)
    expect(page.locator(".ranking td.num strong")).to_have_text(re.compile(r"\d,\d"))
    page.get_by_role("link", name="Araplı Deresi").click()
    expect(page.locator(".legend").first).to_contain_text("Gözlenen")
    expect(page.locator(".ytitle").first).to_contain_text("Çözünmüş oksijen")


def test_station_name_with_markup_is_escaped_in_pages_charts_and_downloads(installation, page, tmp_path):
    names = ["<script>console.error(1)</script><img src=x><b>%{y}", "=1+1"]
    with (tmp_path / "stations.csv").open("w", newline="") as file:
        rows = [(f"S{n}", name, 38 + n, 31) for n, name in enumerate(names)]
        csv.writer(file).writerows([("code", "name", "latitude", "longitude"), *rows])
    with (tmp_path / "values.csv").open("w", newline="") as file:
        values = [v for n in range(2) for v in make_seasonal_measurements(f"S{n}", seed=n)]
        rows = [(v["station"], np.datetime64(v["time"], "s").item().date(), "DO", v["value"]) for v in values]
        csv.writer(file).writerows([("station", "date", "parameter", "value"), *rows])
    installation.run("import_stations", tmp_path / "stations.csv")
    installation.run("import_measurements", tmp_path / "values.csv")
    installation.run("forecast")
    with installation.serve() as server:
        create_admin(page, server)
        page.locator(".pin").filter(has_text="S0").click()
        expect(page.locator(".popup a")).to_have_text(names[0])
        for path in ("stations/S0/", "classes/", "trends/", "bulletin/", "check/S1/", "forecasts/1/"):
            open_page(page, f"{server.address}/{path}")
            assert page.locator('img[src="x"]').count() == 0, path
        open_page(page, f"{server.address}/compare/?stations=S0&stations=S1")
        expect(page.locator("figure.chart .legend")).to_contain_text("<script>")
        with page.expect_download() as saved:
            page.get_by_text("Download this table").click()
        with saved.value.path().open(encoding="utf-8-sig") as file:
            assert [row[0] for row in csv.reader(file)][1:] == [names[0], "'=1+1"]


@pytest.mark.parametrize("query", ["", "?station=AK2"])
def test_bulletin_in_turkish_prints_every_column(demo, page, query):
    page.goto(demo.link)
    page.get_by_role("button", name="Türkçe").click()
    expect(page.get_by_role("heading", name="Nereye bakmalı")).to_be_visible()
    open_page(page, f"{demo.address}/bulletin/{query}")
    page.emulate_media(media="print")
    paper_width = page.locator(".paper").bounding_box()["width"]
    assert (
        max(table.bounding_box()["width"] for table in page.locator(".paper table").all()) <= paper_width + 1
    )


def test_map_attribution_links_to_openstreetmap_and_escapes_the_rest(demo, page):
    page.goto(demo.link)
    assert page.evaluate("formatAttribution('<b> © OpenStreetMap contributors')") == (
        '&lt;b&gt; © <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors'
    )
