"""Clients read forecasts on loopback, each as fast as it can, while imports, sweeps, a source and alerts run.

python -m benchmarks.load [--stack agency|local] [--clients 32] [--seconds 60] [--baseline]

--baseline first measures release 0.1.0, which has no sources or alerts, and prints the ratio.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import numpy as np

from benchmarks.processes import extract_baseline
from tests.support import live_feed
from tests.support.deployment import Stack, make_measurement_csv, run_agency_stack, run_local_stack
from tests.support.servers import ROOT

STATIONS = [f"S{number}" for number in range(100)]
GRID = {"hidden": list(range(1, 11)), "delays": [1, 2, 3, 4, 5, 6]}
FEED_STATION_COUNT = 10  # each takes two readings, spread over the run


def poll_endpoint(
    stack: Stack, deadline: float, token: str, path: str = ""
) -> tuple[list[float], Counter[str]]:
    """Return each response's latency in seconds, and the error counts."""
    seconds, errors = [], Counter[str]()
    with closing(HTTPConnection("127.0.0.1", stack.port, timeout=30)) as connection:
        while (started := time.perf_counter()) < deadline:
            address = path or f"/api/v1/stations/{random.choice(STATIONS)}/forecast/"
            try:
                connection.request("GET", address, headers={"Authorization": f"Bearer {token}"})
                response = connection.getresponse()
                body = response.read()
                seconds.append(time.perf_counter() - started)
                if response.status != 200 or not (path or len(json.loads(body)["periods"]) == 12):
                    errors[str(response.status)] += 1
            except (OSError, HTTPException) as error:
                errors[type(error).__name__] += 1
                connection.close()
    return seconds, errors


def wait_for_job(stack: Stack, job: int) -> None:
    while not stack.get(f"jobs/{job}/")["finished_at"]:
        time.sleep(0.5)
    stack.wait_for_result(job)


def repeat_job(stack: Stack, deadline: float, start: Callable[[int], int]) -> int:
    """Start a job whenever the last has succeeded, and return how many ran."""
    completed_count = 0
    while time.perf_counter() < deadline:
        wait_for_job(stack, start(completed_count))
        completed_count += 1
    return completed_count


def publish_readings(feed: live_feed.LiveFeed, seconds: float) -> None:
    reading_count = 2 * FEED_STATION_COUNT
    for _index in range(reading_count):
        feed.publish_reading()
        time.sleep(seconds / reading_count)


def prepare_stack(stack: Stack, client_count: int) -> list[str]:
    """Import and forecast STATIONS, print an idle server's latency, and return a token for each client."""
    stack.wait_for_result(stack.upload(make_measurement_csv(STATIONS, 240)))
    stack.wait_for_jobs(timeout=600)
    script = f"for _ in range({client_count}): print(Token.issue(User.objects.get(), 'load'))"
    tokens = stack.installation.run("shell", "-v", "0", "-c", script).stdout.split()
    for name, path in (("/healthz", "/healthz"), ("a forecast", "")):
        idle_seconds = poll_endpoint(stack, time.perf_counter() + 2, tokens[0], path)[0]
        print(f"one client, idle server, {name}: median {1000 * np.median(idle_seconds):.2f} ms")
    return tokens


def apply_load(stack: Stack, tokens: list[str], seconds: int, feed: live_feed.LiveFeed | None) -> float:
    """Print the results, and return the reads per second. Exit if a read failed."""
    content = make_measurement_csv(["logger"], 125_000, parameters=["DO", "T", "pH", "EC"], frequency="h")
    deadline = time.perf_counter() + seconds
    with ThreadPoolExecutor(len(tokens) + 3) as pool:
        run_in_background = partial(pool.submit, repeat_job, stack, deadline)
        # Each file is for a new station, and has oxygen, so that forecasts are stored too.
        imports = run_in_background(lambda n: stack.upload(content.replace(b"logger", b"logger-%d" % n)))
        sweeps = run_in_background(lambda n: stack.post("sweeps/", stations=STATIONS[:4], vary=GRID))
        publishing = feed and pool.submit(publish_readings, feed, seconds)
        results = list(pool.map(partial(poll_endpoint, stack, deadline), tokens))
    latencies = np.concatenate([client_latencies for client_latencies, _errors in results])
    errors = sum((counts for _latencies, counts in results), Counter[str]())
    median, p95, p99, slowest = 1000 * np.percentile(latencies, [50, 95, 99, 100])
    print(f"{len(tokens)} clients: {len(latencies)} reads, {len(latencies) / seconds:.0f} a second")
    print(f"median {median:.0f} ms, 95 % {p95:.0f} ms, 99 % {p99:.0f} ms, slowest {slowest:.0f} ms")
    print(f"alongside: {imports.result()} imports of 500,000 values, {sweeps.result()} sweeps of 240 fits")
    if feed and publishing:
        publishing.result()
        feed.assert_delivered_once()
        print(f"source: {len(feed.expected_events)} readings and their alerts, each delivered once")
    print(f"errors: {dict(errors) or 'none'}")
    if errors:
        sys.exit(1)
    return len(latencies) / seconds


def measure_release(root: Path, options: argparse.Namespace) -> float:
    """Return the reads per second of the source tree at `root`."""
    run_stack = run_local_stack if options.stack == "local" else partial(run_agency_stack, durable=True)
    with (
        tempfile.TemporaryDirectory() as directory,
        run_stack(directory, root=root, **live_feed.VARIABLES) as stack,
    ):
        tokens = prepare_stack(stack, options.clients)
        with live_feed.run_live_feed(stack, FEED_STATION_COUNT) if root == ROOT else nullcontext() as feed:
            return apply_load(stack, tokens, options.seconds, feed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--stack", choices=["agency", "local"], default="agency")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--baseline", action="store_true")
    options = parser.parse_args()
    if not options.baseline:
        measure_release(ROOT, options)
        return
    print("Release 0.1.0")
    with tempfile.TemporaryDirectory() as directory:
        baseline_rate = measure_release(extract_baseline(Path(directory)), options)
    print("\nThis checkout")
    print(f"\n{measure_release(ROOT, options) / baseline_rate:.1f} times the reads of 0.1.0")


if __name__ == "__main__":
    main()
