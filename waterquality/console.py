"""The `waterquality` command: Django's commands, on a database that is always ready."""

import atexit
import gc
import io
import os
import sys

import django
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import Error

from core.common.exceptions import DomainError, describe_outage
lazy from waterquality.database import prepare_database  # needs the settings

# Commands that must not create or migrate the database before they run.
WITHOUT_DATABASE = {
    "help",
    "version",
    "check",
    "makemigrations",
    "makemessages",
    "compilemessages",
    "restore",  # it may be the way back from a newer release
    "spectacular",
}


def configure_environment() -> None:
    """Set what must be in the environment before Django and NumPy load."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "waterquality.settings"
    # The matrices are small, and jobs run side by side: more threads only contend.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")


def main() -> None:
    configure_environment()
    arguments = sys.argv[1:]
    if arguments[:1] == ["serve"] and "--demo" in arguments:
        os.environ["WATERQUALITY_DEMO"] = "1"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")

    try:
        _run_command(arguments)
    except BrokenPipeError:
        # The reader has seen enough (`| head`); keep Python's last flush from complaining.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (DomainError, ImproperlyConfigured, Error, OSError, MemoryError) as error:
        reason = describe_outage(error) if apps.ready else None
        sys.exit(f"Error: {reason}\n{error}" if reason else f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run_command(arguments: list[str]) -> None:
    # Modules live as long as the process, so the collector need not traverse them: not now, and not at exit.
    gc.disable()
    try:
        django.setup()
    finally:
        gc.freeze()
        gc.enable()
    atexit.register(gc.freeze)
    if (
        arguments
        and arguments[0] not in WITHOUT_DATABASE
        and not {"-h", "--help", "--version"} & set(arguments)
    ):
        prepare_database()
    execute_from_command_line(["waterquality", *arguments])
