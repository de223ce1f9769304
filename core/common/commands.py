import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.core.management import base
lazy from tqdm import tqdm


class BaseCommand(base.BaseCommand):
    # The checks import every view, which would double the time of a small command. CI runs them.
    requires_system_checks = []

    def write_stderr(self, message: str) -> None:
        """Messages go to standard error, so that standard output holds results alone."""
        self.stderr.write(message, style_func=str)


def exit_on_sigterm(status: int = 128 + signal.SIGTERM) -> None:
    """Turn SIGTERM into SystemExit with `status`, so that cleanup code runs."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(status))


@contextmanager
def show_progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Takes the fraction done, and draws on standard error when that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _fraction: None
        return
    with tqdm(desc=title, total=1.0, leave=False, bar_format="{l_bar}{bar}| {elapsed}") as bar:

        def update_progress(fraction: float) -> None:
            bar.update(fraction - bar.n)

        yield update_progress
