"""The versions of a file that is sent again and again. The newest is stored whole, the others as deltas.

A delta is a Zstandard frame whose dictionary is the content of its `Original.base`.
"""

import zlib
from collections.abc import Collection
from compression import zstd
from itertools import takewhile

from django.db.models import F, Subquery

from measurements.models import BatchState, Confirmation, ImportBatch, Measurement, Original

MAX_FILE_BYTES = 32 << 20  # two versions are in memory at once
MAX_VERSION_COUNT = 1000  # bounds the time to decode the oldest version
MAX_DELTA_RATIO = 0.5  # of the compressed size; a larger delta is of an unrelated file
_MIN_DICTIONARY_BYTES = 8  # a requirement of `zstd.ZstdDict`
_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.window_log: 26,  # holds both versions
    zstd.CompressionParameter.enable_long_distance_matching: 1,
}


def decode_file(pk: int) -> bytes:
    """Return the uncompressed content of an `Original`."""
    rows = _load_chain(pk)
    content = zlib.decompress(rows.pop()[1])
    for _pk, delta in reversed(rows):
        content = zstd.decompress(delta, zstd.ZstdDict(content, is_raw=True).as_prefix)
    return content


def encode_previous_versions(batch: ImportBatch) -> None:
    """Replace the uploads that `batch` resends by deltas against its own, where that is smaller.

    Call in the transaction that publishes `batch`: only a batch that is never deleted can be a base.
    """
    if not (previous_batch_id := _find_previous_batch(batch)):
        return
    uploads = Original.objects.filter(
        is_report=False,
        batch__state=BatchState.PUBLISHED,
        size__range=(_MIN_DICTIONARY_BYTES, MAX_FILE_BYTES),
    )
    files, previous_files = (
        dict(uploads.filter(batch=pk).values_list("name", "pk")) for pk in (batch.pk, previous_batch_id)
    )
    if len(files) == len(previous_files) == 1:  # an export may have its date in its name
        previous_files = dict(zip(files, previous_files.values(), strict=True))
    for name in sorted(files.keys() & previous_files.keys()):
        # A resend with no new values may have replaced that version already.
        previous = Original.objects.get(pk=_load_chain(previous_files[name])[-1][0])
        if previous.pk == files[name] or previous.version_count >= MAX_VERSION_COUNT:
            continue
        delta = _encode_delta(zlib.decompress(previous.content), decode_file(files[name]))
        if len(delta) < MAX_DELTA_RATIO * len(previous.content):
            Original.objects.filter(pk=previous.pk).update(content=delta, base=files[name])
            Original.objects.filter(pk=files[name]).update(version_count=previous.version_count + 1)


def delete_versions(ids: Collection[int]) -> None:
    """Delete these originals. Those that are decoded from one are encoded again. Call in a transaction."""
    dependents = Original.objects.filter(base__in=ids).exclude(pk__in=ids)
    for pk in list(dependents.values_list("pk", flat=True)):
        content = decode_file(pk)
        chain_ids = [base_id for base_id, _content in _load_chain(pk)[1:]]
        deleted_count = len(list(takewhile(ids.__contains__, chain_ids)))
        base_id = next(iter(chain_ids[deleted_count:]), None)
        Original.objects.filter(pk=chain_ids[-1]).update(version_count=F("version_count") - deleted_count)
        encoded = _encode_delta(content, decode_file(base_id)) if base_id else zlib.compress(content)
        Original.objects.filter(pk=pk).update(content=encoded, base=base_id)
    Original.objects.filter(pk__in=ids).delete()


def _find_previous_batch(batch: ImportBatch) -> int | None:
    """Return the id of the previous resend, or else of the batch with the value before one of its own."""
    same_batch = ImportBatch.objects.filter(pk=batch.pk)
    resends = ImportBatch.objects.filter(resend_chain=Subquery(same_batch.values("resend_chain")[:1]))
    if pk := resends.exclude(pk=batch.pk).order_by("-published_at").values_list("pk", flat=True).first():
        return pk
    held_ids = Confirmation.objects.filter(batch=batch).order_by("-first_id").values("last_id")[:1]
    rows = Measurement.objects.values_list("batch", flat=True)
    if pk := rows.filter(pk=Subquery(held_ids)).first():
        return pk
    if not (row := next(iter(Measurement.objects.filter(batch=batch)[:1]), None)):
        return None
    earlier = rows.filter(station=row.station_id, parameter=row.parameter_id, time__lte=row.time)
    return earlier.exclude(batch=batch).order_by("-time").first()


def _encode_delta(content: bytes, base: bytes) -> bytes:
    return zstd.compress(content, options=_OPTIONS, zstd_dict=zstd.ZstdDict(base, is_raw=True).as_prefix)


def _load_chain(pk: int) -> list[tuple[int, bytes]]:
    """Return the id and stored content of an original, of its base and so on. The last one is whole."""
    table = Original._meta.db_table
    rows = Original.objects.raw(
        f"""WITH RECURSIVE chain (id, base_id, depth) AS (
                SELECT id, base_id, 0 FROM {table} WHERE id = %s
                UNION ALL SELECT o.id, o.base_id, depth + 1 FROM {table} o JOIN chain ON o.id = chain.base_id)
            SELECT o.id, o.content FROM chain JOIN {table} o ON o.id = chain.id ORDER BY depth""",
        [pk],
    )
    return [(row.pk, bytes(row.content)) for row in rows]
