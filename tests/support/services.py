"""Throwaway PostgreSQL and Redis servers, on free loopback ports."""

import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest


def require_executable(name):
    """The path of a program that the test needs. Without it the test is skipped, which fails in CI."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    search_path = os.pathsep.join([os.environ["PATH"], *map(str, debian)])
    return shutil.which(name, path=search_path) or pytest.skip(f"{name} is not installed")


def wait_until(condition, timeout=120):
    """Wait for a true value, and return it. `timeout` is in seconds, and allows for a busy machine."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"The condition was not met within timeout={timeout} seconds"
        time.sleep(0.03)
    return result


def find_free_port():
    """Below the ports that the system gives to clients, which could take it while its server is down."""
    while True:
        port = random.SystemRandom().randrange(15_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class Service:
    """A server with its own directory and port, which persist across restarts."""

    account = None

    def __init__(self):
        self.port = find_free_port()

    def __enter__(self):
        self.directory = Path(tempfile.mkdtemp(prefix="waterquality-service-"))
        if self.account:
            shutil.chown(self.directory, self.account)
        self.set_up()
        self.start()
        return self

    def __exit__(self, *error):
        self.crash()
        shutil.rmtree(self.directory)

    def set_up(self):
        pass

    def start(self):
        with (self.directory / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.directory, user=self.account, stdout=log, stderr=log
            )
        wait_until(lambda: self.process.poll() is not None or self.is_ready())
        assert self.process.poll() is None, (self.directory / "log").read_text()

    def crash(self):
        """Stop at once, saving nothing."""
        self.process.send_signal(signal.Signals[self.fatal])
        self.process.wait()


class Redis(Service):
    fatal = "SIGKILL"

    def __init__(self, *options):
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.command = [require_executable("redis-server"), "--save", "", *options]
        self.command += ["--bind", "127.0.0.1", "--port", str(self.port)]

    def is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class PostgreSQL(Service):
    fatal = "SIGQUIT"  # an immediate shutdown: the next start recovers from the log

    def __init__(self, *options, durable=False):
        super().__init__()
        self.account = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self.command = [
            require_executable("postgres"),
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
        ]
        self.command += options if durable else [*options, "-c", "fsync=off"]

    def set_up(self):
        # Text sorts as people sort it, as on most servers and unlike in SQLite.
        locale = ["--encoding=UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"]
        command = [
            require_executable("initdb"),
            "data",
            "--username=postgres",
            "--auth=trust",
            "--no-sync",
            *locale,
        ]
        subprocess.run(command, cwd=self.directory, user=self.account, check=True, stdout=subprocess.DEVNULL)

    def is_ready(self):
        return subprocess.run([require_executable("pg_isready"), "-q", "-d", self.url]).returncode == 0


def create_database(server_url):
    """The address of an empty database on that PostgreSQL server."""
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server_url.rpartition('/')[0]}/{name}"
