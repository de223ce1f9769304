"""Locks between processes that a killed holder releases at once."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from django.conf import settings
from django.db import Error, connection
from filelock import FileLock

# Called after each acquisition. It raises if the work became obsolete before or during the wait.
lock_guard: ContextVar[Callable[[], None]] = ContextVar("lock_guard", default=lambda: None)


@contextmanager
def acquire_lock(name: str) -> Iterator[None]:
    """Wait for, then hold, the lock of that name. Take it outside any transaction."""
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / f"{name}.lock", is_singleton=True):
            lock_guard.get()()
            yield
        return
    key = [zlib.crc32(name.encode())]
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", key)
    try:
        lock_guard.get()()
        yield
    finally:
        with (
            suppress(Error),
            connection.cursor() as cursor,
        ):  # a lost connection has already released the lock
            cursor.execute("SELECT pg_advisory_unlock(%s)", key)
