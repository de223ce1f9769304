"""Notifying Celery workers through Redis.

A message names a queue, not a job: the worker that receives it runs that queue's next job.
All messages can therefore be rebuilt from the Job table, and a duplicate message is harmless.
"""

import logging
import ssl
from functools import cache

from django.conf import settings
lazy from celery import Celery  # slow to import, and most commands never send
lazy from kombu.exceptions import KombuError
lazy from redis import Redis, RedisError

logger = logging.getLogger(__name__)
TASK_NAME = "waterquality.work"
CELERY_QUEUES = {"quick": "waterquality.quick", "bulk": "waterquality.bulk"}
TIMEOUTS = {"socket_connect_timeout": 1, "socket_timeout": 2}  # a request never hangs on the broker


@cache
def get_celery_app() -> Celery:

    app = Celery("waterquality", broker=settings.REDIS_URL)
    app.conf.update(
        task_queues={name: {"routing_key": name} for name in CELERY_QUEUES.values()},
        task_default_queue=CELERY_QUEUES["bulk"],
        task_ignore_result=True,
        # A busy worker must hold no message that an idle one could act on.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_max_memory_per_child=1_000_000,  # kB: give back what a large import took
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    if settings.REDIS_URL.startswith("rediss://"):  # Celery's default gives the password to any certificate
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    return app


def notify_workers(queue: str, job_count: int = 1) -> None:
    """Send a message for each job. If Redis is down, the scheduler sends them later."""

    app = get_celery_app()
    try:
        with app.connection_for_write(transport_options=TIMEOUTS | {"max_retries": 0}) as connection:
            for _job in range(job_count):
                app.send_task(
                    TASK_NAME, [queue], queue=CELERY_QUEUES[queue], connection=connection, retry=False
                )
    except (KombuError, RedisError, OSError) as error:
        logger.warning("Jobs are waiting for the broker: %s", error)


def count_pending_messages(queue: str) -> int | None:
    """Return the number of unconsumed messages in `queue`, or None if Redis is unreachable."""

    try:
        with Redis.from_url(settings.REDIS_URL, **TIMEOUTS) as redis:
            return int(redis.llen(CELERY_QUEUES[queue]))
    except RedisError:
        return None
