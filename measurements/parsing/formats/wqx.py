"""The US EPA's Water Quality Exchange: the Water Quality Portal (legacy and WQX 3.0) and DataStream.

The qualifiers follow the EPA's domain list and the assessment of it in the EPA's TADA package, except
that estimates and dilutions, which TADA counts as suspect, are used.
"""

import re
from dataclasses import replace

import numpy as np

from measurements.parsing.formats.base import CodedColumn, FileFormat
from measurements.parsing.io.workbook import Sheet, Workbook
from measurements.parsing.reference import codes
from measurements.parsing.reference.codes import CodeMeaning, make_lookup
from measurements.parsing.roles import ColumnRole
from measurements.parsing.text import make_key_set, normalize_label
from measurements.parsing.types import UnreadableFileError
from measurements.parsing.values.censoring import Censoring

_QUALIFIERS = {
    codes.CLEAN: """
        # & = AC AL ALK ALT AP BAC CAJ CBL CC CDI CG CKB CKBJ CKG CKJ CLC CON D DEC DI DIL DOM ECI EMCL
        ESD EST EVA EVAD F2 F3 F4 GR4 GXB HF HLBL HMSR HNRO HQ HTH HTI HVER J J+ J- J-1 J-R JCN L LCS LE
        HE LF LICC LIS LLBL LMSD LMSR LNRO LOB LOPR LQ LR LSSR LVER M3 M4 M6F MHA N NFNS NRB NRS O P PQL
        RC REC REX RIN RLRS RMAX RNAF RP RR RV RVB SBB SLB SM SS SUB T T5 UDL UDQ VS VVRR VVRR2 ZZ""",
    codes.FLAGGED: """
        $ ( ) * + ^ A AR B B3 BS BSR BT BVER C C25 C40 CAN CBC CBG CNT CSR DE DT EC EER EFAI EMPC EVID EX F F1
        F5 F6 F7 FDB FDC FDL FEQ FFB FFD FFS FFT FH FIS FL FLA FLC FLD FLS FMD FMS FPC FPP FPR FQC FRS FS FSD
        FSL FSP FUB G H H2 H3 H4 H5 HH HIB HICC HIM HMSD HV I ICA ICM INT IQCOL IS ISAC ISP ISR ITNA ITNM JCW
        K5 K6 K7 K8 K9 K10 K11 K12 KCF KCX LAC LBF LLS LO MI MSD MSI MSR NAI NHS NLBL NLRO NN NPNF NRO NRP NRR
        NSQ NW OA3 OS3 OT OTHER OUT PAM PB PK PNQ PP PPD PRE Q QC QCI R RA RPDX RPO S2 SCA SCF SCP SCX SD%EL
        SDROL SSR SSRV STE SUS TMLF TOC TT UNC V V1""",
    codes.BELOW: "2-5B <2B BQL BRL CUG DL IDL K KK LT MDL RNON U",
    codes.TRACE: "LTGTE TR",
    codes.ABOVE: "E EE GT LL",
}
_find_listed_qualifier = make_lookup(
    {meaning: "|".join(text.split()) for meaning, text in _QUALIFIERS.items()}
)
_ZONE_HEADERS = "ActivityStartTime/TimeZoneCode | ActivityStartTimeZone"
_TRUNCATION_NOTICE = "ERROR: INCOMPLETE DATA"


def _find_qualifier(code: str) -> CodeMeaning | None:
    """Older records run single letters together, as in "HJ" or "BU"."""
    if meaning := _find_listed_qualifier(code):
        return meaning
    if not re.fullmatch("[BDHJU]{2,4}", code):
        return None
    return CodeMeaning(
        Censoring.BELOW if "U" in code else Censoring.NONE, is_flagged=bool({"B", "H"} & set(code))
    )


