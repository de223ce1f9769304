"""The conventions of particular publishers and instruments.

To add a format, add a module here that defines `FORMAT`, a `base.FileFormat`. Nothing else lists it.
"""

import pkgutil
import re
from functools import lru_cache
from importlib import import_module

from measurements.parsing.formats.base import CodedColumn, FileFormat
from measurements.parsing.text import make_key_set, normalize_label

FORMATS: tuple[FileFormat, ...] = tuple(
    import_module(f"{__name__}.{module.name}").FORMAT
    for module in pkgutil.iter_modules(__path__)
    if module.name != "base"
)
IMPLIED_UNITS = {
    header: unit for file_format in FORMATS for header, unit in file_format.implied_units.items()
}
_CODED_COLUMNS = [column for file_format in FORMATS for column in file_format.coded_columns]
_COLUMNS_BY_HEADER = {key: column for column in _CODED_COLUMNS for key in make_key_set(column.headers)}


@lru_cache(maxsize=20_000)
def find_coded_column(header: str) -> CodedColumn | None:
    """Return the publisher's column that has `header`."""
    matches = (column for column in _CODED_COLUMNS if column.pattern and re.fullmatch(column.pattern, header))
    return _COLUMNS_BY_HEADER.get(normalize_label(header)) or next(matches, None)
