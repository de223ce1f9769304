"""The source tree of an earlier release, and the CPU time of running processes. Needs Linux and git."""

import os
import subprocess
from pathlib import Path

from tests.support.servers import ROOT

BASELINE_COMMIT = "4f04d7e"  # release 0.1.0


def extract_baseline(directory: Path) -> Path:
    """Write the source tree of `BASELINE_COMMIT` into `directory`, and return it."""
    directory.mkdir(exist_ok=True)
    archive = subprocess.run(["git", "archive", BASELINE_COMMIT], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "--extract", "--directory", directory], input=archive.stdout, check=True)
    return directory


def get_cpu_seconds(*root_pids: int) -> float:
    """Return the user and system time of `root_pids` and all their descendants, running or ended."""
    ticks, pending = 0, list(root_pids)
    while pending:
        process = Path(f"/proc/{pending.pop()}")
        try:
            # Fields 14-17 of proc_pid_stat(5): utime, stime, cutime and cstime.
            ticks += sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:15]))
            for children in process.glob("task/*/children"):
                pending += map(int, children.read_text().split())
        except FileNotFoundError, ProcessLookupError:  # it ended meanwhile
            continue
    return ticks / os.sysconf("SC_CLK_TCK")
