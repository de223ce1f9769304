"""One sweep on one Celery worker and on two, with PostgreSQL and Redis on the same machine.

python -m benchmarks.workers [--stations 12] [--rounds 3]

The configurations alternate, since a machine's speed drifts, and the minimum time of each is reported.
"""

import argparse
import sys
import tempfile
from datetime import datetime
from typing import Any

from benchmarks.load import GRID, wait_for_job
from tests.support.deployment import Stack, make_measurement_csv, run_agency_stack


def measure_sweep(stack: Stack, stations: list[str]) -> tuple[float, list[Any]]:
    """The seconds from the request to the last fit, and the trials."""
    wait_for_job(stack, job := stack.post("sweeps/", stations=stations, vary=GRID))
    finished_job = stack.get(f"jobs/{job}/")
    duration = datetime.fromisoformat(finished_job["finished_at"]) - datetime.fromisoformat(
        finished_job["created_at"]
    )
    return duration.total_seconds(), stack.get(f"sweeps/{finished_job['result']['sweep']}/")["trials"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stations", type=int, default=12)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    stations = [f"S{number}" for number in range(options.stations)]
    one_worker_times, two_worker_times = [], []
    with (
        tempfile.TemporaryDirectory() as directory,
        run_agency_stack(directory, ["worker", "web"], durable=True) as stack,
    ):
        stack.wait_for_result(stack.upload(make_measurement_csv(stations, 240)))
        stack.wait_for_jobs()
        for _round in range(options.rounds):
            one, trials = measure_sweep(stack, stations)
            stack.start("worker", name="second")
            measure_sweep(stack, stations[:1])  # while the second worker starts
            two, repeated_trials = measure_sweep(stack, stations)
            stack.kill("second")
            assert repeated_trials == trials, "two workers gave other results than one"
            print(f"one worker {one:.1f} s, two {two:.1f} s", file=sys.stderr)
            one_worker_times.append(one)
            two_worker_times.append(two)
    one, two = min(one_worker_times), min(two_worker_times)
    print(f"{len(trials)} fits: one worker {one:.1f} s, two {two:.1f} s, {one / two:.2f} times as fast")


if __name__ == "__main__":
    main()
