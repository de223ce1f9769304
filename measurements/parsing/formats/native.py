"""The product's own form, which `export_measurements` writes."""

from collections.abc import Iterable

from measurements.parsing.formats.base import FileFormat
from measurements.parsing.roles import ColumnRole

_REQUIRED_HEADERS = {"station", "date", "parameter", "value", "qualifier"}


def is_native(labels: Iterable[str]) -> bool:
    """Whether a table is in this form, where any text under "flag" is a flag and every station is real."""
    return set(labels) >= _REQUIRED_HEADERS


FORMAT = FileFormat(
    headers={
        ColumnRole.FLAG_CODE: "flag_code",
        ColumnRole.FLAG_SOURCE: "flag_source",
        ColumnRole.RAW_QUALIFIER: "raw_qualifier",
    }
)
