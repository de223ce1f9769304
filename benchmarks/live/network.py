"""Rounds of deliveries, and every page, on a network of sensors beside the national grab samples."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.live import sensors
from benchmarks.processes import get_cpu_seconds
from benchmarks.scale import reads, work
from benchmarks.scale.client import PASSWORD, Client, serve_client
from benchmarks.scale.network import LAST_YEAR, write_samples
from benchmarks.scale.work import TableEntry, measure_command
from tests.support.deployment import execute_sql
from tests.support.servers import Installation

RECORD_DAYS = 5 * 365
AGE_DAYS = 4  # of the newest stored reading, which leaves days to deliver and is recent enough for alerts
SENSORS_PER_FILE = 20
SENDER_COUNT = 4  # concurrent loggers
POLL_SECONDS = 0.5
# The refresh and the alerts wait 10 seconds. Summaries that wait minutes are not part of a round.
PENDING_JOBS_QUERY = """SELECT 1 FROM jobs_job WHERE finished_at IS NULL
                        AND coalesce(start_at, '') < datetime('now', '+30 seconds') LIMIT 1"""
ALERT_THRESHOLD = 8  # mg/L, which some sensors are below in every season
PAUSED_SOURCE = {"kind": "url", "url": "https://logger.example/a.csv", "is_enabled": False}
RULES = (
    {"kind": "observed", "threshold": ALERT_THRESHOLD},
    {"kind": "forecast", "threshold": ALERT_THRESHOLD},
    {"kind": "silence", "silence_hours": 24 * (AGE_DAYS + 1)},
)


def list_sensor_codes(sensor_count: int) -> list[str]:
    return [f"L{number:02}" for number in range(sensor_count)]


def build_network(installation: Installation, directory: Path, sensor_count: int) -> Iterator[TableEntry]:
    """Import two grab-sample stations for each sensor, and the sensors' records."""
    write_samples(directory, np.random.default_rng(9), 2 * sensor_count, sensor_count)
    installation.run("add_user", "timer", "--role", "admin", input=PASSWORD)
    installation.run("import_stations", directory / "stations.csv")
    yield (
        "Import the samples",
        measure_command(installation, "import_measurements", directory / "samples.csv"),
    )
    end = sensors.get_midnight(AGE_DAYS)
    times = pd.date_range(end - pd.Timedelta(days=RECORD_DAYS), end, freq=sensors.INTERVAL, inclusive="left")
    seeds = list(enumerate(list_sensor_codes(sensor_count)))
    for start in range(0, sensor_count, SENSORS_PER_FILE):
        file_seeds = {code: seed for seed, code in seeds[start : start + SENSORS_PER_FILE]}
        sensors.write_readings(directory / "sensors.csv", file_seeds, times)
        timing = measure_command(installation, "import_measurements", directory / "sensors.csv")
    yield f"Import the last file of {len(file_seeds)} sensors", timing


def measure_network(directory: Path, sensor_count: int) -> Iterator[TableEntry]:
    """Build the network in `directory` unless an earlier run left it there, and measure it."""
    installation = Installation(directory / "data", WATERQUALITY_RATE_LIMIT="100000")
    if not installation.directory.exists():
        yield from build_network(installation, directory, sensor_count)
    codes = list_sensor_codes(sensor_count)
    yield from measure_rounds(installation, codes)
    stations, results = [*(f"N{number:04}" for number in range(min(2 * sensor_count, 40))), codes[-1]], {}
    with serve_client(installation) as client:
        yield from work.measure_jobs(client, list_jobs(stations), results)
        urls = reads.collect_urls(client, stations, [result["page"] for result in results.values()])
        wait_for_jobs(installation)
    with serve_client(installation) as client:
        yield from reads.measure_reads(client, urls)
    for arguments in (
        ("forecast", "--station", codes[-1], "--frequency", "hourly"),
        ("compliance", "--year", LAST_YEAR),
        ("merge_stations", codes[0], codes[1], "--dry-run"),
    ):
        yield f"`{' '.join(map(str, arguments))}`", measure_command(installation, *arguments)


