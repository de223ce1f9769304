import os
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.conf import settings

from core.common.commands import BaseCommand
from core.common.exceptions import DomainError
from core.jobs.broker import CELERY_QUEUES
from core.jobs.local_workers import run_until_stdin_closes
from core.jobs.models import JobQueue
lazy from waterquality.celery import app


class Command(BaseCommand):
    help = "Run a Celery worker. It needs REDIS_URL: without a broker, `serve` runs the jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--quick", action="store_true", help="take only jobs that a user is waiting for")
        parser.add_argument("--processes", type=int, default=1, help="jobs at once, each on one core")
        parser.add_argument("--local", action="store_true", help=SUPPRESS)  # a child of `serve`

    def handle(self, *args: Any, quick: bool, processes: int, local: bool, **options: Any) -> None:
        job_queues = [JobQueue.QUICK.value] if quick else JobQueue.values
        if local:
            run_until_stdin_closes(job_queues)
        if not settings.REDIS_URL:
            raise DomainError("Set REDIS_URL. Without a broker, `serve` starts its own workers.")
        if not 1 <= processes <= 256:
            raise DomainError("--processes must be from 1 to 256.")
        os.environ["CELERY_SKIP_CHECKS"] = "1"

        queues = ",".join(CELERY_QUEUES[lane] for lane in job_queues)
        standalone_options = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.worker_main(
            ["--quiet", "worker", f"--queues={queues}", f"--concurrency={processes}", *standalone_options]
        )
