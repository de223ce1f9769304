"""A live network's daily work on PostgreSQL, in this source tree and in release 0.1.0."""

import json
import resource
import tempfile
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psycopg

from benchmarks.processes import get_cpu_seconds
from benchmarks.scale.client import Client
from tests.support.servers import Installation
from tests.support.services import PostgreSQL, wait_until

STORED_COUNT = 200_000
DELIVERY_COUNT, READINGS_PER_DELIVERY = 96, 4
READ_REPEATS, READ_SECONDS = 3, 3  # the least of each
SETTLE_SECONDS, IDLE_SECONDS = 15, 60
STATION = "river"
SIZE_QUERY = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
UNFINISHED_JOBS_QUERY = "SELECT 1 FROM jobs_job WHERE finished_at IS NULL LIMIT 1"


@dataclass(frozen=True)
class DailyWorkCosts:
    bulk_load_seconds: float
    append_latency_seconds: float
    append_seconds: float
    delivery_bytes: float
    year_read_seconds: float
    idle_share: float


def load_readings(path: Path) -> pd.DataFrame:
    """Return the newest readings of the longest record in `path`, which has `station`, `time` and `DO`."""
    table = pd.read_csv(path, usecols=["station", "time", "DO"]).dropna()
    record = table[table["station"] == table["station"].value_counts().index[0]]
    record = record.tail(STORED_COUNT + DELIVERY_COUNT * READINGS_PER_DELIVERY)
    columns = {"station": STATION, "date": record["time"], "parameter": "DO", "value": record["DO"]}
    return pd.DataFrame(columns | {"unit": "mg/L"})


class DailyWork(ABC):
    """Subclasses give the requests by which a release appends and reads values."""

    def __init__(self, root: Path, readings: pd.DataFrame) -> None:
        self.root = root
        stored_count = len(readings) - DELIVERY_COUNT * READINGS_PER_DELIVERY
        self.stored, self.delivered = readings[:stored_count], readings[stored_count:]

    @abstractmethod
    def append_values(self, values: pd.DataFrame) -> None:
        """Return when `values` can be read."""

    @abstractmethod
    def read_values(self, query: str) -> int:
        """Return the number of values that were read."""

    def measure_costs(self) -> DailyWorkCosts:
        with (
            tempfile.TemporaryDirectory() as directory,
            PostgreSQL(durable=True) as database,
            psycopg.connect(database.url, autocommit=True) as self.monitor,
        ):
            self.installation = Installation(Path(directory) / "data", self.root, DATABASE_URL=database.url)
            self.pids = [database.process.pid]
            self.installation.run("add_user", "timer", "--role", "admin", "--no-password")
            bulk_load_seconds = self._measure_bulk_load()
            token = self.installation.run("create_token", "timer").stdout.strip()
            with self.installation.serve("--workers", "2") as server:
                self.pids.append(server.process.pid)
                self.client = Client(server.address, token)
                self._wait_for_jobs()
                return DailyWorkCosts(
                    bulk_load_seconds, *self._measure_appends(), self._measure_read(), self._measure_idle()
                )

    def _measure_bulk_load(self) -> float:
        self.stored.to_csv(path := self.installation.directory.parent / "readings.csv", index=False)
        started = self._get_cpu_seconds() + _get_child_cpu_seconds()
        self.installation.run("import_measurements", path)
        return self._get_cpu_seconds() + _get_child_cpu_seconds() - started

    def _measure_appends(self) -> tuple[float, float, float]:
        """Return a delivery's median latency, and its CPU time and bytes with all the work that follows."""
        size, cpu_seconds, latencies = self._get_size(), self._get_cpu_seconds(), []
        for start in range(0, len(self.delivered), READINGS_PER_DELIVERY):
            started = time.perf_counter()
            self.append_values(self.delivered[start : start + READINGS_PER_DELIVERY])
            latencies.append(time.perf_counter() - started)
            self._wait_for_jobs()
        cpu_seconds, size = self._get_cpu_seconds() - cpu_seconds, self._get_size() - size
        return pd.Series(latencies).median(), cpu_seconds / DELIVERY_COUNT, size / DELIVERY_COUNT

    def _measure_read(self) -> float:
        days = pd.to_datetime(self.stored["date"]).dt.normalize()
        until = days.max() - pd.Timedelta(days=1)
        since = until - pd.Timedelta(days=364)
        query = f"parameter=DO&since={since:%Y-%m-%d}&until={until:%Y-%m-%d}"
        read_count, started, cpu_seconds = 0, time.perf_counter(), self._get_cpu_seconds()
        while read_count < READ_REPEATS or time.perf_counter() - started < READ_SECONDS:
            assert self.read_values(query) == days.between(since, until).sum()
            read_count += 1
        return (self._get_cpu_seconds() - cpu_seconds) / read_count

    def _measure_idle(self) -> float:
        time.sleep(SETTLE_SECONDS)
        cpu_seconds = self._get_cpu_seconds()
        time.sleep(IDLE_SECONDS)
        return (self._get_cpu_seconds() - cpu_seconds) / IDLE_SECONDS

    def _get_size(self) -> int:
        self.monitor.execute("VACUUM FULL")  # dead rows are reused later, so they are not growth
        return int(self.monitor.execute(SIZE_QUERY).fetchall()[0][0])

    def _get_cpu_seconds(self) -> float:
        """Of the product and PostgreSQL, without the backend that serves this benchmark's own queries."""
        return get_cpu_seconds(*self.pids) - get_cpu_seconds(self.monitor.info.backend_pid)

    def _wait_for_jobs(self) -> None:
        wait_until(lambda: not self.monitor.execute(UNFINISHED_JOBS_QUERY).fetchall())


class BaselineWork(DailyWork):
    """Release 0.1.0 takes values only as a file, and gives them in pages."""

    def append_values(self, values: pd.DataFrame) -> None:
        self.client.wait_for_result(self.client.upload_file("delivery.csv", values.to_csv(index=False)))

    def read_values(self, query: str) -> int:
        url, value_count = f"/api/v1/measurements/?station={STATION}&page_size=1000&{query}", 0
        while url:
            page = json.loads(self.client.fetch_text(url[url.index("/api/") :]))
            url, value_count = page["next"], value_count + len(page["results"])
        return value_count


class CurrentWork(DailyWork):
    def append_values(self, values: pd.DataFrame) -> None:
        receipt = self.client.fetch_text("/api/v1/measurements/", values.to_json(orient="records"))
        assert json.loads(receipt)["counts"]["new"] == len(values), receipt

    def read_values(self, query: str) -> int:
        url = f"/api/v1/stations/{STATION}/series/?include_flagged=true&{query}"
        return len(json.loads(self.client.fetch_text(url))["value"])


def _get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
