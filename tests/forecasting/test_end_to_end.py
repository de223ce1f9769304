import csv
import json
import os
import signal
import subprocess
from contextlib import contextmanager
from datetime import date
from urllib.request import Request, urlopen

from playwright.sync_api import expect

from tests.support.browser import create_admin
from tests.support.measurements import make_seasonal_measurements
from tests.support.services import require_executable


@contextmanager
def pause_workers(server):
    """A forecast is over too soon to be watched, so its worker is held still."""
    pgrep_output = subprocess.check_output(
        [require_executable("pgrep"), "-P", str(server.process.pid)], text=True
    )
    workers = [int(pid) for pid in pgrep_output.split()]
    for pid in workers:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in workers:
            os.kill(pid, signal.SIGCONT)


def upload_file(page, name, field, text):
    page.get_by_role("link", name="Imports").first.click()
    page.locator(f"input[name={field}]").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    )


def test_imported_file_gives_same_forecast_in_browser_csv_and_rest(installation, page):
    rows = [
        f"B/2,{date.fromtimestamp(v['time'])},DO,{v['value']},mg/L," for v in make_seasonal_measurements()
    ]
    with installation.serve() as server:
        create_admin(page, server)
        upload_file(page, "stations.csv", "stations", "code,name,latitude,longitude\nB/2,Köprü,38.7,31.05")
        page.get_by_role("button", name="Preview the stations").click()
        page.get_by_role("button", name="Import these stations").click()
        expect(page.get_by_role("link", name="See the stations")).to_be_visible()
        upload_file(
            page, "values.csv", "file", "\n".join(["station,date,parameter,value,unit,qualifier", *rows])
        )
        page.get_by_role("button", name="Import these values").click()
        page.get_by_role("link", name="See the stations").click()

        page.locator("#station-map .pin").click()
        page.locator(".popup").get_by_role("link", name="Köprü").click()

        expect(page.get_by_role("heading", name="The record")).to_be_visible()
        station = page.url
        for _ in range(200):  # the first forecast arrives by itself
            if page.locator("#verdict").count():
                break
            page.wait_for_timeout(300)
            page.reload()
        expect(page.locator("#verdict")).to_contain_text("seasonal average")

        with pause_workers(server):
            page.get_by_role("button", name="Forecast", exact=True).click()
            page.get_by_role("button", name="Cancel").click()
            expect(page.locator("#job-status")).to_have_attribute("data-status", "cancelled")
            page.goto(station)
            page.get_by_text("Choices").click()
            page.get_by_label("Horizon").fill("15")
            page.get_by_role("button", name="Forecast", exact=True).click()
            expect(page.locator("#job-status")).to_have_attribute("data-status", "queued")
            page.reload()
            expect(page.get_by_role("progressbar")).to_be_visible()

        page.get_by_role("link", name="Calculation outputs").click()
        expect(page.get_by_role("columnheader", name="R²")).to_be_visible()
        expect(page.locator("figure.chart[data-drawn]")).to_have_count(3)

        page.get_by_role("link", name="Forecast", exact=True).click()
        expect(page.locator("#status")).to_contain_text("This is a trial")
        page.get_by_role("link", name="Publish…").click()
        page.get_by_role("button", name="Publish").click()
        expect(page.locator("#periods")).to_be_visible()
        expect(page.locator("#status")).to_have_count(0)
        expect(page.locator("figure.chart[data-drawn]").first).to_be_visible()
        expect(page.get_by_text("The newest value behind this forecast is")).to_be_visible()
        page_means = page.locator("#periods tbody td strong").all_inner_texts()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download CSV").click()
        with download.value.path().open(encoding="utf-8-sig") as file:
            downloaded = [float(row["mean"]) for row in csv.DictReader(file)]

        token = installation.run("create_token", "admin").stdout.strip()
        url = f"{server.address}/api/v1/stations/B/2/forecast/"
        with urlopen(Request(url, headers={"Authorization": f"Bearer {token}"})) as response:
            api_means = [period["mean"] for period in json.load(response)["periods"]]
    assert len(api_means) == 15
    assert api_means == downloaded
    assert all(abs(float(text) - mean) < 0.051 for text, mean in zip(page_means, api_means, strict=True))
