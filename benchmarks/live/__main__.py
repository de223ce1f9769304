"""A live network's work: beside release 0.1.0, at the size of a country, and over a year. Needs Linux.

python -m benchmarks.live READINGS [--only daily-work|network|year]

READINGS is a CSV file with `station`, `time` and `DO`, of which the longest record has 200,000 readings.
"""

import argparse
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from benchmarks.live import daily_work, network, year
from benchmarks.processes import extract_baseline
from tests.support.servers import ROOT

# For each field of `DailyWorkCosts`: the row's name, the unit, and the factor to that unit.
DAILY_WORK_ROWS = {
    "bulk_load_seconds": ("Bulk load, CPU", "s", 1),
    "append_latency_seconds": ("Append 4 readings, until readable", "ms", 1000),
    "append_seconds": ("The same with the forecasts that follow, CPU", "ms", 1000),
    "delivery_bytes": ("Disk for each delivery", "KB", 0.001),
    "year_read_seconds": ("A year of readings as JSON, CPU", "ms", 1000),
    "idle_share": ("Idle share of a core", "%", 100),
}


def compare_daily_work(path: Path, directory: Path) -> Iterator[list[str]]:
    readings = daily_work.load_readings(path)
    baseline_root = extract_baseline(directory / "baseline")
    baseline = daily_work.BaselineWork(baseline_root, readings).measure_costs()
    current = daily_work.CurrentWork(ROOT, readings).measure_costs()
    for field, (name, unit, factor) in DAILY_WORK_ROWS.items():
        before, after = getattr(baseline, field), getattr(current, field)
        cells = [f"{float(f'{cost * factor:.3g}'):g} {unit}" for cost in (before, after)]
        yield [name, *cells, f"{before / after:.1f}"]


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("\n| |", " | ".join(headings), "|\n|" + " --- |" * (len(headings) + 1))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("readings", type=Path)
    parser.add_argument("--only", choices=["daily-work", "network", "year"])
    parser.add_argument("--sensors", type=int, default=500)
    parser.add_argument("--days", type=int, default=365, help=f"of deliveries; at least {year.EARLY_DAYS}")
    parser.add_argument("--network-directory", type=Path, help="keeps the network for the next run")
    options = parser.parse_args()
    os.environ |= {"WATERQUALITY_MAP_TILES": "", "REDIS_URL": ""}
    os.environ.pop("DATABASE_URL", None)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        if options.only in (None, "daily-work"):
            print_table(["0.1.0", "Now", "Times less"], compare_daily_work(options.readings, directory))
        if options.only in (None, "network"):
            rows = network.measure_network(options.network_directory or directory, options.sensors)
            print_table([f"{options.sensors} sensors"], rows)
        if options.only in (None, "year"):
            print_table([f"{options.days} days"], year.measure_year(directory, options.days))


if __name__ == "__main__":
    main()
