"""Bytes to books: unpack what is packed, and tell workbooks from text by their content."""

import errno
import gzip
import io
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import IO

from measurements.parsing import limits
from measurements.parsing.io.delimited import read_text
from measurements.parsing.io.spreadsheet import read_workbook
from measurements.parsing.io.workbook import Workbook
from measurements.parsing.types import UnreadableFileError

_GZIP, _ZIP, _XLS = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_ARCHIVE_ERRORS = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)
_MAX_NESTING = 3
_BLOCK_SIZE = 1 << 20
_MAX_BYTES_IN_MEMORY = 8 << 20

type Content = bytes | Iterable[bytes]  # of a file: whole, or in blocks


class FileOpener:
    """Opens the files of one import, which share its limits."""

    def __init__(self) -> None:
        self.bytes_left = limits.MAX_BYTES
        self.files_left = limits.MAX_FILES
        self.cells_left = limits.MAX_CELLS
        self.skipped_members: list[UnreadableFileError] = []  # what an archive holds beside its tables

    def books(self, files: Iterable[tuple[str, Content]]) -> Iterator[Workbook]:
        for name, content in files:
            opened = list(self._open_file(name, [content] if isinstance(content, bytes) else content, 0))
            while opened:
                yield opened.pop(0)

    def _open_file(self, name: str, blocks: Iterable[bytes], depth: int) -> Iterator[Workbook]:
        self.files_left -= 1
        if self.files_left < 0:
            raise UnreadableFileError("too_many_files", most=limits.MAX_FILES)
        if depth > _MAX_NESTING:
            raise UnreadableFileError("damaged", file=name)
        try:
            with tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY) as file:
                for block in blocks:
                    self._check_size(file.tell() + len(block))
                    file.write(block)
                yield from self._open_content(name, file, depth)
        except _ARCHIVE_ERRORS as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise UnreadableFileError("damaged", file=name) from error

    def _open_content(self, name: str, file: IO[bytes], depth: int) -> Iterator[Workbook]:
        size = file.tell()
        file.seek(0)
        signature = file.read(len(_ZIP))
        file.seek(0)
        if signature.startswith(_GZIP):
            with gzip.GzipFile(fileobj=file, mode="rb") as stream:
                yield from self._open_file(name, _iter_blocks(stream), depth + 1)
        elif signature == _ZIP:
            yield from self._open_zip(name, file, depth)
        else:
            self._consume_bytes(size)
            yield self._read_table_file(name, file, is_workbook=signature == _XLS)

    def _open_zip(self, name: str, file: IO[bytes], depth: int) -> Iterator[Workbook]:
        with zipfile.ZipFile(file) as archive:
            members = [m for m in archive.infolist() if not m.is_dir()]
            size = sum(member.file_size for member in members)
            self._check_size(size)
            if _WORKBOOK_PARTS & set(archive.namelist()):
                self._consume_bytes(size)
                yield self._read_table_file(name, file, is_workbook=True)
                return
            for member in members:
                if any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(member.filename).parts):
                    continue
                with archive.open(member) as stream:
                    try:
                        inner = f"{name}/{member.filename}"
                        yield from self._open_file(inner, _iter_blocks(stream), depth + 1)
                    except UnreadableFileError as error:
                        if error.remark.kind not in ("empty", "not_a_table"):
                            raise
                        self.skipped_members.append(error)

    def _read_table_file(self, name: str, file: IO[bytes], *, is_workbook: bool) -> Workbook:
        file.seek(0)
        if is_workbook:
            workbook = read_workbook(name, file.read(), self.cells_left)
        else:
            workbook = read_text(name, file, self.cells_left)
        if lines := _join_single_column(workbook):
            workbook = read_text(name, io.BytesIO(lines), self.cells_left)
        self.cells_left -= sum(sheet.grid.size for sheet in workbook.sheets)
        if not any(sheet.cell_counts.any() for sheet in workbook.sheets):
            raise UnreadableFileError("empty", file=name)
        return workbook

    def _check_size(self, size: int) -> None:
        if size > self.bytes_left:
            raise UnreadableFileError("too_large", most=limits.MAX_BYTES // limits.MEGABYTE)

    def _consume_bytes(self, size: int) -> None:
        self._check_size(size)
        self.bytes_left -= size


def _iter_blocks(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    return iter(lambda: stream.read(_BLOCK_SIZE), b"")


def _join_single_column(workbook: Workbook) -> bytes:
    """A spreadsheet that expects another separator puts each line in one cell, and saves it so."""
    if len(workbook.sheets) != 1 or workbook.sheets[0].grid.shape[1] != 1:
        return b""
    cells = workbook.sheets[0].grid[:, 0]
    first = workbook.get_texts(cells[cells > 0][:20])
    if not any(sum(line.count(mark) > 1 for line in first) > 0.7 * len(first) for mark in ",;\t"):
        return b""
    return b"\n".join("\n".join(texts).encode() for _part, texts in workbook.iter_text_chunks(cells))
