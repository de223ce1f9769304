"""A year of one sensor's deliveries on a simulated clock, and the same readings imported at once.

Each runs in a process of its own, on SQLite, with an observed and a forecast alert rule.
"""

import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, tzinfo
from io import StringIO
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

import django
import pandas as pd

from benchmarks.live import sensors
from benchmarks.scale.work import TableEntry
from waterquality.console import configure_environment

STATION, SEED = "L00", 3
EARLY_DAYS = 30  # when the pages are first timed
# To save time, the jobs of six hours run together, as in a busy queue. In the last days, of which every
# delivery and forecast may be kept, they run after each delivery.
DELIVERIES_PER_JOB_RUN, UNCOMPRESSED_DAYS = 24, 8
PAGE_REPEATS = 7
PAGES = (
    *("/", "/activity/", "/imports/", "/jobs/", "/alerts/", f"/stations/{STATION}/", f"/values/{STATION}/"),
    *(f"/track-record/{STATION}/", f"/readings/{STATION}/"),
    *("/api/v1/imports/", f"/api/v1/stations/{STATION}/forecast/", "/api/v1/forecasts/?history=true"),
)


class SimulatedClock(datetime):
    """Replaces `datetime` in `django.utils.timezone`, from which the product takes the time."""

    offset = pd.Timedelta(0).to_pytimedelta()

    @classmethod
    def now(cls, tz: tzinfo | None = None) -> Any:
        return datetime.now(tz) + cls.offset


class SensorInstallation:
    """The product in this process, with an admin's browser and token."""

    def __init__(self, directory: Path) -> None:
        os.environ.update(WATERQUALITY_DATA_DIR=str(directory), DATABASE_URL="", REDIS_URL="")
        os.environ["WATERQUALITY_RATE_LIMIT"] = "1000000"
        configure_environment()
        django.setup()
        from django.test import Client

        from core.accounts.models import Token, User
        from core.jobs.scheduler import Scheduler
        from stations.models import Station
        from waterquality.database import prepare_database

        prepare_database()
        self.directory, self.scheduler = directory, Scheduler()
        self.user = User.objects.create_user("timer", role="admin")
        authorization = f"Bearer {Token.issue(self.user, 'logger')}"
        self.client = Client(SERVER_NAME="localhost", headers={"Authorization": authorization})
        Station.objects.create(code=STATION, latitude=39, longitude=31)
        for kind in ("observed", "forecast"):
            self.post("alert-rules", {"kind": kind})

    def post(self, route: str, body: object) -> None:
        response = self.client.post(f"/api/v1/{route}/", body, content_type="application/json")
        assert response.status_code == 201, response.content

    def run_jobs(self) -> None:
        from core.jobs.models import Job, Status
        from core.jobs.runner import run_next_job

        self.scheduler.run_round()
        while run_next_job():
            pass
        assert not (failed := Job.objects.filter(status=Status.FAILED)), failed.values("kind", "error")

    def measure_pages(self) -> dict[str, float]:
        """Return each page's least CPU time, in milliseconds."""
        self.client.force_login(self.user)
        milliseconds = dict.fromkeys(PAGES, float("inf"))
        for page in PAGES * PAGE_REPEATS:
            started = time.process_time()
            assert self.client.get(page).status_code == 200, page
            milliseconds[page] = min(milliseconds[page], 1000 * (time.process_time() - started))
        return milliseconds

    def measure_size(self) -> int:
        """Return the bytes of the data directory, free pages included."""
        from django.db import connection

        connection.close()  # which empties the write-ahead log
        return sum(path.stat().st_size for path in self.directory.rglob("*") if path.is_file())


def get_times(day_count: int) -> pd.DatetimeIndex:
    start = sensors.get_midnight(day_count)
    return pd.date_range(start, periods=day_count * sensors.READINGS_PER_DAY, freq=sensors.INTERVAL)


def deliver_readings(directory: Path, day_count: int) -> tuple[int, dict[str, float], dict[str, float]]:
    """Return the final size, and the pages' times after `EARLY_DAYS` and at the end."""
    times = get_times(day_count)
    values = sensors.simulate_oxygen(SEED, times)
    with patch("django.utils.timezone.datetime", SimulatedClock):
        installation = SensorInstallation(directory)
        for index, moment in enumerate(times):
            SimulatedClock.offset = moment.to_pydatetime().replace(tzinfo=UTC) - datetime.now(UTC)
            rows = slice(index, index + 1)
            installation.post("measurements", sensors.build_delivery(STATION, times[rows], values[rows]))
            day, reading = divmod(index + 1, sensors.READINGS_PER_DAY)
            if day >= day_count - UNCOMPRESSED_DAYS or not reading % DELIVERIES_PER_JOB_RUN:
                installation.run_jobs()
            if not reading and day == EARLY_DAYS:
                early_times = installation.measure_pages()
            if not reading and not day % EARLY_DAYS:
                print(f"day {day}: {time.process_time():.0f} s of CPU", file=sys.stderr)
        return installation.measure_size(), early_times, installation.measure_pages()


def import_readings(directory: Path, day_count: int) -> int:
    """Return the size after one import and its forecasts."""
    from django.core.management import call_command

    installation = SensorInstallation(directory / "data")
    sensors.write_readings(directory / "year.csv", {STATION: SEED}, get_times(day_count))
    call_command("import_measurements", directory / "year.csv", stdout=StringIO(), stderr=StringIO())
    installation.run_jobs()
    return installation.measure_size()


def measure_year(directory: Path, day_count: int) -> Iterator[TableEntry]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        imported_size = pool.submit(import_readings, directory / "imported", day_count).result()
        size, early, late = pool.submit(deliver_readings, directory / "delivered", day_count).result()
    yield "The readings imported at once", f"{imported_size / 1e6:.1f} MB"
    delivery_count = day_count * sensors.READINGS_PER_DAY
    yield f"After {delivery_count:,} deliveries", f"{size / 1e6:.1f} MB, {size / imported_size:.2f} times"
    for page in PAGES:
        yield f"`{page}`, on day {EARLY_DAYS} and at the end", f"{early[page]:.0f} ms, {late[page]:.0f} ms"
