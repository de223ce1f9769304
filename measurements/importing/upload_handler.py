"""Django's upload handler opens a temporary file for each upload, and an import may exceed `ulimit -n`."""

import io
import os
import tempfile
from functools import cached_property
from typing import IO, Any

from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler


class SharedFileUploadHandler(FileUploadHandler):
    """Appends all files of a request to one temporary file, which is deleted with its last reference."""

    @cached_property
    def spool(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.spool.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        self.spool.flush()
        segment = _FileSegment(self.spool, self.spool.tell() - file_size, file_size)
        return UploadedFile(
            io.BufferedReader(segment), self.file_name, self.content_type, file_size, self.charset
        )


class _FileSegment(io.RawIOBase):
    """A read-only view of `size` bytes of `spool`, from `start`."""

    def __init__(self, spool: IO[bytes], start: int, size: int) -> None:
        self.spool, self.start, self.size, self.position = spool, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self.position, os.SEEK_END: self.size}
        self.position = max(origins[whence] + offset, 0)
        return self.position

    def readinto(self, buffer: Any) -> int:
        self.spool.seek(self.start + self.position)
        data = self.spool.read(max(min(len(buffer), self.size - self.position), 0))
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)

    def close(self) -> None:
        """Django closes all uploads of a request together, when it ends."""
        self.spool.close()
        super().close()
