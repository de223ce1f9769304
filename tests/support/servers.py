"""The product as real processes."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.services import create_database

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Server:
    address: str
    link: str  # the one that `serve` printed
    process: subprocess.Popen


class Installation:
    """A data directory, and the commands that run on it from the source tree `root`."""

    def __init__(self, directory, root=ROOT, **variables):
        self.directory = Path(directory)
        if "DATABASE_URL" in os.environ and "DATABASE_URL" not in variables:  # the suite is on PostgreSQL
            variables["DATABASE_URL"] = create_database(os.environ["DATABASE_URL"])
        self.env = os.environ | {"WATERQUALITY_DATA_DIR": str(directory), "PYTHONPATH": str(root)} | variables
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # or every process would compile the product again
        self.command = [sys.executable, str(root / "manage.py")]

    def run(self, *arguments, check=True, **options):
        command = [*self.command, *map(str, arguments)]
        result = subprocess.run(command, env=self.env, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert not check or result.returncode == 0, result.stderr
        return result

    @contextmanager
    def serve(self, *options):
        command = [*self.command, "serve", "--port", "0", "--workers", "1", *options]
        with subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, encoding="utf-8") as process:
            try:
                link = re.search(r"(http://[^/]+)\S*", process.stdout.readline())
                assert link, "serve printed no address"
                yield Server(link[1], link[0], process)
            finally:
                process.terminate()
