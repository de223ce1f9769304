"""Splitting lines that have no quotation marks, in a third of the time of the CSV reader.

Cells are compared as 64-bit words, so only the distinct ones become Python strings.
"""

import numpy as np
import pandas as pd

from measurements.parsing.io.workbook import Codes, group_rows

_WORD_SIZE = 8
_BYTE_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_WORD_SIZE + 1)], np.uint64)
_MAX_COMPARED_SIZE = 8 * _WORD_SIZE  # a longer cell counts as distinct


def split_unquoted(block: str, separator: str) -> tuple[list[str], np.ndarray, Codes]:
    """Return the texts in whole lines, each cell's index among them, and the number of cells in each line.

    `block` has no NUL character. The texts are in the order of their first cells.
    """
    content = block.encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n").removesuffix(b"\n") + b"\n"
    characters = np.frombuffer(content, np.uint8)
    stops = np.flatnonzero((characters == ord(separator)) | (characters == ord("\n")))
    starts = np.r_[0, stops[:-1] + 1]
    first_cells, positions = group_rows(_identify_cells(content, starts, stops - starts))
    bounds = zip(starts[first_cells].tolist(), stops[first_cells].tolist(), strict=True)
    lengths = np.diff(np.flatnonzero(characters[stops] == ord("\n")), prepend=-1)
    return [content[start:stop].decode() for start, stop in bounds], positions, lengths.astype(np.int32)


def _identify_cells(content: bytes, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return a number for each cell. Cells with the same number have the same bytes."""
    words = np.ndarray(len(content), "<u8", content + bytes(_WORD_SIZE), strides=(1,))  # one at every byte
    cell_count = len(starts)
    numbers = pd.factorize(words[starts] & _BYTE_MASKS[np.minimum(sizes, _WORD_SIZE)])[0]
    cells = np.arange(cell_count)
    for offset in range(_WORD_SIZE, _MAX_COMPARED_SIZE + 1, _WORD_SIZE):
        if not len(cells := cells[sizes[cells] > offset]):
            return numbers
        word = words[starts[cells] + offset] & _BYTE_MASKS[np.minimum(sizes[cells] - offset, _WORD_SIZE)]
        keys = numbers[cells] * cell_count + pd.factorize(word)[0]
        numbers[cells] = offset * cell_count + pd.factorize(keys)[0]
    numbers[cells] = (_MAX_COMPARED_SIZE + 1) * cell_count + cells
    return numbers
