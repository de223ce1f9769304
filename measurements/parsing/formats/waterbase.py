"""Waterbase, the water quality database of the European Environment Agency."""

from measurements.parsing.formats.base import CodedColumn, FileFormat
from measurements.parsing.reference import codes
from measurements.parsing.reference.codes import make_lookup
from measurements.parsing.roles import ColumnRole

FORMAT = FileFormat(
    headers={
        ColumnRole.STATION: "monitoringSiteIdentifier",
        ColumnRole.DATE: "phenomenonTimeSamplingDate",
        ColumnRole.PARAMETER: "observedPropertyDeterminandLabel",
        ColumnRole.VALUE: "resultObservedValue",
        ColumnRole.UNIT: "resultUom",
        ColumnRole.CENSORED: "resultQualityObservedValueBelowLOQ",
        ColumnRole.LIMIT: "procedureLOQValue",
        ColumnRole.METHOD: "procedureAnalyticalMethod",
        ColumnRole.DEPTH: "parameterSampleDepth",
    },
    coded_columns=[
        CodedColumn(
            ColumnRole.MEDIUM,
            "parameterWaterBodyCategory",
            make_lookup({codes.CLEAN: "RW | LW | TW | CW", codes.OTHER_MEDIUM: "GW"}),
        ),
        CodedColumn(
            ColumnRole.FRACTION,
            "procedureAnalysedMatrix | procedureAnalysedFraction",
            make_lookup({codes.CLEAN: "W", codes.DISSOLVED: "W-DIS", codes.SUSPENDED: "W-SPM | SPM"}),
        ),
    ],
)
