"""Workers for an installation with no broker: child processes of `serve`, which `wakeup` notifies."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from django.conf import settings
from django.db import Error, connection

from core.jobs import wakeup
from core.jobs.runner import load_handlers, run_next_job

logger = logging.getLogger(__name__)
IDLE_TIMEOUT_SECONDS = 30  # jobs still run if neither their creator nor a scheduler sends a notification
RESTART_DELAY_SECONDS = 5


def run_until_stdin_closes(queues: Sequence[str]) -> NoReturn:
    """The parent holds our standard input, so it closes however the parent ends."""

    def exit_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        listener.unregister()
        os._exit(0)

    load_handlers()
    wakeup.delete_stale_registrations()
    listener = wakeup.Listener(queues)
    listener.register()
    threading.Thread(target=exit_with_parent, daemon=True).start()
    while True:
        try:
            if not run_next_job(queues):
                listener.wait(IDLE_TIMEOUT_SECONDS)
        except Error as error:
            logger.warning("The worker is waiting for the database: %s", error)
            connection.close()
            time.sleep(1)


@contextmanager
def run_local_workers(count: int) -> Iterator[None]:
    """Keep `count` workers alive for all jobs, and one more for the quick queue."""
    stop_event, children = threading.Event(), set[subprocess.Popen[bytes]]()
    # Workers import this copy of the package, and keep the working directory: settings may be relative to it.
    import_paths = [str(settings.BASE_DIR), os.environ.get("PYTHONPATH")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, import_paths))}

    def supervise_worker(*options: str) -> None:
        command = [sys.executable, "-P", "-m", "waterquality", "worker", "--local", *options]
        while not stop_event.is_set():
            try:
                with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as child:
                    children.add(child)
                    if stop_event.is_set():  # since the loop's test
                        child.terminate()
                    child.wait()
                    children.remove(child)
            except OSError as error:
                logger.error("A worker could not be started: %s", error)
                stop_event.wait(RESTART_DELAY_SECONDS)

    supervisors = [
        threading.Thread(target=supervise_worker, args=options) for options in [["--quick"], *[[]] * count]
    ]
    for supervisor in supervisors:
        supervisor.start()
    try:
        yield
    finally:
        stop_event.set()
        for child in children.copy():
            child.terminate()
        for supervisor in supervisors:
            supervisor.join()
        wakeup.delete_stale_registrations()
