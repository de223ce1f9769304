"""Run by `spreadsheet.py`: a workbook on standard input, its texts, numbers and grids on standard output."""

import marshal
import math
import sys
from array import array
from contextlib import suppress
from datetime import datetime, timedelta
from io import BytesIO
from typing import Any

from python_calamine import CalamineWorkbook, CellError, MergedCellsNotSupported, SheetTypeEnum

_TEXT_TYPES = (CellError, bool)  # as a key or a number, True is equal to 1


class CellCodes(dict[Any, int]):
    """Gives each distinct cell the next code."""

    def __init__(self, max_length: int) -> None:
        super().__init__({"": 0})
        self.max_length = max_length
        self.texts, self.numbers = [""], array("d", [math.nan])

    def __missing__(self, cell: Any) -> int:
        number = math.nan
        if isinstance(cell, int | float):
            number = float(cell)
            text = repr(number).removesuffix(".0")
        elif isinstance(cell, datetime):
            text = (cell + timedelta(milliseconds=500)).isoformat(timespec="seconds")
        elif len(str(cell)) > self.max_length:
            sys.exit("Cell too long")
        else:
            text = str(cell).replace("\0", "").strip()
        self[cell] = len(self.texts) if text else 0
        self.texts.append(text)
        self.numbers.append(number)
        return self[cell]


def main(cells_left: int, memory_limit: int, max_cell_length: int) -> None:
    with suppress(ImportError, ValueError):  # Windows has no such cap, and a lower one may be in force
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (memory_limit, memory_limit))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    workbook = CalamineWorkbook.from_filelike(BytesIO(sys.stdin.buffer.read()))
    cell_codes, sheets = CellCodes(max_cell_length), []
    for sheet_info in workbook.sheets_metadata:
        if sheet_info.typ != SheetTypeEnum.WorkSheet:
            continue
        try:
            sheet = workbook.get_sheet_by_name(sheet_info.name, load_merged_cells=True)
            merged_ranges = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet, merged_ranges = workbook.get_sheet_by_name(sheet_info.name, load_merged_cells=False), []
        if sheet.end is None:
            continue
        height, width = sheet.end[0] + 1, sheet.end[1] + 1
        cells_left -= height * width
        if cells_left < 0:
            raise MemoryError
        grid = array("i")
        for row in sheet.iter_rows(preserve_errors=True):  # from the first row, but the first used column
            grid.extend([0] * (width - len(row)))
            grid.extend(
                [cell_codes[str(cell).upper() if type(cell) in _TEXT_TYPES else cell] for cell in row]
            )
        # A station or a date merged down its rows belongs to each of them.
        for (top, left), (bottom, _right) in merged_ranges:
            if top < height and left < width and math.isnan(cell_codes.numbers[grid[top * width + left]]):
                for below in range(top + 1, min(bottom + 1, height)):
                    grid[below * width + left] = grid[top * width + left]
        sheets.append((sheet_info.name, width, grid.tobytes()))
    sys.stdout.buffer.write(marshal.dumps((cell_codes.texts, cell_codes.numbers.tobytes(), sheets)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
