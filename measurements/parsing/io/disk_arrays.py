"""The grid and the texts of a large file, kept in a temporary file."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from measurements.parsing.spool import open_temporary_file

_TERMINATOR = "\0"  # which no cell contains


class ArrayFile:
    """Holds several arrays, so that a workbook needs one file descriptor."""

    def __init__(self) -> None:
        self.stream = open_temporary_file(self)
        self.size = 0

    def write_bytes(self, offset: int, data: bytes) -> None:
        self.stream.seek(offset)
        self.stream.write(data)
        self.stream.flush()

    def allocate_array(self, shape: tuple[int, ...], dtype: type[np.generic]) -> DiskArray:
        array = DiskArray(self, self.size, shape, np.dtype(dtype))
        self.size += array.size * array.dtype.itemsize
        return array


@dataclass(frozen=True)
class DiskArray:
    """A column-major array. It is mapped only while it is indexed, so its pages do not stay resident."""

    file: ArrayFile
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        mapped = np.memmap(self.file.stream, self.dtype, "r", self.offset, self.shape, "F")
        selected = np.asarray(mapped)[key]
        return selected.copy("K") if np.may_share_memory(selected, mapped) else selected

    def write_rows(self, start: int, rows: np.ndarray) -> None:
        """Unlike a write through a mapping, this raises OSError on a full disk."""
        for index, column in enumerate(np.atleast_2d(rows.T)):
            offset = self.offset + (index * len(self) + start) * self.dtype.itemsize
            self.file.write_bytes(offset, column.astype(self.dtype).tobytes())


@dataclass(frozen=True)
class DiskTexts:
    content: DiskArray  # the result of `encode_texts`
    starts: DiskArray  # the offset of each text in `content`, and then its length

    def __len__(self) -> int:
        return len(self.starts) - 1

    def get_sizes(self, indices: np.ndarray) -> np.ndarray:
        """Return the length of each text in UTF-8, without decoding it."""
        return np.diff(self.starts[np.stack([indices, indices + 1])], axis=0)[0] - len(_TERMINATOR)

    def get_texts(self, indices: np.ndarray) -> list[str]:
        starts, stops = self.starts[np.stack([indices, indices + 1])].astype(np.int64)
        lengths = stops - starts
        offsets = np.repeat(stops - lengths.cumsum(), lengths)
        offsets += np.arange(len(offsets))
        return decode_texts(self.content[offsets].tobytes())


def decode_texts(content: bytes) -> list[str]:
    return content.decode().split(_TERMINATOR)[:-1]


def encode_texts(texts: Iterable[str]) -> tuple[bytes, np.ndarray]:
    """Return the texts in UTF-8, each followed by a terminator, and the offset at which each ends."""
    content = _TERMINATOR.join([*texts, ""]).encode()
    return content, np.flatnonzero(np.frombuffer(content, np.uint8) == ord(_TERMINATOR)) + 1
