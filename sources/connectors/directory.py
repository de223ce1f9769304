"""New and changed files in a directory under `settings.SOURCE_DIRECTORY`. They are only read."""

import time
from fnmatch import fnmatch
from pathlib import Path
from typing import TypedDict

from django.conf import settings

from core.common.outbound import MEGABYTE
from sources.connectors import base
from sources.connectors.text_files import strip_partial_line
from sources.exceptions import SourceError
from sources.models import Source

SETTLE_SECONDS = 10  # without a write, before a file is read
PARTIAL_LINE_SECONDS = 300  # without a write, before a last line with no terminator counts as complete
MAX_FILES_PER_PULL = 50
TEMPORARY_PATTERNS = (
    ".*",
    "~*",
    "*~",
    "*.tmp",
    "*.temp",
    "*.part",
    "*.partial",
    "*.filepart",
    "*.crdownload",
)


class FileState(TypedDict, total=False):
    signature: list[int]  # size and modification time, once the whole file has been delivered
    digest: str  # of the content last delivered
    postponed_at: float


def resolve_directory(directory: str) -> Path:
    """Return the real path of `directory`, which must lie under the root that the operator has set."""
    if not settings.SOURCE_DIRECTORY:
        raise SourceError("no_root_directory")
    root = Path(settings.SOURCE_DIRECTORY).resolve()
    path = (root / directory).resolve()
    if not path.is_relative_to(root):
        raise SourceError("outside_root_directory")
    return path


def fetch_files(source: Source) -> base.FetchResult:
    try:
        signatures = _list_files(source)
    except OSError:
        raise SourceError("unreadable_path", name=source.directory or ".") from None
    states: dict[str, FileState] = {}
    result, byte_count = base.FetchResult(states), 0
    for path in sorted(signatures, key=lambda path: (signatures[path][1], path), reverse=source.is_draft):
        name = path.name.encode(errors="backslashreplace").decode()
        state = states[name] = source.cursor.get(name, {}).copy()
        if state.get("signature") == signatures[path]:
            continue
        if (
            len(result.files) >= (1 if source.is_draft else MAX_FILES_PER_PULL)
            or byte_count > base.MAX_FILE_BYTES
        ):
            result.resume_after = 0
            continue
        try:
            content = _read_settled_content(path, signatures[path], state, is_preview=source.is_draft)
        except OSError:
            result.error = SourceError("unreadable_path", name=name)
            continue
        except OverflowError:
            result.error = SourceError("file_too_large", name=name, megabytes=base.MAX_FILE_BYTES / MEGABYTE)
            continue
        if state.get("signature") != signatures[path] and result.resume_after is None:
            result.resume_after = SETTLE_SECONDS
        if content.strip() and (digest := base.compute_digest(content)) != state.get("digest"):
            state["digest"] = digest
            result.files.append((name, content))
            byte_count += len(content)
    return result


def _list_files(source: Source) -> dict[Path, list[int]]:
    """Return the signature of each matching regular file. A link that leaves the root is skipped."""
    root, pattern = resolve_directory(""), source.pattern.lower() or "*"
    return {
        path: _get_signature(path)
        for path in resolve_directory(source.directory).iterdir()
        if fnmatch(path.name.lower(), pattern)
        and not any(fnmatch(path.name.lower(), temporary) for temporary in TEMPORARY_PATTERNS)
        and path.is_file()
        and (not path.is_symlink() or path.resolve().is_relative_to(root))
    }


def _get_signature(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def _read_settled_content(path: Path, signature: list[int], state: FileState, *, is_preview: bool) -> bytes:
    """Return the part of the file that is known to be complete, and update `state`."""
    size, modified_ns = signature
    if size > base.MAX_FILE_BYTES:
        raise OverflowError
    now = time.time()
    postponed_seconds = now - state.setdefault("postponed_at", now)
    age = now - modified_ns / 1e9
    if age < -SETTLE_SECONDS:  # the writer's clock is ahead
        age = postponed_seconds
    # A file that is appended to continuously never settles, so its complete lines are taken at intervals.
    if age < SETTLE_SECONDS and postponed_seconds < PARTIAL_LINE_SECONDS and not is_preview:
        return b""
    with path.open("rb") as file:
        content = file.read(size)
    if _get_signature(path) != signature:
        return b""
    complete_lines = strip_partial_line(content)
    if complete_lines != content and age < PARTIAL_LINE_SECONDS:
        return complete_lines
    del state["postponed_at"]
    state["signature"] = signature
    return content
