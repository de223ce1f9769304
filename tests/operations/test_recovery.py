"""Backups and restores that meet running jobs, changed access, damage and killed processes."""

import os
import signal
import subprocess
from contextlib import closing, contextmanager

import pytest
from filelock import FileLock

from tests.support.deployment import Stack, execute_sql, make_measurement_csv
from tests.support.servers import Installation
from tests.support.services import wait_until


@contextmanager
def suspend_processes(process_ids):
    for process_id in process_ids:
        os.kill(process_id, signal.SIGSTOP)
    try:
        yield
    finally:
        for process_id in process_ids:
            os.kill(process_id, signal.SIGCONT)


def test_restore_keeps_current_access_and_ends_sessions(stack, tmp_path):
    installation, browser, revoked_client = stack.installation, stack.browser(), stack.client()
    installation.run("add_user", "leaver", "--role", "admin", "--no-password")
    installation.run("backup", tmp_path / "backup")
    execute_sql(installation, "DELETE FROM accounts_token WHERE id = (SELECT max(id) FROM accounts_token)")
    execute_sql(
        installation, "UPDATE accounts_user SET is_active = false, role = 'viewer' WHERE username = 'leaver'"
    )
    new_client = stack.client()
    newest_token = "id = (SELECT max(id) FROM accounts_token)"
    execute_sql(installation, f"UPDATE accounts_token SET is_delivery_only = true WHERE {newest_token}")
    installation.run("restore", tmp_path / "backup", "--replace")
    clients = (revoked_client, stack.api, new_client)
    statuses = [client.get(f"{stack.address}/api/v1/stations/").status_code for client in clients]
    assert statuses == [401, 200, 403]
    assert stack.query_scalar("SELECT role FROM accounts_user WHERE NOT is_active") == "viewer"
    assert "/sign-in/" in browser.get(f"{stack.address}/jobs/").url


def test_import_that_spans_a_restore_stores_nothing_and_its_ids_are_not_reused(stack, tmp_path):
    stack.installation.run("backup", tmp_path / "backup")
    stale_job = stack.upload(
        make_measurement_csv([f"stale-{index}" for index in range(60)], 5000, frequency="D")
    )
    wait_until(lambda: stack.get(f"jobs/{stale_job}/")["stage"])
    with suspend_processes(stack.get_worker_pids()):
        stack.installation.run("restore", tmp_path / "backup", "--replace", timeout=100)
        stack.api = stack.client()
        next_job = stack.upload(make_measurement_csv(["next"], 3))
    assert next_job > stale_job
    stack.wait_for_result(next_job)
    stack.wait_for_jobs()
    exported = stack.installation.run("export_measurements").stdout
    assert (exported.count("\nnext,"), exported.count("\nstale-")) == (3, 0)
    assert stack.query_scalar("SELECT count(*) FROM stations_station WHERE code LIKE 'stale-%'") == 0


def test_import_command_that_spans_a_restore_fails_with_a_message(embedded, tmp_path):
    embedded.run("backup", tmp_path / "backup")
    (tmp_path / "values.csv").write_bytes(make_measurement_csv(["A"], 3))
    command = [*embedded.command, "import_measurements", tmp_path / "values.csv"]
    with (
        FileLock(embedded.directory / "measurements.lock") as lock,
        subprocess.Popen(command, env=embedded.env, stderr=subprocess.PIPE, text=True) as process,
    ):
        wait_until(lambda: execute_sql(embedded, "SELECT id FROM measurements_importbatch"))
        with suspend_processes([process.pid]):
            lock.release()
            embedded.run("restore", tmp_path / "backup", "--replace", timeout=100)
        error_output = process.communicate()[1]
    assert (process.returncode, "Traceback" in error_output) == (1, False)
    assert "restored during this import" in error_output
    assert execute_sql(embedded, "SELECT count(*) FROM stations_station") == [(0,)]


@pytest.fixture
def embedded(tmp_path):
    installation = Installation(tmp_path / "data", DATABASE_URL="")
    installation.run("add_user", "admin", "--role", "admin", "--no-password")
    (tmp_path / "backups").mkdir()
    return installation


@pytest.mark.parametrize("table", ["measurements_measurement", "accounts_token"])
def test_damaged_database_fails_backup_and_can_be_replaced(embedded, tmp_path, table):
    directory = tmp_path / "backups"
    embedded.run("backup", directory / "good")
    ((page_number,),) = execute_sql(embedded, f"SELECT rootpage FROM sqlite_schema WHERE name = '{table}'")
    ((page_size,),) = execute_sql(embedded, "PRAGMA page_size")
    with (embedded.directory / "waterquality.sqlite3").open("r+b") as file:
        file.seek((page_number - 1) * page_size)
        file.write(b"\xff" * page_size)
    result = embedded.run("backup", directory / "bad", check=False)
    assert (result.returncode, "database is damaged" in result.stderr) == (1, True)
    assert [path.name for path in directory.iterdir()] == ["good"]
    embedded.run("restore", directory / "good", "--replace")
    assert execute_sql(embedded, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_killed_backup_leaves_no_lasting_copy(embedded, tmp_path, signal_number):
    directory = tmp_path / "backups"
    execute_sql(embedded, "CREATE TABLE padding AS SELECT zeroblob(80000000)")
    with subprocess.Popen([*embedded.command, "backup", directory / "killed"], env=embedded.env) as process:
        while process.poll() is None and not any(directory.glob("*/copy.sqlite3")):
            pass
        process.send_signal(signal_number)
    assert any(directory.iterdir()) == (signal_number == signal.SIGKILL)
    embedded.run("backup", directory / "next")
    assert [path.name for path in directory.iterdir()] == ["next"]


def test_jobs_run_with_a_relative_data_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(Stack("relative-data", DATABASE_URL="")) as stack:
        stack.start("web")
        stack.wait_for_result(stack.upload(make_measurement_csv(["A"], 3)), 40)
        assert stack.count_measurements("A") == 3
