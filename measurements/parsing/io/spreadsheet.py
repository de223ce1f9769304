"""Workbooks (xlsx, xls, ods) to a book.

The library lays a sheet out densely and ends its process when memory runs out, which a few damaged
bytes or one far-off cell can bring about. So it runs in a process of its own, under a cap.
"""

import marshal
import subprocess
import sys
from pathlib import Path

import numpy as np

from measurements.parsing import limits
from measurements.parsing.io.workbook import TEXT, Sheet, Workbook
from measurements.parsing.types import UnreadableFileError

_WORKER_SCRIPT = Path(__file__).with_name("spreadsheet_worker.py")
_TIMEOUT_SECONDS = 600


def read_workbook(name: str, data: bytes, max_cells: int) -> Workbook:
    cell_limit = min(max_cells, limits.MAX_WORKBOOK_CELLS)
    arguments = [cell_limit, limits.MAX_WORKBOOK_MEMORY, limits.MAX_CELL_LENGTH]
    command = [sys.executable, "-P", str(_WORKER_SCRIPT), *map(str, arguments)]
    try:
        process = subprocess.run(command, input=data, capture_output=True, timeout=_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise UnreadableFileError("damaged", file=name) from error
    if process.returncode:
        if b"Cell too long" in process.stderr:
            raise UnreadableFileError("cell_too_long", file=name, most=limits.MAX_CELL_LENGTH)
        if any(marker in process.stderr for marker in (b"MemoryError", b"memory allocation", b"Cell limit")):
            raise UnreadableFileError("workbook_too_large", file=name, cell_limit=limits.MAX_WORKBOOK_CELLS)
        raise UnreadableFileError("damaged", file=name)
    texts, numbers, sheets = marshal.loads(process.stdout)
    return Workbook(
        name,
        np.array(texts, TEXT),
        [Sheet(title, np.frombuffer(cells, np.int32).reshape(-1, width)) for title, width, cells in sheets],
        np.frombuffer(numbers),
    )
