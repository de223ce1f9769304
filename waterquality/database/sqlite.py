"""SQLite files other than the live database."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper

from core.common.scratch import create_scratch_directory
from waterquality.data_directory import create_private_file


@contextmanager
def open_database(path: Path, mode: str = "ro") -> Iterator[BaseDatabaseWrapper]:
    alias = f"file-{uuid.uuid4().hex}"
    config = {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{path.absolute().as_uri()}?mode={mode}"}
    connections.settings[alias] = connections.configure_settings({"default": config})["default"]
    try:
        yield connections[alias]
    finally:
        connections[alias].close()
        del connections[alias], connections.settings[alias]


@contextmanager
def create_scratch_file(parent: Path) -> Iterator[Path]:
    with create_scratch_directory(parent) as directory:
        yield create_private_file(directory / "copy.sqlite3")


@contextmanager
def create_database_atomically(path: Path) -> Iterator[BaseDatabaseWrapper]:
    """An empty database, which gets its name only once the block has succeeded."""
    with create_scratch_file(path.parent) as scratch_path:
        with open_database(scratch_path, "rw") as database:
            yield database
            database.cursor().execute("PRAGMA journal_mode=DELETE")  # one file, readable from any disk
        scratch_path.replace(path)


def copy_pages(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    """Make one SQLite database equal to another, in one transaction on each."""
    source.ensure_connection()
    target.ensure_connection()
    with target.wrap_database_errors:
        source.connection.backup(target.connection)
