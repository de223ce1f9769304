"""A backup is one SQLite file, whichever database it came from and whichever it goes to."""

from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, OperationalError, connection
from django.db.backends.base.base import BaseDatabaseWrapper

from core.accounts.models import User
from core.common.exceptions import DomainError
from core.common.locks import acquire_lock
from stations.models import Station
from waterquality.database import carry_over, prepare_database, setup, sqlite, transfer
from waterquality.database.transfer import Progress


def create_backup(path: Path, progress: Progress, *, verify: bool = True) -> None:
    """Write a backup to `path`. With `verify`, only one that `restore_backup` would accept is kept."""
    if path.exists():
        raise DomainError(f"{path} exists already. Give the backup a new name.")
    if not path.parent.is_dir():
        raise DomainError(f"There is no folder {path.parent}.")
    with sqlite.create_database_atomically(path) as copy:
        if connection.vendor == "sqlite":
            sqlite.copy_pages(connection, copy)
        else:
            setup.apply_migrations(copy)
            transfer.copy_to_sqlite(connection, copy, progress)
        if verify and (damage := _find_damage(copy)):
            raise DomainError(
                f"The database is damaged ({damage}), so no backup was written. "
                "Keep the earlier backups, and restore the newest with --replace."
            )


def build_backup_path(purpose: str) -> Path:
    directory = settings.DATA_DIR / "backups"
    directory.mkdir(mode=0o700, exist_ok=True)
    stem = f"{purpose}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    path, sequence_number = directory / f"{stem}.sqlite3", 1
    while path.exists():  # an earlier backup within the same second
        sequence_number += 1
        path = directory / f"{stem}_{sequence_number}.sqlite3"
    return path


def restore_backup(path: Path, replace: bool, progress: Progress) -> Path | None:
    """Atomically replace the database with the backup at `path`. Return the previous data's backup."""
    if not path.is_file():
        raise DomainError(f"There is no file {path}.")
    if connection.vendor == "sqlite" and path.samefile(connection.settings_dict["NAME"]):
        raise DomainError(f"{path} is the database itself.")
    with sqlite.open_database(path) as backup:
        _validate_backup(backup, path)
        is_behind = setup.has_pending_migrations(backup)
        if connection.vendor != "sqlite":  # SQLite is replaced with its schema, which may be a newer one
            prepare_database()
        with acquire_lock("measurements"):
            previous_backup = _create_pre_restore_backup(replace, progress)
            with (
                sqlite.create_scratch_file(settings.DATA_DIR) as staged_path,
                sqlite.open_database(staged_path, "rw") as staged,
            ):
                sqlite.copy_pages(backup, staged)
                if is_behind:
                    setup.apply_migrations(staged)
                carry_over.apply_live_state(staged)
                _load_database(staged, progress)
    prepare_database()
    return previous_backup


def _validate_backup(backup: BaseDatabaseWrapper, path: Path) -> None:
    try:
        has_product_schema = ("measurements", "0001_initial") in setup.get_applied_migrations(backup)
    except DatabaseError as error:
        raise DomainError(f"{path} is not a backup, or is damaged: {error}.") from error
    if not has_product_schema or _find_damage(backup):
        raise DomainError(f"{path} is not a backup, or is damaged.")


def _find_damage(database: BaseDatabaseWrapper) -> str:
    """Return SQLite's description of the first corruption in `database`, or "" if there is none."""
    try:
        (result,) = database.cursor().execute("PRAGMA quick_check(1)").fetchone()
    except OperationalError:
        raise  # a failure of the disk, not of the file
    except DatabaseError as error:
        return str(error)
    return "" if result == "ok" else result.splitlines()[-1]


def _create_pre_restore_backup(replace: bool, progress: Progress) -> Path | None:
    if _is_empty():
        return None
    if not replace:
        raise DomainError(
            "The database already has users or stations. Add --replace to replace all it holds."
        )
    create_backup(
        previous_backup := build_backup_path("before-restore"), progress, verify=False
    )  # damage may be why it is replaced
    return previous_backup


def _is_empty() -> bool:
    try:
        table_names = connection.introspection.table_names()
        return not any(
            table._meta.db_table in table_names and table.objects.exists() for table in (User, Station)
        )
    except DatabaseError:
        return False


def _load_database(backup: BaseDatabaseWrapper, progress: Progress) -> None:
    if connection.vendor == "sqlite":
        sqlite.copy_pages(backup, connection)
    else:
        transfer.copy_to_postgresql(backup, connection, progress)
