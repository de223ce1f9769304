import json
import re
import resource
import shutil
import sqlite3
import stat
from contextlib import closing
from datetime import datetime

import pytest

from tests.support.deployment import block_inserts, execute_sql, make_measurement_csv
from tests.support.servers import Installation
from tests.support.services import create_database, wait_until

ODD = """station,date,parameter,value,unit,qualifier,depth
"İ/1\\ ""x",2020-01-01T10:00:00+03:00,DO,0.30000000000000004,mg/L,<,1.5
"İ/1\\ ""x",2020-01-02,Odd,1e-300,u,,
"""


def make_sqlite_installation(directory):
    return Installation(directory, DATABASE_URL="")


def normalize_cell(cell):
    if isinstance(cell, str) and re.fullmatch(r"[\d-]{10} [\d:.]{8,}", cell):
        return datetime.fromisoformat(cell)
    return json.loads(cell) if isinstance(cell, str) and cell[:1] in ("{", "[") else cell


def read_tables(path):
    """Every row of every table, with JSON and times spelt one way."""
    with closing(sqlite3.connect(path)) as file:
        tables = file.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        rows_by_table = {}
        for table in {name for (name,) in tables} - {
            "django_migrations",
            "sqlite_sequence",
            "jobs_schedulerheartbeat",
        }:
            cursor = file.execute(f"SELECT * FROM {table} ORDER BY 1")
            names = [column[0] for column in cursor.description]
            rows_by_table[table] = [dict(zip(names, map(normalize_cell, row), strict=True)) for row in cursor]
        return rows_by_table


@pytest.fixture(scope="module")
def backup(local, tmp_path_factory):
    """Of a running server that has a little of everything."""
    local.wait_for_result(local.upload(ODD.encode()))
    local.wait_for_result(local.post("models/", station="A"))
    local.wait_for_jobs()
    path = tmp_path_factory.mktemp("backups") / "yedek #1?.sqlite3"
    assert local.installation.run("backup", path).stdout == f"{path}\n"
    return path


def test_backup_round_trip_through_postgresql_preserves_rows_and_forecasts(
    local, backup, postgresql, tmp_path
):
    agency = Installation(tmp_path / "agency", DATABASE_URL=create_database(postgresql.url))
    agency.run("restore", backup)
    agency.run("backup", tmp_path / "again")
    before, after = read_tables(backup), read_tables(tmp_path / "again")
    assert all(
        before[table] for table in ("measurements_original", "forecasting_savedmodel", "accounts_token")
    )
    assert after == before
    for arguments in (
        ["export_measurements"],
        ["forecast"],
    ):  # which also stores rows, after the restored ones
        assert agency.run(*arguments).stdout == local.installation.run(*arguments).stdout != ""


def test_backup_is_one_private_file_and_never_overwrites(local, backup):
    assert list(backup.parent.iterdir()) == [backup]
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert "exists already" in local.installation.run("backup", backup, check=False).stderr


def test_restore_on_running_server_requires_replace_and_saves_previous_data(stack, backup):
    stack.wait_for_result(stack.upload(make_measurement_csv(["later"], 3)))
    stack.wait_for_jobs()
    assert "--replace" in stack.installation.run("restore", backup, check=False).stderr
    stack.get("stations/later/")
    stack.installation.run("restore", backup, "--replace")
    stack.api = stack.client()
    assert "later" not in [station["code"] for station in stack.get("stations/")["results"]]
    stack.wait_for_result(stack.post("forecasts/", station="A", model="seasonal-average"))
    (previous_backup,) = (stack.installation.directory / "backups").glob("before-restore-*")
    assert "later" in [station["code"] for station in read_tables(previous_backup)["stations_station"]]


def test_backup_during_import_does_not_block_and_excludes_the_import(local, tmp_path):
    with block_inserts(local.installation, "measurements_series"):
        local.upload(make_measurement_csv(["busy"], 100))
        wait_until(lambda: local.count_measurements("busy"))
        local.installation.run("backup", tmp_path / "during")
        local.kill_job_processes()
    restored = make_sqlite_installation(tmp_path / "restored")
    restored.run("restore", tmp_path / "during")
    exported = restored.run("export_measurements").stdout
    assert ("\nA," in exported, "\nbusy," in exported) == (True, False)


def test_restore_of_invalid_file_is_rejected(backup, tmp_path):
    (tmp_path / "cut").write_bytes(backup.read_bytes()[: backup.stat().st_size // 2])
    (tmp_path / "text").write_bytes(make_measurement_csv(["A"], 100))
    (tmp_path / "empty").touch()
    for name in ("cut", "text", "empty"):
        result = make_sqlite_installation(tmp_path / "data").run("restore", tmp_path / name, check=False)
        assert (result.returncode, "not a backup, or is damaged" in result.stderr) == (1, True)


def test_damaged_database_error_explains_recovery(tmp_path):
    (tmp_path / "waterquality.sqlite3").write_bytes(make_measurement_csv(["A"], 100))
    assert "restore a backup" in make_sqlite_installation(tmp_path).run("backup", check=False).stderr


def test_backup_on_full_disk_leaves_no_file(local, backup, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = local.installation.run("backup", tmp_path / "copy", check=False, preexec_fn=limit_file_size)
    assert (result.returncode, "disk is full" in result.stderr, list(tmp_path.iterdir())) == (1, True, [])


@pytest.fixture
def older(backup, tmp_path):
    """An installation from before the last migration of sessions."""
    installation = make_sqlite_installation(tmp_path / "older")
    installation.directory.mkdir()
    shutil.copy(backup, installation.directory / "waterquality.sqlite3")
    execute_sql(installation, "DROP TABLE django_session")
    execute_sql(installation, "DELETE FROM django_migrations WHERE app = 'sessions'")
    return installation


def test_migration_of_sqlite_database_creates_restorable_copy(older, postgresql, tmp_path):
    before = read_tables(older.directory / "waterquality.sqlite3")
    assert "It was copied to" in older.run("create_token", "admin").stderr
    assert execute_sql(older, "SELECT * FROM django_session") == []
    (copy,) = (older.directory / "backups").iterdir()
    agency = Installation(tmp_path / "agency", DATABASE_URL=create_database(postgresql.url))
    agency.run("restore", copy)
    assert execute_sql(agency, "SELECT count(*) FROM measurements_measurement") == [(482,)]
    assert read_tables(copy) == before


def test_newer_database_is_rejected_and_earlier_backup_restores(older, backup, tmp_path):
    execute_sql(older, "INSERT INTO django_migrations VALUES (999, 'stations', '9999_future', '2030-01-01')")
    file = older.directory / "waterquality.sqlite3"
    before = read_tables(file)
    assert "from a newer release" in older.run("serve", "--port", "0", check=False, timeout=60).stderr
    assert (
        "from a newer release"
        in make_sqlite_installation(tmp_path / "other").run("restore", file, check=False).stderr
    )
    assert read_tables(file) == before
    older.run("restore", backup, "--replace")
    older.run("create_token", "admin")
