"""Exports of YSI sondes and hand-held meters."""

import re

from measurements.parsing.formats.base import FileFormat, Legend

_SIGNATURE = re.compile(
    r"ODO[ _]?(?:%|mg|sat)|nLF[ _]Cond|Time \(Fract\. Sec\)|Kor(?:EXO|DSS)|SPC-[uµm]S", re.I
)
_MEANINGS = {
    re.compile(r"(?:Cond|C(?=-))[ _-]?(\W?[uµμm]S.*)"): "Uncompensated conductivity",
    re.compile(r"NH3(?: ?-N)?[ _-]?(\W?mg.*)"): "Un-ionised ammonia",
}


def _read_legend(legend: Legend, lines: list[str], cells: set[str]) -> None:
    """Cond is not compensated to 25 °C, and NH3 is only the un-ionised part of ammonia."""
    if any(map(_SIGNATURE.match, [*cells, *lines[:5]])):
        for pattern, name in _MEANINGS.items():
            legend.labels |= {
                cell: f"{name} {match[1]}" for cell in cells if (match := pattern.fullmatch(cell))
            }


FORMAT = FileFormat(read_legend=_read_legend)