_find_condition = make_lookup(
    {
        codes.CLEAN: "Value Decensored | Reported in Raw Data (attached)",
        codes.FLAGGED: "Not Reported | Unable to Measure | High Moisture | Systematic Contamination",
        codes.TRACE: "*Present",
    },
    {codes.BELOW: r"^below .*limit|<ql$", codes.ABOVE: r">ql$"},
)
_OTHER_FRACTIONS = ("Acid Soluble", "Bioavailable", "Extractable", "Free Available", "Leachable", "Supernate")
_find_fraction = make_lookup(
    {
        codes.CLEAN: "Field | Total Recovrble | Total Residual | Unfiltered, field",
        codes.DISSOLVED: "Total Soluble",
        CodeMeaning(modifier="non-settleable"): "Non-settleable",
        CodeMeaning(modifier="potentially dissolved"): "Pot. Dissolved",
        CodeMeaning(modifier="vapour"): "Vapor",
    }
    | {CodeMeaning(modifier=name.lower()): name for name in _OTHER_FRACTIONS}
)
_find_relative_depth = make_lookup(
    {
        codes.SURFACE: "Microlayer | Photic zone | Above Euphotic | Below Surface",
        codes.CLEAN: "Vert/Horiz Port | VerticalPortion | VerticalProfile | Whole Column",
        codes.BOTTOM: "Fixed Above Bot | BenthcNephaloid | Sediment Water",
        codes.SEDIMENT: "Sediment | Subbottom",
    },
    {
        codes.SEDIMENT: "of (?:core|slice)$",
        codes.SURFACE: "^above",
        codes.BOTTOM: "^below",
        codes.INTERMEDIATE: "cline$|^deep chl|^at.depth",
    },
)


def _prepare_sheet(workbook: Workbook, sheet: Sheet) -> Sheet:
    """Refuse a download that the portal cut short, and read BST as Bering time."""
    first_column = sheet.grid[-100:, 0]
    if any(text.startswith(_TRUNCATION_NOTICE) for text in workbook.get_texts(first_column)):
        raise UnreadableFileError("truncated", file=workbook.name)
    for column, header in enumerate(workbook.get_texts(sheet.grid[0])):
        if normalize_label(header) in make_key_set(_ZONE_HEADERS):
            rows = np.flatnonzero(workbook.map_cells(sheet.grid[:, column], lambda zone: zone == "BST"))
            if len(rows):
                grid = np.require(sheet.grid[:], requirements="W")
                grid[rows, column] = workbook.add_text("-11:00")
                sheet = replace(sheet, grid=grid)
    return sheet


