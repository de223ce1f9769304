import threading
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from core.common.commands import BaseCommand, exit_on_sigterm
from core.common.exceptions import DomainError
from core.jobs import broker, scheduler
from core.jobs.models import JobQueue


class Command(BaseCommand):
    help = "Run again the jobs whose worker died, and send again those that Redis lost."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--check", action="store_true", help="only see that the database and Redis answer"
        )

    def handle(self, *args: Any, check: bool, **options: Any) -> None:
        if not check:
            exit_on_sigterm(status=0)
            scheduler.run_scheduler(threading.Event())
        elif settings.REDIS_URL and broker.count_pending_messages(JobQueue.QUICK) is None:
            raise DomainError("Redis does not answer at REDIS_URL.")
