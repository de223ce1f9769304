"""Start an installed `waterquality serve --demo`, and check its pages, static files, Turkish and forecast."""

import json
import os
import re
import subprocess
import sys
import tempfile
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener


def check_demo(link: str, address: str) -> None:
    opener = build_opener(HTTPCookieProcessor(), ProxyHandler({}))

    def fetch_text(path: str, language: str = "en") -> str:
        return opener.open(Request(address + path, headers={"Accept-Language": language})).read().decode()

    pages = fetch_text(link.removeprefix(address)) + fetch_text("/stations/AK2/") + fetch_text("/api/docs/")
    files = set(re.findall(r'"(/static/[^"]+)"', pages))
    assert any("site.css" in name for name in files) and any("plotly" in name for name in files), files
    for name in files:
        opener.open(address + name).close()
    forecast = json.loads(fetch_text("/api/v1/stations/AK2/forecast/"))
    assert len(forecast["periods"]) == 4, forecast
    assert forecast["verdict"]["sentence"] in fetch_text(f"/forecasts/{forecast['id']}/")
    assert "<th>Tarih</th>" in fetch_text(f"/forecasts/{forecast['id']}/", "tr")
    print(f"The installed demo serves its pages, {len(files)} static files, a forecast and Turkish.")


with tempfile.TemporaryDirectory() as data_directory:
    command = [sys.argv[1], "serve", "--demo", "--port", "0"]
    environment = os.environ | {"WATERQUALITY_DATA_DIR": data_directory}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            link_match = re.search(r"(http://[^/]+)\S*", server.stdout.readline())
            assert link_match, "The server printed no link."
            check_demo(link_match[0], link_match[1])
        finally:
            server.terminate()
