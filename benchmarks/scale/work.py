"""Seconds and peak memory of each command, and seconds from click to result of each job."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.scale.client import Client
from tests.support.servers import Installation

type TableEntry = tuple[str, str]  # a row's name, and its cell
type JobRequests = dict[str, tuple[str, dict[str, Any]]]  # by a row's name: the route and the body

# A child starts with its parent's peak memory, so the command runs under a small intermediate process.
TIMER_SCRIPT = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
print(f"{time.perf_counter() - started:.1f} s, {peak:.0f} MB")
"""


def measure_command(installation: Installation, *arguments: object) -> str:
    command = [sys.executable, "-c", TIMER_SCRIPT, *installation.command, *map(str, arguments)]
    process = subprocess.run(command, env=installation.env, capture_output=True, text=True)
    if process.returncode:
        raise RuntimeError(process.stderr)
    return process.stdout.strip()


def measure_imports(installation: Installation, input_directory: Path) -> Iterator[TableEntry]:
    yield (
        "`import_stations`",
        measure_command(installation, "import_stations", input_directory / "stations.csv"),
    )
    for name in ("samples", "sensors"):
        if (file := input_directory / f"{name}.csv").exists():
            yield f"`import_measurements`, {name}", measure_command(installation, "import_measurements", file)


def measure_commands(installation: Installation, station: str, work_directory: Path) -> Iterator[TableEntry]:
    for name, arguments in {
        "`forecast`, every station": ["forecast"],
        "`forecast --station`": ["forecast", "--station", station],
        "`train_model`": ["train_model", "--station", station],
        "`create_token`": ["create_token", "timer"],
        "`export_measurements --station`": ["export_measurements", "--station", station],
        "`export_measurements`": ["export_measurements"],
        "`backup`": ["backup", work_directory / "backup.sqlite3"],
    }.items():
        yield name, measure_command(installation, *arguments)
    empty = Installation(work_directory / "restored")
    yield "`restore`", measure_command(empty, "restore", work_directory / "backup.sqlite3")


def list_jobs(stations: list[str]) -> JobRequests:
    single_station, station_subset = {"station": stations[0]}, {"stations": stations[:40]}
    jobs: JobRequests = {
        "Forecast a station": ("forecasts", single_station),
        "Forecast the last station (a sensor)": ("forecasts", {"station": stations[-1]}),
        "Forecast every station": ("forecasts", {}),
        "Train a NARX": ("models", single_station),
        "Rank the families": ("rankings", single_station),
        "The thesis's study": ("sweeps/thesis", {}),
        "Sweep two sizes over every station": ("sweeps", {"vary": {"hidden": [2, 4]}}),
        "Reservoir study": (
            "reservoir-studies",
            {"station": stations[-1], "release": "Q", "inflow": "T", "storage": "pH"},
        ),
        "Plan a round of up to 40": ("rounds", station_subset),
        "Fit a surface to up to 40": ("surfaces", station_subset),
    }
    if not stations[-1].startswith("L"):
        del jobs["Reservoir study"]  # the demo has no daily record
    return jobs


def measure_jobs(client: Client, jobs: JobRequests, results: dict[str, Any]) -> Iterator[TableEntry]:
    """Each job's result goes into `results`, so that its page can be timed too."""
    for name, (path, payload) in jobs.items():
        started = time.perf_counter()
        results[name] = client.run_job(path, payload)
        yield name, f"{time.perf_counter() - started:.1f} s"


def measure_monthly_update(client: Client, file: Path) -> Iterator[TableEntry]:
    """A month's results for the whole network arrive, the forecasts follow, and the import is undone."""
    started = time.perf_counter()
    job = client.upload_file(file.name, file.read_text())
    batch = client.wait_for_result(job)["import"]
    yield "Import one more month", f"{time.perf_counter() - started:.1f} s"
    started = time.perf_counter()
    client.wait_for_result(job + 1)
    yield "Refresh the forecasts after it", f"{time.perf_counter() - started:.1f} s"
    started = time.perf_counter()
    client.run_job(f"imports/{batch}/undo", {})
    yield "Undo that import", f"{time.perf_counter() - started:.1f} s"
