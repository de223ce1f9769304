"""The US National Estuarine Research Reserves, whose flags look like "<-3> [SSM] (CSM)"."""

from measurements.parsing.formats.base import CodedColumn, FileFormat
from measurements.parsing.reference import codes
from measurements.parsing.reference.codes import make_lookup
from measurements.parsing.roles import ColumnRole

_find_flag = make_lookup(
    {}, {codes.BELOW: r"^<-4>.*sbl", codes.CLEAN: "^<[02345]>", codes.FLAGGED: r"^<(?:1|-\d)>"}
)

FORMAT = FileFormat(coded_columns=[CodedColumn(ColumnRole.QUALIFIER, "", _find_flag, pattern="F_.+")])
