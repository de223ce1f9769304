"""A file as grids of numbers that point into one list of texts.

Monitoring data repeats itself, so each distinct text is understood once and the result is spread
over the cells by indexing. Text 0 is the empty cell.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from measurements.parsing import limits
from measurements.parsing.io.disk_arrays import DiskArray, DiskTexts

type Codes = NDArray[np.int32]
type Mask = NDArray[np.bool_]
type Floats = NDArray[np.float64]
type Grid = Codes | DiskArray  # `grid[:]` loads all of it
TEXT = np.dtypes.StringDType()

_CHUNK_SIZE = 100_000
_GUARDED = re.compile(r"'+[=+\-@\t\r]")  # the export's apostrophe before what looks like a formula
_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\ufeff]")


@dataclass(frozen=True)
class Sheet:
    name: str  # "" in a text file
    grid: Grid
    lengths: Grid | None = None  # the number of fields on each line of a text file

    def count_cells(self, first_column: int, rows: np.ndarray) -> NDArray[np.int16]:
        """Return for each of the ascending `rows` its number of nonempty cells from `first_column` on."""
        counts = np.empty(len(rows), np.int16)
        step = limits.PART_SIZE // self.grid.shape[1] + 1
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            cells = self.grid[block[0] : block[-1] + 1, first_column:]
            counts[start : start + step] = np.count_nonzero(cells, axis=1)[block - block[0]]
        return counts

    @cached_property
    def cell_counts(self) -> NDArray[np.int16]:
        return self.count_cells(0, np.arange(len(self.grid), dtype=np.int32))


@dataclass
class Workbook:
    name: str
    texts: np.ndarray | DiskTexts
    sheets: list[Sheet]
    numbers: Floats | None = None  # by text: the value of a workbook's number cell, else NaN
    separator: str = ""
    _added: dict[str, int] = field(default_factory=dict)
    _added_texts: list[str] = field(default_factory=list)

    def add_text(self, text: str) -> int:
        """A code for a text that stands in no cell of its own."""
        if text and text not in self._added:
            self._added[text] = len(self.texts) + len(self._added)
            self._added_texts.append(text)
        return self._added.get(text, 0)

    def get_texts(self, codes: np.ndarray) -> list[str]:
        size = len(self.texts)
        indices = np.where(codes < size, codes, 0)
        texts = (
            self.texts.get_texts(indices)
            if isinstance(self.texts, DiskTexts)
            else self.texts[indices].tolist()
        )
        for position in np.flatnonzero(codes >= size):
            texts[position] = self._added_texts[codes[position] - size]
        return texts

    def get_text(self, code: int) -> str:
        return self.get_texts(np.array([code]))[0]

    def find_distinct(self, codes: Codes) -> tuple[Codes, Codes]:
        """The codes that occur, and the position of each cell's code among them."""
        seen = np.zeros(len(self.texts) + len(self._added), bool)
        seen[codes] = True
        used, positions = np.flatnonzero(seen).astype(np.int32), np.empty(len(seen), np.int32)
        positions[used] = np.arange(len(used), dtype=np.int32)
        return used, positions[codes]

    def find_text(self, codes: Codes, text: str) -> list[int]:
        """Return the indices of the cells that hold exactly `text` in the file."""
        indices = []
        for start in range(0, len(codes), _CHUNK_SIZE):
            chunk = codes[start : start + _CHUNK_SIZE]
            candidates = self.find_distinct(chunk)[0]
            candidates = candidates[candidates < len(self.texts)]
            if isinstance(self.texts, DiskTexts):
                candidates = candidates[self.texts.get_sizes(candidates) == len(text.encode())]
            matches = candidates[np.array(self.get_texts(candidates), object) == text]
            indices += (start + np.flatnonzero(np.isin(chunk, matches))).tolist()
        return indices

    def iter_text_chunks(self, codes: Codes) -> Iterator[tuple[slice, list[str]]]:
        """The texts of many codes, a part at a time, since Python's strings are large."""
        for start in range(0, len(codes), _CHUNK_SIZE):
            part = slice(start, start + _CHUNK_SIZE)
            yield part, self.get_texts(codes[part])

    def factorize_cells(self, codes: Codes) -> tuple[list[str], Codes]:
        """The distinct tidied texts of some cells, and the position of each cell's among them."""
        used, positions = self.find_distinct(codes)
        label_indices: dict[str, int] = {}
        label_positions = np.empty(len(used), np.int32)
        for part, texts in self.iter_text_chunks(used):
            inverse, unique = factorize_texts(texts)
            label_positions[part] = np.array(
                [label_indices.setdefault(normalize_text(text), len(label_indices)) for text in unique]
            )[inverse]
        return list(label_indices), label_positions[positions]

    def map_cells(self, codes: Codes, function: Callable[[str], int]) -> NDArray[np.int8]:
        """`verdict(text)` for each cell."""
        texts, positions = self.factorize_cells(codes)
        return np.array([function(text) for text in texts], np.int8)[positions]

    def join_cells(self, columns: list[Codes], function: Callable[..., str]) -> Codes:
        """Return the code of `function(*texts)` for each row, calling it once per distinct combination."""
        first_rows, groups = group_rows(*columns)
        texts = zip(*(self.get_texts(cells[first_rows]) for cells in columns), strict=True)
        return np.array([self.add_text(function(*row)) for row in texts], np.int32)[groups]

    def concatenate_cells(self, columns: list[Codes]) -> Codes | None:
        """Join the distinct texts of each row with semicolons. Return None if all cells are empty."""
        columns = [cells for cells in columns if cells.any()]
        if len(columns) < 2:
            return columns[0] if columns else None
        return self.join_cells(columns, lambda *texts: "; ".join(dict.fromkeys(filter(None, texts))))


def factorize_texts(texts: list[str]) -> tuple[np.ndarray, list[str]]:
    positions, unique = pd.factorize(np.array(texts, object))
    return positions, unique.tolist()


def group_rows(*columns: np.ndarray) -> tuple[np.ndarray, Codes]:
    """The first row of each distinct combination, in order, and each row's combination."""
    group = np.zeros(len(columns[0]), np.int32)
    for column in columns:
        if len(column) and column.min() != column.max():
            key = group * np.int64(int(column.max()) + 1)
            key += column
            group = pd.factorize(key)[0].astype(np.int32)
    return np.flatnonzero(np.diff(np.maximum.accumulate(group), prepend=np.int32(-1))), group


def normalize_text(text: str) -> str:
    """One spelling for texts that look the same."""
    text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
    return text[1:] if _GUARDED.match(text) else text
