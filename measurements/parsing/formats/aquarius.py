"""Time series exported from AQUARIUS."""

from measurements.parsing.formats.base import CodedColumn, FileFormat
from measurements.parsing.reference import codes
from measurements.parsing.reference.codes import make_lookup
from measurements.parsing.roles import ColumnRole

# Each agency defines its own grades. These are the built-in ones and New Zealand's national codes.
_find_grade = make_lookup({codes.CLEAN: "-1 | 0 | 200 | 500 | 600", codes.FLAGGED: "-2 | 100 | 400"})

FORMAT = FileFormat(coded_columns=[CodedColumn(ColumnRole.STATUS, "Grade | Grade Code", _find_grade)])
