"""TOA5 files from Campbell Scientific loggers."""

from measurements.parsing.formats.base import FileFormat, Legend
from measurements.parsing.roles import ColumnRole


def _read_legend(legend: Legend, _lines: list[str], cells: set[str]) -> None:
    """Only TIMESTAMP is the logger's time. Other dates and times are the clock of an attached sonde."""
    if "TIMESTAMP" in cells and cells & {"TOA5", "RECORD"}:
        legend.labels |= {cell: ColumnRole.IGNORE for cell in cells if cell.lower() in ("date", "time")}


FORMAT = FileFormat(read_legend=_read_legend)
