"""Text with separators to a book."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, filterfalse, islice
from typing import IO

import chardet
import numpy as np

from measurements.parsing import limits
from measurements.parsing.columns.header_roles import find_role
from measurements.parsing.columns.labels import parse_label
from measurements.parsing.io.sheet_builder import SheetBuilder
from measurements.parsing.io.unquoted import split_unquoted
from measurements.parsing.io.workbook import Codes, Workbook, factorize_texts
from measurements.parsing.types import UnreadableFileError

# Windows-1254 spells Western languages as 1252 does, Icelandic apart. Offered both, chardet takes some
# short Turkish files for 1252.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1254"]
_SEPARATORS = "\t;|,"
_CHUNK_CELL_COUNT = 200_000
_BLOCK_SIZE = 1_000_000
_FORMULA = re.compile(r'="([^"]*)"')
_MAX_LINE_LENGTH = 1_000_000


def read_text(name: str, file: IO[bytes], max_cells: int) -> Workbook:
    if not (sample := _sample_bytes(file)):
        raise UnreadableFileError("empty", file=name)
    encoding = chardet.detect(
        sample, include_encodings=_ENCODINGS, no_match_encoding="cp1254", max_bytes=len(sample)
    )["encoding"]
    if encoding is None:
        raise UnreadableFileError("not_a_table", file=name)

    def iter_blocks() -> Iterator[str]:
        file.seek(0)
        stream = io.TextIOWrapper(file, encoding, errors="replace", newline="")
        try:
            while block := stream.read(_BLOCK_SIZE):
                rest = stream.readline(_MAX_LINE_LENGTH)
                if len(rest) == _MAX_LINE_LENGTH:
                    has_rows = "\n" in block
                    if (
                        has_rows
                        and max(map(len, re.split(f"[{_SEPARATORS}]", rest))) > limits.MAX_CELL_LENGTH
                    ):
                        raise UnreadableFileError("cell_too_long", file=name, most=limits.MAX_CELL_LENGTH)
                    raise UnreadableFileError("not_a_table", file=name)
                yield (block + rest).replace("\0", "")
        finally:
            if not file.closed:
                stream.detach()  # or it would close `file`

    def iter_lines() -> Iterator[str]:
        return chain.from_iterable(io.StringIO(block, newline="") for block in iter_blocks())

    separator = _detect_separator(list(islice((line for line in iter_lines() if line[0] not in "#\r\n"), 60)))
    # R's `write.table` starts each row with its quoted number, and gives that column no header.
    is_numbered = any(re.match(rf'"\d+"{re.escape(separator)}', line) for line in islice(iter_lines(), 1, 2))
    builder = SheetBuilder(may_have_row_names=is_numbered)
    if separator == " " or any(b'"' in block for block in _iter_byte_blocks(file)):
        chunks = _iter_chunks(name, iter_lines(), separator)
    else:
        chunks = (split_unquoted(block, separator) for block in iter_blocks() if block)
    for unique, positions, lengths in chunks:
        height, width = builder.height + len(lengths), max(builder.width, int(lengths.max()))
        if height * width > max_cells or width > limits.MAX_COLUMNS:
            raise UnreadableFileError("too_many_cells", most=limits.MAX_CELLS, columns=limits.MAX_COLUMNS)
        if max(map(len, unique), default=0) > limits.MAX_CELL_LENGTH:
            raise UnreadableFileError("cell_too_long", file=name, most=limits.MAX_CELL_LENGTH)
        builder.add_rows(_unwrap_formulas(list(map(str.strip, unique))), positions, lengths)
    if not builder.height:
        raise UnreadableFileError("empty", file=name)
    texts, sheet = builder.build_sheet()
    return Workbook(name, texts, [sheet], separator=separator)


def _iter_byte_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """Yield all of `file`, in blocks that end with a line."""
    file.seek(0)
    return iter(lambda: file.read(_BLOCK_SIZE) + file.readline(_MAX_LINE_LENGTH), b"")


def _sample_bytes(file: IO[bytes]) -> bytes:
    """Return the blocks of `file` that tell `_ENCODINGS` apart, wherever they are.

    They are the first, the next that is not ASCII, and the next that is not UTF-8.
    """
    blocks = _iter_byte_blocks(file)
    sample = [next(blocks, b"")]
    for block in filterfalse(bytes.isascii, blocks):
        if block.decode(errors="ignore").encode() != block:
            return b"".join([*sample, block])
        sample[1:] = sample[1:] or [block]
    return b"".join(sample)


def _unwrap_formulas(texts: list[str]) -> list[str]:
    """Exports write ="007" so that a spreadsheet keeps the zeros."""
    if '="' not in "".join(texts):
        return texts
    return [quoted[1] if (quoted := _FORMULA.fullmatch(text)) else text for text in texts]


def _iter_chunks(
    name: str, lines: Iterator[str], separator: str
) -> Iterator[tuple[list[str], np.ndarray, Codes]]:
    """Yield for some rows at a time what `split_unquoted` returns."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows_done = 0
    while True:
        cells: list[str] = []
        lengths: list[int] = []
        lines_done = reader.line_num
        try:
            for row in reader:
                cells += row
                lengths.append(len(row))
                if len(cells) + len(lengths) >= _CHUNK_CELL_COUNT:
                    break
        except csv.Error as error:  # a field past the library's limit
            row_number = rows_done + len(lengths) + 1
            if reader.line_num > lines_done + len(lengths) + 1:
                raise UnreadableFileError("open_quote", file=name, row=row_number) from error
            raise UnreadableFileError("cell_too_long", file=name, most=limits.MAX_CELL_LENGTH) from error
        if not lengths:
            return
        if reader.line_num - lines_done > len(lengths):
            _check_quotes(name, cells, lengths, separator, rows_done)
        rows_done += len(lengths)
        positions, unique = factorize_texts(cells)
        yield unique, positions, np.array(lengths, np.int32)


def _check_quotes(name: str, cells: list[str], lengths: list[int], separator: str, row_offset: int) -> None:
    """A cell may hold line breaks, but one that holds whole rows comes from a stray quotation mark."""
    separator_count = max(int(np.bincount(lengths).argmax()), lengths[0], 3) - 1
    for position, cell in enumerate(cells):
        if "\n" in cell and any(line.count(separator) == separator_count for line in cell.split("\n")[1:]):
            lines = [line for line in cell.split("\n")[1:] if line.strip()]
            if 2 * sum(
                line.count(separator) >= separator_count and ", " not in line for line in lines
            ) >= len(lines):
                row = row_offset + int(np.searchsorted(np.cumsum(lengths), position, "right")) + 1
                raise UnreadableFileError("open_quote", file=name, row=row)


def _detect_separator(lines: list[str]) -> str:
    """Of the marks that split most lines, the one that gives the most names we know."""
    line_counts = {separator: sum(separator in line for line in lines) for separator in _SEPARATORS}
    max_count = max(line_counts.values())
    candidates = [
        separator
        for separator in _SEPARATORS
        if line_counts[separator] and line_counts[separator] >= max_count / 2
    ]
    if 2 * max_count < len(lines):
        candidates.append(" ")

    def count_known_names(separator: str) -> int:
        cells = {
            cell.strip('" \r\n')
            for line in lines
            if separator in line
            for cell in line.split(separator, 60)[:60]
        }
        return sum(bool(find_role(cell) or parse_label(cell).code) for cell in cells)

    if len(candidates) > 1:
        return max(
            candidates,
            key=lambda separator: (
                min(count_known_names(separator), 1.5) if separator == " " else count_known_names(separator)
            ),
        )
    return candidates[0] if candidates else ","
