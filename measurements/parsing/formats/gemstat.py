"""GEMStat, the global water quality database of the UN Environment Programme."""

from measurements.parsing.formats.base import CodedColumn, FileFormat
from measurements.parsing.reference import codes
from measurements.parsing.reference.codes import make_lookup
from measurements.parsing.roles import ColumnRole

FORMAT = FileFormat(
    headers={ColumnRole.STATION: "GEMS Station Number"},
    coded_columns=[
        CodedColumn(ColumnRole.STATUS, "Data Quality", make_lookup({codes.CLEAN: "Unknown | Pending review"}))
    ],
)
