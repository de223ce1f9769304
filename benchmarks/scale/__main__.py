"""Time every command, job, page and API read on the demo, a national network and a tenth of it.

python -m benchmarks.scale [--size demo tenth national] [--database sqlite postgresql]
"""

import argparse
import csv
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.scale import reads, work
from benchmarks.scale.client import PASSWORD, serve_client
from benchmarks.scale.network import write_demo, write_network
from tests.support.servers import Installation
from tests.support.services import PostgreSQL

SIZES = {"demo": None, "tenth": (100, 2), "national": (1000, 20)}
FAST_READ_MS = 120


def measure_installation(input_directory: Path, work_directory: Path) -> Iterator[work.TableEntry]:
    with (input_directory / "stations.csv").open() as stations_file:
        stations = [row["code"] for row in csv.DictReader(stations_file)]
    installation = Installation(work_directory / "data")
    installation.run("add_user", "timer", "--role", "admin", input=PASSWORD)
    yield from work.measure_imports(installation, input_directory)
    yield from work.measure_commands(installation, stations[0], work_directory)
    with serve_client(installation) as client:
        results: dict[str, Any] = {}
        yield from work.measure_jobs(client, work.list_jobs(stations), results)
        urls = reads.collect_urls(client, stations, [result["page"] for result in results.values()])
    with serve_client(installation) as client:
        yield from reads.measure_reads(client, urls)
        yield "A stored forecast over `/healthz`", reads.measure_forecast_ratio(client, stations[0])
        yield from work.measure_monthly_update(client, input_directory / "month.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", nargs="+", choices=list(SIZES), default=list(SIZES))
    parser.add_argument(
        "--database", nargs="+", choices=["sqlite", "postgresql"], default=["sqlite", "postgresql"]
    )
    options = parser.parse_args()
    os.environ |= {"WATERQUALITY_MAP_TILES": "", "REDIS_URL": "", "WATERQUALITY_RATE_LIMIT": "100000"}
    columns: dict[str, dict[str, str]] = {}
    for size in options.size:
        with tempfile.TemporaryDirectory() as input_directory:
            write_network(Path(input_directory), *shape) if (shape := SIZES[size]) else write_demo(
                Path(input_directory)
            )
            for database in options.database:
                with ExitStack() as stack:
                    os.environ.pop("DATABASE_URL", None)
                    if database == "postgresql":
                        os.environ["DATABASE_URL"] = stack.enter_context(PostgreSQL(durable=True)).url
                    column = columns[f"{size}, {database}"] = {}
                    for name, cell in measure_installation(
                        Path(input_directory), Path(stack.enter_context(tempfile.TemporaryDirectory()))
                    ):
                        column[name] = cell
                        print(size, database, name, cell, sep="\t", file=sys.stderr, flush=True)
    print_table(columns)


def print_table(columns: dict[str, dict[str, str]]) -> None:
    """Reads that are quick in every column share one row."""
    names = dict.fromkeys(name for column in reversed(columns.values()) for name in column)
    rows = {name: [column.get(name, "") for column in columns.values()] for name in names}
    fast_reads = [
        name
        for name, cells in rows.items()
        if name.startswith("`/") and max(map(_parse_milliseconds, cells)) < FAST_READ_MS
    ]
    slowest = [max(cells, key=_parse_milliseconds) for cells in zip(*map(rows.pop, fast_reads), strict=True)]
    rows[f"The slowest of {len(fast_reads)} other pages and reads"] = slowest
    print("| |", " | ".join(columns), "|\n|" + " --- |" * (len(columns) + 1))
    for name, cells in rows.items():
        print(f"| {name} |", " | ".join(cells), "|")


def _parse_milliseconds(cell: str) -> int:
    return max(map(int, re.findall(r"\d+", cell)), default=0)


main()
