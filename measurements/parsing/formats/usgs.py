"""The US Geological Survey: RDB files, and the tables of its Water Data service and its client packages."""

import re

from measurements.parsing.formats.base import CodedColumn, FileFormat, Legend
from measurements.parsing.reference import codes
from measurements.parsing.reference.codes import CodeMeaning, make_lookup
from measurements.parsing.roles import ColumnRole
from measurements.parsing.text import split_entries

_PARAMETERS = {
    code: label
    for entry in split_entries("""
        00010 T (°C) | 00011 T (°F) | 00020 AirT (°C) | 00021 AirT (°F) | 00060 Q (ft3/s) | 00061 Q (ft3/s)
        30208 Q (m3/s) | 30209 Q (m3/s) | 00065 Stage (ft) | 30207 Stage (m) | 00070 Turb (JTU)
        00076 Turb (NTU) | 63675 Turb (NTU) | 63676 Turb (NTU) | 63680 Turb (FNU) | 00077 Secchi (in)
        00078 Secchi (m) | 00080 Col (Pt-Co) | 00090 ORP (mV) | 00094 EC (µS/cm) | 00095 EC (µS/cm)
        90095 Conductivity (µS/cm) | 00299 DO (mg/L) | 00300 DO (mg/L) | 00301 DOsat (%) | 00310 BOD5 (mg/L)
        00335 COD (mg/L) | 00340 COD (mg/L) | 00400 pH | 00403 pH lab | 00405 CO2 (mg/L) | 00410 M-Al (mg/L)
        39086 M-Al (mg/L) | 00440 HCO3 (mg/L) | 00453 HCO3 (mg/L) | 00480 Sal (ppt) | 00500 TS (mg/L)
        00530 SS (mg/L) | 70300 TDS (mg/L) | 00600 TN (mg/L) | 62855 TN (mg/L) | 00605 Org-N (mg/L)
        00608 NH4-N (mg/L) | 00610 NH4-N (mg/L) | 00613 NO2-N (mg/L) | 00615 NO2-N (mg/L) | 00618 NO3-N (mg/L)
        00620 NO3-N (mg/L) | 00625 TKN (mg/L) | 00623 TKN dissolved (mg/L) | 00602 TN dissolved (mg/L)
        62854 TN dissolved (mg/L) | 00630 NOx-N (mg/L) | 00631 NOx-N (mg/L) | 99133 NOx-N (mg/L)
        71846 NH4-N (mg/L as NH4) | 71851 NO3-N (mg/L as NO3) | 71856 NO2-N (mg/L as NO2)
        00660 PO4-P (mg/L as PO4) | 00665 TP (mg/L) | 00666 TP dissolved (mg/L) | 00671 PO4-P (mg/L)
        70507 PO4-P (mg/L) | 00680 TOC (mg/L) | 00681 DOC (mg/L) | 00900 TH (mg/L) | 00915 Ca (mg/L)
        00925 Mg (mg/L) | 00930 Na (mg/L) | 00935 K (mg/L) | 00940 Cl (mg/L) | 00945 SO4 (mg/L)
        00950 F (mg/L) | 00955 SiO2 (mg/L) | 01020 B (µg/L) | 01045 Fe (µg/L) | 01046 Fe dissolved (µg/L)
        01055 Mn (µg/L) | 01056 Mn dissolved (µg/L) | 32209 Chla (µg/L) | 32211 Chla (µg/L)
        32316 Chla (µg/L) | 70953 Chla (µg/L) | 31501 T-Coli (/100 mL) | 31616 F-Coli (/100 mL)
        31625 F-Coli (/100 mL) | 31633 E-Coli (/100 mL) | 50468 E-Coli (/100 mL) | 31673 F-Strp (/100 mL)
        00619 Un-ionised ammonia as N (mg/L) | 00597 Dinitrogen (mg/L) | 00598 Dinitrogen saturation (%)
        00402 Uncompensated conductivity (µS/cm) | 49570 TN suspended (mg/L) | 62971 DO lab (mg/L)
        00650 PO4-P (mg/L as PO4) | 00653 PO4-P (mg/L as PO4) | 51131 PO4-P (mg/L as PO4)
        99122 PO4-P (mg/L as PO4) | 99126 PO4-P (mg/L as PO4) | 71845 NH4-N (mg/L as NH4)
        71850 NO3-N (mg/L as NO3) | 91003 NO3-N (µg/L as NO3) | 71855 NO2-N (mg/L as NO2)
        71886 TP (mg/L as PO4) | 71888 TP dissolved (mg/L as PO4) | 71887 TN (mg/L as NO3)
        99137 NO3-N (mg/L) | 99978 EC bottom (µS/cm) | 99979 pH bottom | 99980 T bottom (°C)
        99981 DO bottom (mg/L) | 99982 Conductivity, mid-depth (µS/cm) | 99983 pH, mid-depth
        99984 Water temperature, mid-depth (°C) | 99985 Dissolved oxygen, mid-depth (mg/L)
        72210 Oxygen saturation, mid-depth (%) | 85583 Intragravel temperature (°C)
    """)
    for code, label in [entry.split(" ", 1)]
}
# The names that the R client gives to columns, which keep their units.
_R_CLIENT_LABELS = {
    name + suffix: _PARAMETERS[code]
    for name, code in (("Flow", "00060"), ("GH", "00065"))
    for suffix in ("", "_Inst")
}
# The Python client writes the statistic as a word. Any other statistic makes a parameter of its own.
_STATISTICS = {"00001": "maximum", "00002": "minimum", "00008": "median"}
_STATISTICS |= {word.title(): word for word in _STATISTICS.values()}
_STATISTICS |= dict.fromkeys(("", "00000", "00003", "00011", "Mean"), "")
_LABEL = re.compile(
    r"(?:X_\D+_|[pPX]?_?)(?P<code>\d{5})(?:_(?P<statistic>000[0-2]\d|Mean|Maximum|Minimum|Median))?"
)
_SERIES_LABEL = re.compile(r"(?P<series>\d+_(?P<code>\d{5}))(?:_(?P<statistic>\d{5}))?")
_DESCRIPTION_LINE = re.compile(
    r"#\s+(?:(\d+)\s+)??P?(\d{5})\s+(?:\d{5}\s+|- )?([A-Za-z].*?)(?: \(M\w+\))?",
)
_SITE_LINE = re.compile(r"#\s+USGS (\d{8,15}) (\S.*)")
_MAX_LINE_LENGTH = 300


