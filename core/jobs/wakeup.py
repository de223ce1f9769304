"""Notifying local workers, so that they need not poll the Job table.

Each worker binds a UDP port on loopback, and registers it as an empty file named `<queue>-<port>` in the data
directory. Any process of the installation sends an empty datagram to those ports. Sending never blocks, and
a spurious datagram costs one query.
"""

import select
import socket
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from django.conf import settings

HOST = "127.0.0.1"


class Listener:
    """A worker's socket. Datagrams that arrive during a job are buffered, so no notification is lost."""

    def __init__(self, queues: Sequence[str]) -> None:
        self._socket = _create_socket()
        self._socket.bind((HOST, 0))
        self._paths = [_get_directory() / f"{queue}-{self._socket.getsockname()[1]}" for queue in queues]

    def register(self) -> None:
        with suppress(OSError):  # on a full disk, the worker relies on the timeout of `wait`
            _get_directory().mkdir(mode=0o700, exist_ok=True)
            for path in self._paths:
                path.touch()

    def unregister(self) -> None:
        with suppress(OSError):
            for path in self._paths:
                path.unlink()

    def wait(self, timeout_seconds: float) -> bool:
        """Return whether a notification came within `timeout_seconds`, and discard all buffered ones."""
        is_notified = bool(select.select([self._socket], [], [], timeout_seconds)[0])
        with suppress(OSError):  # BlockingIOError, once the buffer is empty
            while True:
                self._socket.recv(1)
        return is_notified

    def close(self) -> None:
        self._socket.close()


def notify_workers(queue: str) -> None:
    """Wake the local workers of `queue`. If this fails, the scheduler's next round repeats it."""
    for _path, port in _iter_registrations(queue):
        with suppress(OSError), _create_socket() as sender:
            sender.sendto(b"", (HOST, port))


def delete_stale_registrations() -> None:
    """Delete the files of killed workers, which are those whose port is free."""
    for path, port in _iter_registrations("*"):
        with suppress(OSError), _create_socket() as probe:
            probe.bind((HOST, port))
            path.unlink()


def _iter_registrations(queue_pattern: str) -> Iterator[tuple[Path, int]]:
    for path in _get_directory().glob(f"{queue_pattern}-*"):
        if (port := path.name.partition("-")[2]).isdecimal():
            yield path, int(port)


def _create_socket() -> socket.socket:
    udp_socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    udp_socket.setblocking(False)
    return udp_socket


def _get_directory() -> Path:
    return settings.DATA_DIR / "workers"