def list_jobs(stations: list[str]) -> work.JobRequests:
    """The jobs of the national benchmark that concern few stations, and those that concern a sensor."""
    omitted = ("Forecast every station", "Sweep two sizes over every station", "Reservoir study")
    month = {"since": f"{LAST_YEAR}-06-01", "until": f"{LAST_YEAR}-06-30", "reason": "Calibration"}
    correction = {
        "kind": "rescale_values",
        "station": stations[-1],
        "parameter": "DO",
        "factor": 1.01,
        **month,
    }
    return {name: job for name, job in work.list_jobs(stations).items() if name not in omitted} | {
        "Correct a month of a sensor": ("corrections", correction),
        "Replay a forecast rule at a sensor": (
            "alert-rules/replay",
            {"kind": "forecast", "stations": stations[-1:]},
        ),
    }


def measure_rounds(installation: Installation, codes: list[str]) -> Iterator[TableEntry]:
    has_forecasts = execute_sql(installation, "SELECT 1 FROM forecasting_forecast LIMIT 1")
    token = installation.run("create_token", "timer").stdout.strip()
    with installation.serve("--workers", "2") as server:
        started = time.perf_counter()
        wait_for_jobs(installation)
        if not has_forecasts:
            yield "The first forecasts of every station", f"{time.perf_counter() - started:.0f} s"
        if not execute_sql(installation, "SELECT 1 FROM alerts_rule"):
            for rule in RULES:
                Client(server.address, token).fetch_text("/api/v1/alert-rules/", json.dumps(rule))
            Client(server.address, token).fetch_text("/api/v1/sources/", json.dumps(PAUSED_SOURCE))
            wait_for_jobs(installation)
        for name, bodies in plan_rounds(Client(server.address, token), codes):
            started, cpu_seconds = time.perf_counter(), get_cpu_seconds(server.process.pid)
            deliver_round(server.address, token, bodies)
            wait_for_jobs(installation)
            cpu_seconds = get_cpu_seconds(server.process.pid) - cpu_seconds
            yield name, f"{time.perf_counter() - started:.0f} s, {cpu_seconds:.0f} s of CPU"
        verify_forecasts(Client(server.address, token), codes)


def plan_rounds(client: Client, codes: list[str]) -> list[tuple[str, list[str]]]:
    """Return each round's name and its request bodies. Together they deliver the next day."""
    days = json.loads(client.fetch_text(f"/api/v1/stations/{codes[0]}/series/?resolution=daily"))["time"]
    end = pd.Timestamp(days[-1]) + pd.Timedelta(days=2)
    times = pd.date_range(days[0], end, freq=sensors.INTERVAL, inclusive="left")
    day_times = times[-sensors.READINGS_PER_DAY :]
    day_values = [sensors.simulate_oxygen(seed, times)[-len(day_times) :] for seed in range(len(codes))]
    rounds = {f"A round at 00:{15 * index:02}": slice(index, index + 1) for index in range(4)}
    rounds["A round with the other 23 hours of that day"] = slice(4, None)
    return [
        (
            name,
            [
                json.dumps(sensors.build_delivery(code, day_times[rows], values[rows]))
                for code, values in zip(codes, day_values, strict=True)
            ],
        )
        for name, rows in rounds.items()
    ]


def deliver_round(address: str, token: str, bodies: list[str]) -> None:
    def send_bodies(offset: int) -> None:
        client = Client(address, token)
        with closing(client.connection):
            for body in bodies[offset::SENDER_COUNT]:
                client.fetch_text("/api/v1/measurements/", body)

    with ThreadPoolExecutor(SENDER_COUNT) as pool:
        list(pool.map(send_bodies, range(SENDER_COUNT)))


def verify_forecasts(client: Client, codes: list[str]) -> None:
    """A round counts only if each sensor's published forecasts follow its newest reading."""
    for code in codes:
        for query in ("", "statistic=minimum", "frequency=hourly"):
            forecast = json.loads(client.fetch_text(f"/api/v1/stations/{code}/forecast/?{query}"))
            assert not forecast["out_of_date"], (code, query)


def wait_for_jobs(installation: Installation) -> None:
    while execute_sql(installation, PENDING_JOBS_QUERY):
        time.sleep(POLL_SECONDS)
    assert not (failed := execute_sql(installation, "SELECT error FROM jobs_job WHERE status = 'failed'")), (
        failed
    )