def _read_legend(legend: Legend, lines: list[str], cells: set[str]) -> None:
    if "agency_cd" in cells:
        legend.labels |= _R_CLIENT_LABELS
    for line in (line for line in lines if len(line) < _MAX_LINE_LENGTH):
        if site := _SITE_LINE.fullmatch(line):
            legend.station_names[site[1]] = site[2]
        elif match := _DESCRIPTION_LINE.fullmatch(line):
            series, code, description = match.groups()
            legend.descriptions[code] = description
            legend.descriptions[f"{series}_{code}"] = _find_sensor_position(description)


def _find_sensor_position(description: str) -> str:
    if depth := re.search(
        r"(?i)([\d.]+) ?(f|m)[a-z]*\.? (?:below (?:the |water )*surface|depth|deep)", description
    ):
        return f"at {depth[1]} {'m' if depth[2] in 'mM' else 'ft'}"
    if re.search(r"(?i)\b(?:bottom|lower|(?:above|from) (?:the )?(?:stream)?bed)\b", description):
        return "bottom"
    return "mid-depth" if re.search(r"(?i)\bmid(?:dle|-depth)\b", description) else ""


def _expand_label(label: str, legend: Legend) -> str:
    """Expand "04_00300_00001" to "DO (mg/L) maximum"."""
    match = _LABEL.fullmatch(label) or _SERIES_LABEL.fullmatch(label)
    name = match and (_PARAMETERS.get(match["code"]) or legend.descriptions.get(match["code"]))
    if not (match and name):
        return ""
    statistic = match["statistic"] or ""
    position = legend.descriptions.get(match.groupdict().get("series", ""), "")
    return " ".join(filter(None, [name, position, _STATISTICS.get(statistic, f"statistic {statistic}")]))


