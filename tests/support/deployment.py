"""A whole installation as real processes, for the tests and benchmarks that load it or break it."""

import os
import re
import signal
import sqlite3
import subprocess
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg
import requests
import yaml

from tests.support.servers import ROOT, Installation
from tests.support.services import PostgreSQL, Redis, find_free_port, wait_until

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
PASSWORD = "a long enough password"


def make_measurement_csv(stations, periods, *, parameters=("DO",), frequency="MS", seed=0):
    """A file in the product's own form, of seasonal values that end in 2020."""
    days = pd.date_range(end="2020-12-01", periods=periods, freq=frequency)
    names = ["station", "parameter", "date"]
    table = pd.MultiIndex.from_product([stations, parameters, days], names=names).to_frame(index=False)
    noise = np.random.default_rng(seed).normal(0, 0.3, len(table))
    noise = pd.Series(noise).rolling(4, min_periods=1).sum().clip(-3, 3)
    table["value"] = (8 + 2 * np.cos(table["date"].dt.month * np.pi / 6) + noise).round(2)
    return table[["station", "date", "parameter", "value"]].to_csv(index=False).encode()


def execute_sql(installation, statement):
    """The rows of a statement, run on a separate database connection."""
    if url := installation.env.get("DATABASE_URL"):
        connection = psycopg.connect(url, autocommit=True)
    else:
        connection = sqlite3.connect(
            installation.directory / "waterquality.sqlite3", timeout=60, isolation_level=None
        )
    with closing(connection):
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def block_inserts(installation, table):
    """Block inserts into `table`, so that the job is still unfinished when a fault is injected.

    On SQLite the writer spins with the database locked, and must be killed within the block.
    """
    if url := installation.env.get("DATABASE_URL"):
        with closing(psycopg.connect(url)) as connection:
            connection.execute(f"LOCK TABLE {table} IN EXCLUSIVE MODE")
            yield
        return
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT count(*) FROM n"
    execute_sql(
        installation, f"CREATE TRIGGER block_inserts BEFORE INSERT ON {table} BEGIN SELECT ({endless}); END"
    )
    yield
    execute_sql(installation, "DROP TRIGGER block_inserts")


class Stack:
    """Its `api` has an admin's token. Processes are named as in docker-compose.yml."""

    def __init__(self, directory, **variables):
        self.installation = Installation(directory, **variables)
        self.port = find_free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        self.processes = {}
        self.installation.run("add_user", "admin", "--role", "admin", input=PASSWORD)
        self.api = self.client()

    def client(self):
        client = requests.Session()
        client.trust_env = False
        token = self.installation.run("create_token", "admin").stdout.strip()
        client.headers.update({"Authorization": f"Bearer {token}", "Connection": "close"})
        return client

    def browser(self):
        """Signed in as the admin."""
        client = requests.Session()
        client.trust_env, client.headers["Connection"] = False, "close"
        form = client.get(f"{self.address}/sign-in/").text
        fields = {"csrfmiddlewaretoken": re.search(r'csrfmiddlewaretoken" value="(\w+)', form)[1]}
        fields |= {"username": "admin", "password": PASSWORD}
        assert client.post(f"{self.address}/sign-in/", fields, allow_redirects=False).status_code == 302
        return client

    def start(self, service, *options, name=None):
        arguments = SERVICES[service]["command"][1:]
        arguments = [{"0.0.0.0": "127.0.0.1", "8000": str(self.port)}.get(word, word) for word in arguments]
        arguments += ["--workers", "1"] if service == "web" else []
        self.processes[name or service] = subprocess.Popen(
            [*self.installation.command, *arguments, *options],
            env=self.installation.env,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        if service == "web":
            wait_until(self._is_ready)

    def _is_ready(self):
        assert self.processes["web"].poll() is None, "the web server has ended"
        with suppress(requests.ConnectionError):
            return self.api.get(f"{self.address}/healthz").ok

    def kill(self, name):
        """kill -9, of the process and all that it started."""
        process = self.processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def close(self):
        for name in list(self.processes):
            self.kill(name)

    def get_worker_pids(self):
        """The Celery workers' pools, or the local workers of `serve`."""
        names = ("worker", "quick-worker") if "worker" in self.processes else ("web",)
        threads = (t for name in names for t in Path(f"/proc/{self.processes[name].pid}/task").iterdir())
        pids = []
        for thread in threads:
            with suppress(FileNotFoundError, ProcessLookupError):  # the thread has ended
                pids += map(int, (thread / "children").read_text().split())
        return pids

    def kill_job_processes(self):
        for pid in self.get_worker_pids():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def get(self, path):
        response = self.api.get(f"{self.address}/api/v1/{path}")
        assert response.ok, response.text
        return response.json()

    def post(self, path, **body):
        """The id of the job that it starts."""
        return self._get_job_id(self.api.post(f"{self.address}/api/v1/{path}", json=body))

    def upload(self, content):
        return self._get_job_id(
            self.api.post(f"{self.address}/api/v1/imports/", files={"file": ("a.csv", content)})
        )

    def _get_job_id(self, response):
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def query_scalar(self, statement):
        return execute_sql(self.installation, statement)[0][0]

    def count_measurements(self, code):
        """How many rows the station has, whether they count yet or not."""
        station = f"(SELECT id FROM stations_station WHERE code = '{code}')"
        return self.query_scalar(
            f"SELECT count(*) FROM measurements_measurement WHERE station_id = {station}"
        )

    def wait_for_job(self, job, timeout=120):
        wait_until(lambda: self.get(f"jobs/{job}/")["finished_at"], timeout)
        return self.get(f"jobs/{job}/")

    def wait_for_result(self, job, timeout=120):
        finished_job = self.wait_for_job(job, timeout)
        assert finished_job["status"] == "succeeded", finished_job
        return finished_job["result"]

    def wait_for_jobs(self, timeout=120):
        """Wait for every job, including the forecasts that follow an import."""
        wait_until(
            lambda: not self.query_scalar("SELECT count(*) FROM jobs_job WHERE finished_at IS NULL"), timeout
        )


@contextmanager
def run_local_stack(directory, **variables):
    """`serve` alone, on SQLite."""
    with closing(Stack(directory, DATABASE_URL="", **variables)) as stack:
        stack.start("web")
        yield stack


@contextmanager
def run_agency_stack(
    directory, services=("worker", "quick-worker", "scheduler", "web"), *, durable=False, **variables
):
    """What docker-compose.yml starts, by the same commands."""
    with ExitStack() as running:
        settings = SERVICES["db"]["command"][1:]
        postgresql = running.enter_context(PostgreSQL(*settings, durable=durable))
        redis = running.enter_context(Redis("--requirepass", "test"))
        urls = {"DATABASE_URL": postgresql.url, "REDIS_URL": redis.url.replace("//", "//:test@")}
        stack = running.enter_context(closing(Stack(directory, **urls, **variables)))
        stack.postgresql, stack.redis = postgresql, redis
        for service in services:
            stack.start(service)
        yield stack
