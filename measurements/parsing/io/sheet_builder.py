"""Collecting the rows of a text file into a sheet: in memory if it is small, and otherwise on disk."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from measurements.parsing import limits
from measurements.parsing.io.disk_arrays import ArrayFile, DiskTexts, decode_texts, encode_texts
from measurements.parsing.io.workbook import TEXT, Codes, Sheet
from measurements.parsing.spool import Spool

_CELLS_PER_RESULT = 16  # cells that take about as much memory as one parsed result


@dataclass
class _Chunk:
    codes: Codes  # the cells of its rows, one after the other
    lengths: Codes  # the number of cells in each row
    content: bytes  # its distinct texts, from `encode_texts`
    text_ends: np.ndarray


class SheetBuilder:
    def __init__(self, *, may_have_row_names: bool) -> None:
        self.height, self.width = 0, 1
        self._has_row_names = may_have_row_names
        self._header_length = 0
        self._text_count = self._content_size = 0
        self._chunks: Spool[_Chunk] = Spool()

    def add_rows(self, texts: list[str], positions: np.ndarray, lengths: Codes) -> None:
        """`positions` has each cell's index in `texts`, and `lengths` the number of cells in each row."""
        if not self.height:  # text 0 is the empty cell
            texts, positions = ["", *texts], positions + 1
        content, text_ends = encode_texts(texts)
        is_empty = np.diff(text_ends, prepend=0) == 1
        codes = np.where(is_empty, 0, self._text_count + np.arange(len(texts))).astype(np.int32)[positions]
        if self._has_row_names:
            self._check_row_names(codes, lengths)
        self._chunks.append(_Chunk(codes, lengths, content, text_ends), len(codes) // _CELLS_PER_RESULT)
        self.height, self.width = self.height + len(lengths), max(self.width, int(lengths.max()))
        self._text_count += len(texts)
        self._content_size += len(content)

    def build_sheet(self) -> tuple[np.ndarray | DiskTexts, Sheet]:
        """Return the texts, by code, and the sheet."""
        if self.height * self.width <= limits.PART_SIZE * _CELLS_PER_RESULT:
            texts = np.concat([np.array(decode_texts(chunk.content), TEXT) for chunk in self._chunks])
            grid, lengths = map(np.concat, zip(*self._iter_blocks(), strict=True))
            return texts, Sheet("", grid, lengths)
        file = ArrayFile()
        disk_texts = self._write_texts(file)
        disk_grid = file.allocate_array((self.height, self.width), np.int32)
        disk_lengths, row = file.allocate_array((self.height,), np.int32), 0
        for grid, lengths in self._iter_blocks():
            disk_grid.write_rows(row, grid)
            disk_lengths.write_rows(row, lengths)
            row += len(grid)
        return disk_texts, Sheet("", disk_grid, disk_lengths)

    def _check_row_names(self, codes: Codes, lengths: Codes) -> None:
        """With row names, every row has one cell more than the header, and its last is not empty."""
        rows = slice(0 if self.height else 1, None)
        self._header_length = self._header_length if self.height else int(lengths[0])
        self._has_row_names = bool(
            (lengths[rows] == self._header_length + 1).all() and codes[lengths.cumsum()[rows] - 1].all()
        )

    def _write_texts(self, file: ArrayFile) -> DiskTexts:
        content = file.allocate_array((self._content_size,), np.uint8)
        starts = file.allocate_array((self._text_count + 1,), np.uint32)
        starts.write_rows(0, np.zeros(1))
        index, offset = 1, 0
        for chunk in self._chunks:
            content.write_rows(offset, np.frombuffer(chunk.content, np.uint8))
            starts.write_rows(index, offset + chunk.text_ends)
            index, offset = index + len(chunk.text_ends), offset + len(chunk.content)
        return DiskTexts(content, starts)

    def _iter_blocks(self) -> Iterator[tuple[Codes, Codes]]:
        """Yield the rows of each chunk, padded to the width of the sheet, and their lengths."""
        for index, chunk in enumerate(self._chunks):
            grid = np.zeros((len(chunk.lengths), self.width), np.int32)
            grid[np.arange(self.width) < chunk.lengths[:, None]] = chunk.codes
            if index == 0 and self._has_row_names:
                grid[0], chunk.lengths[0] = np.roll(grid[0], 1), self.width
            yield grid, chunk.lengths
