"""Time `import_measurements` against a bare `pandas.read_csv` and SQLite `executemany` of the same file.

    python benchmarks/importing.py [--values 1000000] [--only long,wide] [--repeats 3]

Each result is the best of the repeats (the peer runs once), for a complete process on an empty data
directory: start-up and the creation of the database count. Peak memory needs Linux or macOS.
The case `peer` is django-import-export in its bulk mode, from the optional group `peers`.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

MANAGE = [sys.executable, str(Path(__file__).parents[1] / "manage.py")]
BASELINE_SCRIPT = """
import sqlite3, sys, pandas
frame = pandas.read_csv(sys.argv[1])
database = sqlite3.connect(sys.argv[2])
database.execute(f"CREATE TABLE t ({', '.join(frame.columns)})")
with database:
    database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", frame.itertuples(index=False, name=None))
"""
PEER_SCRIPT = """
import sys, django, tablib
from django.conf import settings
settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[2]}})
django.setup()
from django.db import connection, models
from import_export.resources import ModelResource

class Value(models.Model):
    station, parameter, unit, qualifier = (models.TextField() for _ in range(4))
    date, value = models.DateField(), models.FloatField()
    class Meta:
        app_label = "peer"

class Resource(ModelResource):
    class Meta:
        model, use_bulk, force_init_instance, skip_diff = Value, True, True, True

with connection.schema_editor() as editor:
    editor.create_model(Value)
rows = tablib.Dataset().load(open(sys.argv[1]).read(), format="csv")
Resource().import_data(rows, raise_errors=True, use_transactions=True)
assert Value.objects.count() == len(rows)
"""
UNDO_SCRIPT = """
from measurements import store
from measurements.models import ImportBatch
store.undo_batch(ImportBatch.objects.earliest("pk"))
"""
PARAMETERS = {
    "DO": ("mg/L", 8, 2),
    "T": ("°C", 15, 2),
    "pH": ("", 7.5, 2),
    "EC": ("µS/cm", 600, 0),
    "Turb": ("NTU", 20, 1),
    "BOD5": ("mg/L", 4, 1),
    "COD": ("mg/L", 20, 1),
    "SS": ("mg/L", 30, 1),
    "NO3-N": ("mg/L", 2, 3),
    "TP": ("mg/L", 0.2, 3),
}
CASES = ("long", "again", "overlap", "undo", "wide", "logger", "workbook", "peer")


def write_files(directory: Path, value_count: int, cases: list[str]) -> None:
    """Weekly samples of ten parameters over twenty years, at as many stations as it takes."""
    import numpy as np
    import pandas as pd

    random, rows = np.random.default_rng(0), np.arange(value_count // len(PARAMETERS))
    days = pd.date_range("2000-01-03", periods=1000, freq="7D").strftime("%Y-%m-%d")
    wide = pd.DataFrame({"station": [f"S{n:04d}" for n in rows // 1000], "date": days[rows % 1000]})
    for code, (_unit, level, decimal_places) in PARAMETERS.items():
        wide[code] = (level * random.lognormal(0, 0.1, len(wide))).round(decimal_places)
    long = wide.melt(["station", "date"], var_name="parameter", ignore_index=False).sort_index(kind="stable")
    long["unit"] = long["parameter"].map({code: spec[0] for code, spec in PARAMETERS.items()})
    long.assign(qualifier=np.where(random.random(len(long)) < 0.02, "<", "")).to_csv(
        directory / "long.csv", index=False
    )
    if "overlap" in cases:  # the same values in another file, which has to be compared value by value
        (directory / "overlap.csv").write_bytes((directory / "long.csv").read_bytes() + b"\n")
    wide = wide.rename(columns={code: f"{code} ({spec[0]})" for code, spec in PARAMETERS.items() if spec[0]})
    if "wide" in cases:
        wide.to_csv(directory / "wide.csv", index=False, sep=";", decimal=",")
    if "logger" in cases:
        timestamps = pd.date_range("2000-01-01", periods=len(wide), freq="10min").strftime(
            "%m/%d/%y %I:%M:%S %p"
        )
        wide.assign(station="L", date=timestamps).to_csv(directory / "logger.csv", index=False)
    if "workbook" in cases:
        wide.assign(date=pd.to_datetime(wide["date"])).to_excel(directory / "workbook.xlsx", index=False)


def measure_command(command: list[str], data_directory: Path) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    environment = {k: v for k, v in os.environ.items() if k not in ("DATABASE_URL", "REDIS_URL")}
    start = time.perf_counter()
    process = subprocess.Popen(
        command, env=environment | {"WATERQUALITY_DATA_DIR": str(data_directory)}, stdout=subprocess.DEVNULL
    )
    _pid, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--values", type=int, default=1_000_000)
    parser.add_argument("--only", default=",".join(CASES), help=", ".join(CASES))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--make", type=Path, metavar="FOLDER", help="only write the files")
    arguments = parser.parse_args()
    cases = arguments.only.split(",")
    if arguments.make:
        write_files(arguments.make, arguments.values, cases)
        return
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        # In a process of its own, since a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, *sys.argv, "--make", name], check=True)
        data_directory, populated_directory = directory / "data", directory / "filled"

        def build_import_command(file: str) -> list[str]:
            return [*MANAGE, "import_measurements", str(directory / file)]

        def copy_populated_directory() -> None:
            if not populated_directory.exists():
                measure_command(build_import_command("long.csv"), populated_directory)
            shutil.copytree(populated_directory, data_directory)

        runs: dict[str, tuple[Callable[[], None], list[str]]] = {
            "bare": (
                data_directory.mkdir,
                [
                    sys.executable,
                    "-c",
                    BASELINE_SCRIPT,
                    str(directory / "long.csv"),
                    str(data_directory / "bare.db"),
                ],
            ),
            "peer": (
                data_directory.mkdir,
                [
                    sys.executable,
                    "-c",
                    PEER_SCRIPT,
                    str(directory / "long.csv"),
                    str(data_directory / "peer.db"),
                ],
            ),
            "again": (copy_populated_directory, build_import_command("long.csv")),
            "overlap": (copy_populated_directory, build_import_command("overlap.csv")),
            "undo": (copy_populated_directory, [*MANAGE, "shell", "-c", UNDO_SCRIPT]),
            "workbook": (data_directory.mkdir, build_import_command("workbook.xlsx")),
        } | {
            case: (data_directory.mkdir, build_import_command(f"{case}.csv"))
            for case in ("long", "wide", "logger")
        }
        print(
            f"{arguments.values:,} values\n"
            f"{'':10}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'wall/bare':>11}{'CPU/bare':>10}"
        )
        best: dict[str, list[float]] = {}
        for case in ("bare", *cases):
            prepare, command = runs[case]
            samples = []
            for _ in range(1 if case == "peer" else arguments.repeats):
                prepare()
                samples.append(measure_command(command, data_directory))
                shutil.rmtree(data_directory)
            wall, cpu, peak = best[case] = [min(column) for column in zip(*samples, strict=True)]
            ratios = f"{wall / best['bare'][0]:11.2f}{cpu / best['bare'][1]:10.2f}"
            print(f"{case:10}{wall:8.1f}{cpu:8.1f}{peak:9.0f}{ratios}", flush=True)


if __name__ == "__main__":
    main()
