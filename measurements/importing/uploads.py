"""The files of a batch, stored compressed: the uploads and the generated CSV reports."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from core.common.exceptions import DomainError
from measurements.importing.messages import format_message
from measurements.importing.versions import decode_file
from measurements.models import ImportBatch, Original
from measurements.parsing import limits
from measurements.parsing.types import Message
lazy from measurements.store.sql import open_binary_cursor

EXCLUSIONS_FILE_NAME = "left-out.csv"
CHANGES_FILE_NAME = "changes.csv"
_ARCHIVE_SIGNATURES = (b"\x1f\x8b", b"PK")
_CHUNK_SIZE = 1 << 16
_MAX_LITERAL_BYTES = 1 << 20


@dataclass(frozen=True)
class IncomingFile:
    name: str
    size: int  # 0 if unknown before reading
    chunks: Iterable[bytes]


def compress_uploads(files: list[IncomingFile]) -> list[Original]:
    """Return unsaved originals. Files past the limits are refused before they are read."""
    if len(files) > limits.MAX_FILES:
        raise DomainError(format_message(Message("too_many_files", {"most": limits.MAX_FILES})))
    size_error = DomainError(
        format_message(Message("too_large", {"most": limits.MAX_BYTES // limits.MEGABYTE}))
    )
    if sum(file.size for file in files) > limits.MAX_BYTES:
        raise size_error
    total_size = 0

    def limit_size(chunks: Iterable[bytes]) -> Iterator[bytes]:
        nonlocal total_size
        for chunk in chunks:
            total_size += len(chunk)
            if total_size > limits.MAX_BYTES:
                raise size_error
            yield chunk

    return [_compress_file(file.name, limit_size(file.chunks)) for file in files]


def compress_report(name: str, chunks: Iterable[str]) -> Original:
    original = _compress_file(name, map(str.encode, chunks))
    original.is_report = True
    return original


def _compress_file(name: str, chunks: Iterable[bytes]) -> Original:
    digest, compressor, parts, size = hashlib.sha256(), None, [], 0
    for chunk in chunks:
        compressor = compressor or zlib.compressobj(0 if chunk.startswith(_ARCHIVE_SIGNATURES) else 1)
        size += len(chunk)
        digest.update(chunk)
        parts.append(compressor.compress(chunk))
    content = b"".join([*parts, compressor.flush()]) if compressor else zlib.compress(b"")
    name = name.encode(errors="replace").decode().replace("\0", "")
    return Original(name=name, size=size, digest=digest.hexdigest(), content=content)


def save_original(original: Original, batch: ImportBatch) -> None:
    """Call in a transaction. Large content is sent apart: as a literal it takes several times its size."""
    content, original.batch = original.content, batch
    if len(content) <= _MAX_LITERAL_BYTES:
        original.save()
        return
    original.content = b""
    original.save()
    original.content = content
    with open_binary_cursor() as cursor:
        cursor.execute(
            f"UPDATE {Original._meta.db_table} SET content = %s WHERE id = %s", [content, original.pk]
        )


def list_uploads(batch: ImportBatch) -> list[Original]:
    """Return the uploads with `content` deferred, so that only one at a time is in memory."""
    return list(batch.originals.filter(is_report=False).defer("content").order_by("pk"))


def load_content(original: Original) -> bytes:
    """Return the compressed content, without caching it on a deferred instance."""
    base_id: int | None
    if "content" in original.get_deferred_fields():
        content, base_id = Original.objects.values_list("content", "base").get(pk=original.pk)
    else:
        content, base_id = original.content, original.base_id
    return zlib.compress(decode_file(original.pk), 1) if base_id else bytes(content)


def decompress_files(originals: Iterable[Original]) -> Iterator[tuple[str, Iterator[bytes]]]:
    for original in originals:
        yield original.name, stream_file(original)


def stream_file(original: Original) -> Iterator[bytes]:
    decompressor, content = zlib.decompressobj(), memoryview(load_content(original))
    for start in range(0, len(content), _CHUNK_SIZE):
        yield decompressor.decompress(content[start : start + _CHUNK_SIZE])
