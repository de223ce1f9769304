"""The California Environmental Data Exchange Network."""

from measurements.parsing.formats.base import FileFormat
from measurements.parsing.roles import ColumnRole

FORMAT = FileFormat(headers={ColumnRole.DEPTH_UNIT: "UnitCollectionDepth"})
