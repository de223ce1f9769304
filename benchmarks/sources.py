"""CPU time of a round of pulls, for `serve` with one worker on SQLite. Needs Linux.

python -m benchmarks.sources [--sources 200] [--history-days 365]

Each source is a URL on loopback with a day of 15-minute readings of two parameters. Ten more never respond.
After the first round, the import table gets the rows that `--history-days` leave, one a source and day.
"""

import argparse
import sqlite3
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.processes import get_cpu_seconds
from tests.support.deployment import Stack
from tests.support.http_server import Reply, run_http_server

INTERVAL = timedelta(minutes=15)
READINGS_PER_DAY = 96
HANGING_COUNT = 10
ROUNDS = (("first pull", 0), ("one new reading each", 1), ("nothing new", 1))  # with the window's offset
FIRST_TIME = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(days=1, hours=1)


def build_csv(number: int, offset: int) -> str:
    steps = np.arange(offset + READINGS_PER_DAY)
    noise = np.random.default_rng(number).normal(0, 0.03, len(steps))
    cycle = np.sin(2 * np.pi * steps / READINGS_PER_DAY) + noise
    rows = (
        f"S{number},{FIRST_TIME + step * INTERVAL},{8 + cycle[step]:.2f},{15 + cycle[step]:.2f}\n"
        for step in steps[offset:].tolist()
    )
    return "station,date,DO (mg/L),T (°C)\n" + "".join(rows)


def insert_history(database: sqlite3.Connection, batch_count: int) -> None:
    database.execute(
        """WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :count)
           INSERT INTO measurements_importbatch
               (name, kind, state, choices, report, created, created_at, published_at, sender, is_compacted)
           SELECT 'earlier', 'file', 'published', '{}', '{}', '{}', '2020-01-01',
               datetime('2020-01-01', n || ' seconds'), 'source:0', TRUE
           FROM numbers WHERE n <= :count""",
        {"count": batch_count},
    )


def wait_for_round(database: sqlite3.Connection, started_at: datetime) -> None:
    """Wait until every responding source has succeeded, and every job that is due has finished."""
    statement = """SELECT (SELECT count(*) FROM sources_source
                           WHERE name <> 'hanging' AND coalesce(last_success_at, '') < ?)
                   + (SELECT count(*) FROM jobs_job WHERE finished_at IS NULL AND start_at IS NULL)"""
    while database.execute(statement, [f"{started_at:%Y-%m-%d %H:%M:%S.%f}"]).fetchone()[0]:
        assert datetime.now(UTC) - started_at < INTERVAL, "the round took longer than the interval"
        time.sleep(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=int, default=200)
    parser.add_argument("--history-days", type=int, default=365)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as directory,
        run_http_server() as server,
        closing(Stack(directory, DATABASE_URL="", WATERQUALITY_OUTBOUND_ALLOW="127.0.0.1")) as stack,
        closing(
            sqlite3.connect(next(Path(directory).glob("*.sqlite3")), timeout=60, autocommit=True)
        ) as database,
    ):
        stack.start("web")
        server_pid = stack.processes["web"].pid
        server.routes["/hanging"] = Reply(fault="hang")
        for name in [*["hanging"] * HANGING_COUNT, *map(str, range(options.sources))]:
            body = {"kind": "url", "name": name, "url": f"{server.url}/{name}", "is_enabled": False}
            stack.api.post(f"{stack.address}/api/v1/sources/", json=body).raise_for_status()
        for index, (label, offset) in enumerate(ROUNDS):
            if index == 1:
                insert_history(database, options.history_days * options.sources)
            server.routes |= {f"/{number}": build_csv(number, offset) for number in range(options.sources)}
            started_at, cpu_seconds = datetime.now(UTC), get_cpu_seconds(server_pid)
            database.execute(
                "UPDATE sources_source SET is_enabled = TRUE, next_run_at = '2020-01-01 00:00:00'"
            )
            wait_for_round(database, started_at)
            elapsed = (datetime.now(UTC) - started_at).total_seconds()
            print(
                f"{label}: {get_cpu_seconds(server_pid) - cpu_seconds:.1f} s of CPU, {elapsed:.0f} s elapsed",
                flush=True,
            )
        value_count = database.execute("SELECT count(*) FROM measurements_measurement").fetchone()[0]
        assert value_count == options.sources * 2 * (READINGS_PER_DAY + 1), value_count


if __name__ == "__main__":
    main()
