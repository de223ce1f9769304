"""Add this release's files to `stored/`. Run it once, when the version is set:

python -m tests.operations.store_release
"""

import gzip
import io
import tempfile
from pathlib import Path

import pandas as pd

from core import __version__
from tests.support.servers import Installation

IMPORT_STATEMENT = "from tests.operations.release_content import *"
SAVED_MODEL_IDS = (1, 2, 3)


def store_release(installation, output_directory):
    def write_backup(name):
        installation.run("backup", path := installation.directory / name)
        (output_directory / f"{name}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))

    output_directory.mkdir()
    installation.run("shell", "-c", f"{IMPORT_STATEMENT}; create_content()")
    write_backup("backup.sqlite3")
    (output_directory / "export.csv").write_text(installation.run("export_measurements").stdout)
    forecasts = {
        pk: pd.read_csv(
            io.StringIO(installation.run("saved_models", "--forecast", pk, "--horizon", 2).stdout)
        )
        for pk in SAVED_MODEL_IDS
    }
    pd.concat(forecasts, names=["saved_model"]).droplevel(1).to_csv(output_directory / "forecasts.csv")
    installation.run("shell", "-c", f"{IMPORT_STATEMENT}; queue_jobs()")
    write_backup("queued_jobs.sqlite3")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        store_release(
            Installation(directory, DATABASE_URL=""), Path(__file__).parent / "stored" / __version__
        )