def _find_parameter(code: str) -> CodeMeaning | None:
    label = _PARAMETERS.get(code.removeprefix("USGS-").removesuffix(".0").zfill(5))
    return CodeMeaning(parameter=label) if label else None


_find_series_qualifier = make_lookup(
    {
        codes.CLEAN: "R | & | 1 | 2 | 90 | 91 | 92 | 93",  # R is "revised" here
        codes.FLAGGED: "Ice | Eqp | Fld | Bkw | Mnt | Dis | Ssn | Rat | Dry | Pr | Tst | ZFl | ***",
    }
)
_find_remark = make_lookup(
    {codes.CLEAN: "A | E | S", codes.TRACE: "M | N", codes.BELOW: "R | U", codes.FLAGGED: "V"}
)
_find_data_quality = make_lookup({codes.CLEAN: "A | S | R | I | P | O", codes.FLAGGED: "Q | X | U"})
_find_medium = make_lookup(
    {codes.CLEAN: "WS | 9"},
    {
        codes.CONTROL: "^[a-z]{2}q$",
        codes.OTHER_MEDIUM: "^w[a-z]$",
        codes.SEDIMENT: "^s[a-z]$",
        codes.BIOTA: "^b[a-z]$",
        codes.AIR: "^a[a-z]$",
    },
)
_find_statistic = make_lookup(
    {codes.MAXIMUM: "00001", codes.MINIMUM: "00002", codes.CLEAN: "00003 | 00008 | 00011"},
    {codes.OTHER_STATISTIC: r"^\d{1,5}$"},
)

FORMAT = FileFormat(
    headers={
        ColumnRole.STATION: "site_no",
        ColumnRole.NAME: "station_nm",
        ColumnRole.DATE: "sample_dt",
        ColumnRole.TIME: "sample_tm",
        ColumnRole.ZONE: "tz_cd | sample_start_time_datum_cd",
        ColumnRole.PARAMETER: "parm_cd",
        ColumnRole.VALUE: "result_va",
        ColumnRole.LIMIT: "rpt_lev_va",
        ColumnRole.SENSOR: "time_series_id",
        ColumnRole.METHOD: "meth_cd",
        ColumnRole.LABORATORY: "anl_ent_cd",
        ColumnRole.RAW_QUALIFIER: "val_qual_tx",
        ColumnRole.COMMENT: "result_lab_cm_tx | sample_lab_cm_txt",
        ColumnRole.DEPTH: "p00098 | p00003",
        ColumnRole.LATITUDE: "dec_lat_va",
        ColumnRole.LONGITUDE: "dec_long_va",
        ColumnRole.ELEVATION: "alt_va",
        ColumnRole.IGNORE: "agency_cd",
        ColumnRole.WATER_TYPE: "site_tp_cd",
    },
    implied_units={"p00003": "ft", "p00098": "m", "alt_va": "ft"},
    coded_columns=[
        CodedColumn(
            ColumnRole.QUALIFIER, "", _find_series_qualifier, pattern=r".*(?:\d{5}|Flow|GH|Inst).*_cd"
        ),
        CodedColumn(ColumnRole.QUALIFIER, "remark_cd", _find_remark, pattern=r"r\d{5}"),
        CodedColumn(ColumnRole.STATUS, "dqi_cd", _find_data_quality),
        CodedColumn(ColumnRole.MEDIUM, "medium_cd", _find_medium),
        CodedColumn(ColumnRole.STATISTIC, "statistic_id | stat_cd", _find_statistic),
        CodedColumn(ColumnRole.PARAMETER_CODE, "USGSPCode", _find_parameter),
    ],
    read_legend=_read_legend,
    expand_label=_expand_label,
)