FORMAT = FileFormat(
    headers={
        ColumnRole.STATION: "MonitoringLocationIdentifier | MonitoringLocationID | Location_Identifier",
        ColumnRole.NAME: "MonitoringLocationName | Location_Name",
        ColumnRole.DATE: "ActivityStartDate | ActivityStartDateTime",
        ColumnRole.TIME: "ActivityStartTime/Time | ActivityStartTime",
        ColumnRole.ZONE: _ZONE_HEADERS,
        ColumnRole.PARAMETER: "CharacteristicName | Result_Characteristic",
        ColumnRole.VALUE: "ResultMeasureValue | Result_Measure",
        ColumnRole.UNIT: "ResultMeasure/MeasureUnitCode | Result_MeasureUnit",
        ColumnRole.BASIS: """
            MethodSpeciationName | MethodSpecificationName | MethodSpeciation | Result_MethodSpeciation""",
        ColumnRole.STATUS: "ResultStatusIdentifier | ResultStatusID | Result_MeasureStatusIdentifier",
        ColumnRole.LIMIT: """
            DetectionQuantitationLimitMeasure/MeasureValue | ResultDetectionQuantitationLimitMeasure
            DetectionLimit_MeasureA""",
        ColumnRole.LIMIT_UNIT: """
            DetectionQuantitationLimitMeasure/MeasureUnitCode | ResultDetectionQuantitationLimitUnit
            DetectionLimit_MeasureUnitA""",
        ColumnRole.SAMPLE_TYPE: "ActivityTypeCode | ActivityType",
        ColumnRole.MEDIUM: """
            ActivityMediaName | Activity_Media | ActivityMediaSubdivisionName | Activity_MediaSubdivision""",
        ColumnRole.METHOD: """
            ResultAnalyticalMethod/MethodIdentifier | ResultAnalyticalMethod_Identifier
            ResultAnalyticalMethodID | ResultAnalyticalMethod/MethodName | ResultAnalyticalMethod_Name""",
        ColumnRole.LABORATORY: "LabInfo_Name",
        ColumnRole.SAMPLE: """
            ActivityIdentifier | Activity_ActivityIdentifier | ActivityID | LaboratorySampleID""",
        ColumnRole.COMMENT: """
            ResultCommentText | ResultComment | DataQuality_ResultComment | ResultLaboratoryCommentText
            ActivityCommentText | Activity_Comment""",
        ColumnRole.DEPTH: """
            ResultDepthHeightMeasure/MeasureValue | ResultDepthHeight_Measure
            ActivityDepthHeightMeasure/MeasureValue | ActivityDepthHeightMeasure""",
        ColumnRole.DEPTH_TOP: "ActivityTopDepthHeightMeasure/MeasureValue | Activity_TopDepthMeasure",
        ColumnRole.DEPTH_BOTTOM: """
            ActivityBottomDepthHeightMeasure/MeasureValue | Activity_BottomDepthMeasure""",
        ColumnRole.DEPTH_UNIT: """
            ResultDepthHeightMeasure/MeasureUnitCode | ResultDepthHeight_MeasureUnit
            ActivityDepthHeightMeasure/MeasureUnitCode | ActivityDepthHeightMeasureUnit
            ActivityDepthHeightUnit | ActivityTopDepthHeightMeasure/MeasureUnitCode
            Activity_TopDepthMeasureUnit""",
        ColumnRole.LATITUDE: """
            Location_LatitudeStandardized | LatitudeMeasure | MonitoringLocationLatitude | Location_Latitude
            ActivityLocation/LatitudeMeasure""",
        ColumnRole.LONGITUDE: """
            Location_LongitudeStandardized | LongitudeMeasure | MonitoringLocationLongitude
            Location_Longitude | ActivityLocation/LongitudeMeasure""",
        ColumnRole.ELEVATION: """
            VerticalMeasure/MeasureValue | Location_VerticalMeasure | MonitoringLocationVerticalMeasure""",
        ColumnRole.ELEVATION_UNIT: """
            VerticalMeasure/MeasureUnitCode | Location_VerticalMeasureUnit
            MonitoringLocationVerticalUnit""",
        ColumnRole.IGNORE: "ResultAnalyticalMethod/MethodQualifierTypeName",
        ColumnRole.WATER_TYPE: "MonitoringLocationTypeName | MonitoringLocationType | Location_Type",
    },
    coded_columns=[
        CodedColumn(
            ColumnRole.QUALIFIER,
            "MeasureQualifierCode | Result_MeasureQualifierCode | ResultMeasureQualifier",
            _find_qualifier,
        ),
        CodedColumn(
            ColumnRole.QUALIFIER,
            "ResultDetectionConditionText | ResultDetectionCondition | Result_ResultDetectionCondition",
            _find_condition,
        ),
        CodedColumn(ColumnRole.FRACTION, "ResultSampleFractionText | ResultSampleFraction", _find_fraction),
        CodedColumn(
            ColumnRole.STATISTIC,
            "StatisticalBaseCode | Result_StatisticalBase",
            make_lookup({}, {codes.OTHER_STATISTIC: r"^\d|^(?:hourly|spatial) m[ai][xn]|quartile|skew"}),
        ),
        CodedColumn(
            ColumnRole.BASIS,
            "ResultTemperatureBasisText | Result_TemperatureBasis | Result_MeasureTemperatureBasis",
            make_lookup({CodeMeaning(basis="20c"): "20 Deg C"}, {codes.CLEAN: r"^[\d.]+ deg c$"}),
        ),
        CodedColumn(
            ColumnRole.LAYER,
            "ActivityRelativeDepthName | Activity_ActivityRelativeDepth",
            _find_relative_depth,
        ),
    ],
    prepare_sheet=_prepare_sheet,
)
