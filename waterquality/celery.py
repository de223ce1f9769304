"""The Celery application. `waterquality worker` runs it, and so does `celery -A waterquality worker`."""

from typing import Any

import django
from celery import signals
from django.db import connection

from waterquality.console import configure_environment

configure_environment()
django.setup()

from core.jobs.broker import TASK_NAME, get_celery_app  # noqa: E402
from core.jobs.runner import load_handlers, run_next_job  # noqa: E402
from waterquality.database import prepare_database  # noqa: E402

prepare_database()
connection.close()  # the pool will fork
app = get_celery_app()


@app.task(name=TASK_NAME)
def run_queued_job(lane: str) -> None:
    run_next_job([lane])


@signals.worker_init.connect
def preload_handlers(**details: Any) -> None:
    """So that the pool's processes share the libraries."""
    load_handlers()
