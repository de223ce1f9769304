"""Real processes are killed, and real servers taken away. Nothing accepted may be lost, or done twice.

A source is being pulled throughout, and delivers readings that raise alerts during the faults.
"""

import itertools
import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
import redis

from tests.support.deployment import SERVICES, block_inserts, execute_sql, make_measurement_csv
from tests.support.live_feed import run_live_feed
from tests.support.servers import ROOT
from tests.support.services import wait_until

PARAMETERS = ["T", "pH", "SS", "EC"]  # no oxygen, so that no forecast follows
VALUES = 120_000
ENDLESS = {"algorithm": "backprop", "early_stopping": False, "max_epochs": 100_000}
numbers = itertools.count()


@pytest.fixture(scope="module")
def local(local):
    with run_live_feed(local, station_count=2) as local.feed:
        yield local


@pytest.fixture(scope="module")
def agency(agency):
    with run_live_feed(agency, station_count=3) as agency.feed:
        yield agency


def start_import(stack):
    """The job, and the new station that it is for."""
    code = f"logger-{next(numbers)}"
    return stack.upload(make_measurement_csv([code], VALUES // 4, parameters=PARAMETERS, frequency="h")), code


@contextmanager
def block_import(stack):
    """Within the block its values are in the database, and it cannot publish them."""
    with block_inserts(stack.installation, "measurements_series"):
        job, code = start_import(stack)
        wait_until(lambda: stack.count_measurements(code))
        yield job, code


def assert_imported_once(stack, job, code):
    stack.wait_for_result(job)
    station = f"(SELECT id FROM stations_station WHERE code = '{code}')"
    assert stack.count_measurements(code) == VALUES
    assert (
        stack.query_scalar(f"SELECT sum(count) FROM measurements_series WHERE station_id = {station}")
        == VALUES
    )


def start_training(stack, name, **config):
    """Returns once a worker is at it."""
    job = stack.post("models/", station="A", name=name, config=config)
    wait_until(lambda: stack.query_scalar(f"SELECT stage FROM jobs_job WHERE id = {job}"))
    return job


@contextmanager
def block_training(stack, name):
    with block_inserts(stack.installation, "forecasting_savedmodel"):
        yield start_training(stack, name)


def cancel_job(stack, job):
    assert stack.api.delete(f"{stack.address}/api/v1/jobs/{job}/").json()["status"] == "cancelled"


def count_models(stack, name):
    return stack.query_scalar(f"SELECT count(*) FROM forecasting_savedmodel WHERE name = '{name}'")


def get_attempt_count(stack, job):
    return stack.query_scalar(f"SELECT attempt FROM jobs_job WHERE id = {job}")


def expire_heartbeats(stack):
    """Avoid waiting for HEARTBEAT_TIMEOUT. One test waits for the real timeout."""
    execute_sql(
        stack.installation,
        "UPDATE jobs_job SET heartbeat_at = '2000-01-01 00:00:00' WHERE heartbeat_at IS NOT NULL",
    )


def test_training_with_killed_workers_is_rerun_and_saved_once(agency):
    with block_training(agency, "killed") as job:
        agency.feed.publish_reading()
        for name in ("worker", "quick-worker", "web"):
            agency.kill(name)
    for name in ("worker", "quick-worker"):
        agency.start(name)
    wait_until(
        lambda: get_attempt_count(agency, job) == 2
    )  # with no web server, this is the scheduler's doing
    agency.start("web")
    agency.wait_for_result(job)
    assert count_models(agency, "killed") == 1
    agency.feed.assert_delivered_once()


def test_import_with_killed_worker_is_stored_once(stack):
    with block_import(stack) as (job, code):
        stack.feed.publish_reading()
        stack.kill_job_processes()
    assert stack.get(f"measurements/?station={code}")["results"] == []
    expire_heartbeats(stack)
    assert_imported_once(stack, job, code)
    assert get_attempt_count(stack, job) == 2
    stack.feed.assert_delivered_once()


def test_job_that_always_kills_its_worker_fails_with_reason(agency):
    job = start_training(agency, "fatal", **ENDLESS)
    for attempt in (1, 2, 3):
        wait_until(lambda: get_attempt_count(agency, job) == attempt)  # noqa: B023
        agency.kill_job_processes()
        expire_heartbeats(agency)
    assert agency.wait_for_job(job)["status"] == "failed"
    assert "The worker stopped 3 times" in agency.browser().get(f"{agency.address}/jobs/{job}/").text
    assert count_models(agency, "fatal") == 0


def test_local_workers_exit_with_killed_server_and_jobs_resume_on_restart(local):
    with block_training(local, "orphan") as job:
        local.feed.publish_reading()
        workers = local.get_worker_pids()
        local.processes["web"].kill()
        wait_until(lambda: not any(map(is_running, workers)))
    local.kill("web")
    expire_heartbeats(local)
    local.start("web")
    local.wait_for_result(job)
    assert (get_attempt_count(local, job), count_models(local, "orphan")) == (2, 1)
    local.feed.assert_delivered_once()


def is_running(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_job_queued_during_redis_outage_reports_it_and_runs_afterwards(agency):
    browser = agency.browser()
    agency.redis.crash()
    agency.feed.publish_reading()
    job = agency.post("models/", station="A", name="patient")
    for page in ("jobs/", f"jobs/{job}/"):
        assert "Redis does not answer" in browser.get(f"{agency.address}/{page}").text
    assert agency.get("stations/A/forecast/")["periods"]
    assert agency.installation.run("scheduler", "--check", check=False).returncode == 1
    agency.redis.start()
    agency.wait_for_result(job)
    assert count_models(agency, "patient") == 1
    agency.feed.assert_delivered_once()


def test_parts_lost_by_flushed_redis_are_resent(agency):
    broker = redis.Redis.from_url(agency.installation.env["REDIS_URL"])
    with broker, block_inserts(agency.installation, "laboratory_trial"):
        job = agency.post("sweeps/", stations=["A", "B"], vary={"hidden": [1, 2, 3], "delays": [1, 2, 3, 4]})
        wait_until(lambda: broker.llen("waterquality.bulk") > 1)
        broker.flushall()
    trials = agency.get(f"sweeps/{agency.wait_for_result(job)['sweep']}/")["trials"]
    assert len(trials) == 24


def test_import_survives_postgresql_crash_and_pages_report_outage(agency):
    browser = agency.browser()
    with block_import(agency) as (job, code):
        agency.feed.publish_reading()
        agency.postgresql.crash()
    page, answer = (
        browser.get(f"{agency.address}/jobs/"),
        agency.api.get(f"{agency.address}/api/v1/stations/"),
    )
    assert (page.status_code, "waiting jobs are kept" in page.text) == (503, True)
    assert (answer.status_code, answer.json()["code"]) == (503, "unavailable")
    assert browser.get(f"{agency.address}/healthz").status_code == 503
    agency.postgresql.start()
    expire_heartbeats(agency)
    assert_imported_once(agency, job, code)
    assert get_attempt_count(agency, job) > 1
    for _index in range(16):  # each thread of the server replaces its broken connection
        agency.get("stations/A/forecast/")
    agency.feed.assert_delivered_once()


def test_concurrent_imports_training_and_reads_all_succeed(stack, tmp_path):
    (tmp_path / "third.csv").write_bytes(
        make_measurement_csv(["third"], VALUES // 4, parameters=PARAMETERS, frequency="h")
    )
    browser, training = stack.browser(), start_training(stack, "alongside", **ENDLESS)
    with ThreadPoolExecutor() as pool:
        command = pool.submit(stack.installation.run, "import_measurements", tmp_path / "third.csv")
        imports = [start_import(stack), start_import(stack)]
        stack.feed.publish_reading()

        def read_and_write():
            for page in ("", "stations/A/", "jobs/"):
                assert browser.get(f"{stack.address}/{page}").status_code == 200
            stack.browser()  # signing in writes
            return command.done() and all(stack.get(f"jobs/{job}/")["finished_at"] for job, _code in imports)

        wait_until(read_and_write)
    assert (command.result().returncode, stack.count_measurements("third")) == (0, VALUES)
    for job, code in imports:
        assert_imported_once(stack, job, code)
    cancel_job(stack, training)
    assert {get_attempt_count(stack, job) for job in (training, *dict(imports))} == {1}
    stack.feed.assert_delivered_once()


def test_quick_job_does_not_wait_behind_sweep(stack):
    vary = {"hidden": list(range(1, 21)), "delays": [1, 2, 3, 4]}
    sweep = stack.post("sweeps/", stations=["A", "B"], config=ENDLESS, vary=vary)
    parts = f"SELECT count(*) FROM jobs_job WHERE parent_id = {sweep} AND status ="
    wait_until(lambda: stack.query_scalar(f"{parts} 'running'"))
    stack.wait_for_result(stack.post("forecasts/", station="A", model="seasonal-average"))
    assert stack.query_scalar(f"{parts} 'succeeded'") == 0
    cancel_job(stack, sweep)
    stack.wait_for_jobs()


def test_import_on_full_disk_fails_without_changing_data(local):
    """The workers may make no file larger, which the kernel enforces as it would a full disk."""
    state = (
        "SELECT count(*), sum(value), (SELECT count(*) FROM stations_station) FROM measurements_measurement"
    )
    local.wait_for_jobs()
    before, workers = execute_sql(local.installation, state), local.get_worker_pids()
    execute_sql(local.installation, "PRAGMA wal_checkpoint(TRUNCATE)")
    for pid in workers:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (4_000_000, resource.RLIM_INFINITY))
    job, _code = start_import(local)
    assert "disk is full" in local.wait_for_job(job)["error"]
    assert execute_sql(local.installation, state) == before
    for pid in workers:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert_imported_once(local, *start_import(local))
    assert local.query_scalar("PRAGMA quick_check") == "ok"


def test_compose_health_checks_pass(agency):
    def run_health_check(service):
        kind, *arguments = SERVICES[service]["healthcheck"]["test"]
        command = ["sh", "-c", arguments[0].replace("$$", "$")] if kind == "CMD-SHELL" else arguments
        command = [word.replace(":8000", f":{agency.port}") for word in command]
        path = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
        return subprocess.run(command, env=agency.installation.env | path, cwd=ROOT).returncode == 0

    assert all(map(run_health_check, ["web", "worker", "scheduler"]))
