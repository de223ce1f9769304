"""British Columbia's Environmental Monitoring System, and Canada's bilingual long-term monitoring data."""

from measurements.parsing.formats.base import CodedColumn, FileFormat
from measurements.parsing.reference import codes
from measurements.parsing.reference.codes import make_lookup
from measurements.parsing.roles import ColumnRole

FORMAT = FileFormat(
    headers={
        ColumnRole.STATION: "EMS_ID",
        ColumnRole.DATE: "COLLECTION_START | DATE_TIME_HEURE",
        ColumnRole.VALUE: "VALUE_VALEUR",
        ColumnRole.UNIT: "UNIT_UNITÉ",
        ColumnRole.SAMPLE_TYPE: "SAMPLE_CLASS",
        ColumnRole.MEDIUM: "SAMPLE_STATE",
        ColumnRole.METHOD: "ANALYTICAL_METHOD",
        ColumnRole.LABORATORY: "ANALYZING_AGENCY",
        ColumnRole.SAMPLE: "REQUISITION_ID | SAMPLE_ID_ÉCHANTILLON",
    },
    coded_columns=[
        CodedColumn(ColumnRole.QUALIFIER, "RESULT_LETTER", make_lookup({codes.CLEAN: "M"})),  # a mean
        CodedColumn(ColumnRole.QUALIFIER, "FLAG_MARQUEUR", make_lookup({codes.BELOW: "L", codes.ABOVE: "G"})),
        CodedColumn(ColumnRole.STATUS, "STATUS_STATUT", make_lookup({codes.CLEAN: "P | V"})),
    ],
)
