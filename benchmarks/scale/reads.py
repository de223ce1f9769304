"""Milliseconds for each kind of page and API read."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import urlencode

import numpy as np

from benchmarks.scale.client import Client
from tests.support.crawl import crawl_pages, list_api_urls

STATION_CODE_PATTERN = r"\b(N\d{4}|L\d{2,3}|AK\d|EB\d)\b"
REPEATS, MAX_MILLISECONDS = 9, 3000


def collect_urls(client: Client, stations: list[str], pages: list[str]) -> dict[str, str]:
    """Every page that links lead to, a sensor's pages again, and every read in the API's schema."""
    station, sensor = stations[0], stations[-1]
    urls = crawl_pages(
        client.fetch_html, ["/healthz", f"/stations/{station}/", "/", *pages], STATION_CODE_PATTERN
    )
    for pattern, url in list(urls.items()):
        if "{code}" in pattern and station in url:
            urls[f"{pattern}, a sensor"] = url.replace(station, sensor)
    keys = defaultdict(lambda: 1, round=re.findall(r"\d+", urls["/fieldwork/rounds/{id}/"])[0])
    api_urls = list_api_urls(json.loads(client.fetch_text("/api/schema/?format=json")), station, keys)
    urls |= {route: url for route, url in api_urls.items() if client.has_resource(url)}
    for query in (
        {"station": station},
        {"station": sensor},
        {"parameter": "Zn"},
        {"since": "2025-06-01"},
        {"station": sensor, "since": "2025-06-01"},
        {"flagged": "true"},
        {"since": "2005-12-20", "until": "2005-12-20"},
    ):
        pattern = f"/api/v1/measurements/?{'&'.join(query)}" + (
            ", a sensor" if sensor in query.values() else ""
        )
        urls[pattern] = f"/api/v1/measurements/?{urlencode(query)}"
    return urls | {
        path: path
        for path in (
            *("/ogc/collections/stations/items", "/admin/measurements/measurement/"),
            f"/api/v1/stations/{sensor}/series/?since=2025-01-01",
        )
    }


def measure_reads(client: Client, urls: dict[str, str]) -> Iterator[tuple[str, str]]:
    """For each path, the slowest of its kinds of address: the first request, and the median of the next.

    Call it on a server that has just started, so that no earlier request has prepared a page.
    """
    first_times = {pattern: measure_request(client, url) for pattern, url in urls.items()}
    slowest: dict[str, tuple[float, float]] = {}
    for pattern, url in urls.items():
        times: list[float] = []
        while len(times) < REPEATS and sum(times) < MAX_MILLISECONDS:
            times.append(measure_request(client, url))
        path = re.split("[?,]", pattern)[0]
        first, later = slowest.get(path, (0, 0))
        slowest[path] = max(first, first_times[pattern]), max(later, float(np.median(times)))
    yield from ((f"`{path}`", f"{first:.0f}, {later:.0f} ms") for path, (first, later) in slowest.items())


def measure_request(client: Client, url: str) -> float:
    """Return milliseconds."""
    started = time.perf_counter()
    client.send_request(url)
    return 1000 * (time.perf_counter() - started)


def measure_forecast_ratio(client: Client, station: str) -> str:
    """The median times of the two, taken in turns."""
    seconds = np.zeros((200, 2))
    for index in np.ndindex(seconds.shape):
        started = time.perf_counter()
        client.send_request((f"/api/v1/stations/{station}/forecast/", "/healthz")[index[1]])
        seconds[index] = time.perf_counter() - started
    forecast, health = np.median(seconds, axis=0)
    return f"{forecast / health:.1f} times"
