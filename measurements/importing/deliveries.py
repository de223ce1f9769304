"""Values that a logger sends in a request. They are imported like a file in the product's own form.

The request itself is not kept: its values are the batch's rows.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from django.utils.translation import gettext as _

from core.accounts.models import Token, User
from core.common.exceptions import DomainError
from core.common.export import generate_csv_chunks
from measurements import store
from measurements.importing import reports, uploads
from measurements.importing.incremental import IncrementalImport
from measurements.importing.plain_values import DeliveredValue, read_plain_values
from measurements.importing.services import format_batch_name
from measurements.models import ImportBatch
from measurements.parsing.types import ImportOptions

COLUMNS = ("station", "date", "parameter", "value", "unit", "qualifier", "depth")
FILE_NAME = "delivery.csv"
WAIT_TIMEOUT_SECONDS = 20

# While a long import holds the write lock, only one server thread waits for it without a timeout.
_delivery_lock = threading.Lock()


@dataclass(frozen=True)
class DeliveryResult:
    batch_id: int | None  # None if every value was stored already
    counts: Mapping[str, int]


def store_delivery(rows: Sequence[DeliveredValue], user: User, token: Token | None) -> DeliveryResult:
    """Store all of `rows` or raise `DomainError`. Raises `TimeoutError` if other deliveries block it."""
    codes = list(dict.fromkeys(row["station"] for row in rows))
    batch = ImportBatch(
        name=format_batch_name(codes, token.name if token else user.username),
        user=user,
        sender=f"token:{token.pk}" if token else f"user:{user.pk}",
    )
    with _acquire_delivery_lock(), store.acquire_write_lock():
        counts = _store_plain_values(rows, batch) or _import_as_file(rows, batch)
    return DeliveryResult(batch.pk, counts)


def _store_plain_values(rows: Sequence[DeliveredValue], batch: ImportBatch) -> Mapping[str, int] | None:
    """Return the counts, or None if `rows` need the parser or revise a stored value."""
    if not (plain := read_plain_values(rows)):
        return None
    if not (addition := store.plan_addition(plain.columns, plain.zones, drops_repeats=True)):
        return None
    read_count, new_count = len(plain.columns["time"]), len(addition.rows["time"])
    counts = {
        "read": read_count,
        "new": new_count,
        "unchanged": read_count - new_count,
        "skipped": len(rows) - read_count,
        "flagged": int((addition.rows["flag"] != "").sum()),
    }
    if new_count:
        batch.report = {"counts": {name: count for name, count in counts.items() if count}}
        store.publish_addition(batch, addition)
    return counts


def _import_as_file(rows: Sequence[DeliveredValue], batch: ImportBatch) -> Mapping[str, int]:
    chunks = generate_csv_chunks(COLUMNS, ([row.get(column) for column in COLUMNS] for row in rows))
    files = uploads.compress_uploads([uploads.IncomingFile(FILE_NAME, 0, map(str.encode, chunks))])
    parsed = IncrementalImport(files, ImportOptions(decimal="point"))
    parsed.ignores_repeated_files = False
    if parsed.has_no_results:
        return parsed.report["counts"]
    if parsed.has_unreadable_results:
        lines = [_("Nothing was stored."), *reports.summarize_problems(parsed.report)]
        raise DomainError(" ".join(lines))
    if parsed.reading.doubts:
        raise DomainError(" ".join(ambiguity["message"] for ambiguity in parsed.report["doubts"]))
    if parsed.drop_stored_values():
        batch.save()
        parsed.store_batch(batch, lambda _progress: None, lambda: None)
    return parsed.report["counts"]


@contextmanager
def _acquire_delivery_lock() -> Iterator[None]:
    if not _delivery_lock.acquire(timeout=WAIT_TIMEOUT_SECONDS):
        raise TimeoutError
    try:
        yield
    finally:
        _delivery_lock.release()
