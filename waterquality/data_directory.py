"""The directory that contains the SQLite file and the generated secret."""

import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock


def create_private_file(path: Path) -> Path:
    """The file, created readable by its owner alone if it is not there."""
    if not path.exists():
        path.touch(mode=0o600)
    return path


def prepare_sqlite_file(directory: Path) -> Path:
    """The embedded database, in WAL mode so that readers never wait for the writer."""
    # The mode stays with the file. Changing it ignores the busy timeout, so a file lock serializes processes.
    with FileLock(directory / "open.lock"):
        path = create_private_file(directory / "waterquality.sqlite3")
        try:
            with closing(sqlite3.connect(path, timeout=60)) as database:
                database.execute("PRAGMA journal_mode=WAL")
        except sqlite3.Error as error:
            advice = "See that the disk has room. If the file is damaged, move it away and restore a backup."
            raise ImproperlyConfigured(f"Cannot open {path}: {error}. {advice}") from error
    return path


def load_secret_key(directory: Path) -> str:
    """The installation's secret, generated on first use."""
    with FileLock(directory / "secret-key.lock"):
        path = create_private_file(directory / "secret-key")
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
