"""Temporary directories that do not outlive a killed process for long."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PREFIX = ".unfinished-"
LOCK_NAME = "owner.lock"


@contextmanager
def create_scratch_directory(parent: Path) -> Iterator[Path]:
    """Yield a new directory in `parent`, locked while in use, after deleting the abandoned ones there."""
    delete_abandoned_directories(parent)
    with tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent) as name, FileLock(Path(name, LOCK_NAME)):
        yield Path(name)


def delete_abandoned_directories(parent: Path) -> None:
    """Delete the scratch directories in `parent` whose process has ended."""
    for directory in parent.glob(f"{PREFIX}*/"):
        with suppress(OSError):  # including the lock's timeout: the directory is in use
            # A directory with no content may be new, and not locked yet.
            if any(path.name != LOCK_NAME for path in directory.iterdir()):
                with FileLock(directory / LOCK_NAME, timeout=0):
                    pass
                shutil.rmtree(directory)
