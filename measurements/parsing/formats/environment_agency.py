"""England's Environment Agency: the water quality archive, old and new, and the hydrology service."""

import re

import numpy as np

from measurements.parsing.formats.base import FileFormat
from measurements.parsing.io.workbook import Sheet, Workbook
from measurements.parsing.roles import ColumnRole

_MEASURE = re.compile(
    r"(?:.*/measures/)?(?P<station>[^/]+?)-(?P<parameter>[a-z0-9]+)-(?P<statistic>i|m|min|max|t)"
    r"-(?:subdaily|\d+)(?:-(?!qualified)(?P<unit>\w+))?(?:-qualified)?"
)
_PARAMETERS = {"amm": "Ammonium", "chlorophyll": "Chlorophyll a", "sal": "Salinity"}
_STATISTICS = {"i": "instantaneous", "m": "mean", "t": "sum"}
_DERIVED_HEADERS = ("Station code", "Parameter", "Unit", "Statistic", "Time zone")


def _split_measure(address: str) -> tuple[str, ...]:
    """Return the cells under `_DERIVED_HEADERS` for the address of a measure."""
    if not (match := _MEASURE.fullmatch(address[-300:])):
        return ("",) * len(_DERIVED_HEADERS)
    station, parameter, statistic, unit = match.groups("")
    return station, _PARAMETERS.get(parameter, parameter), unit, _STATISTICS.get(statistic, statistic), "UTC"


def _prepare_sheet(workbook: Workbook, sheet: Sheet) -> Sheet:
    """Add columns for what the hydrology service packs into the address under "measure"."""
    headers = workbook.get_texts(sheet.grid[0])
    if not {"measure", "value"} <= set(headers):
        return sheet
    addresses, positions = workbook.factorize_cells(sheet.grid[:, headers.index("measure")])
    cells = np.array([[*map(workbook.add_text, _split_measure(text))] for text in addresses], np.int32)
    if not cells.any():
        return sheet
    derived = cells[positions]
    derived[0] = [*map(workbook.add_text, _DERIVED_HEADERS)]
    return Sheet(sheet.name, np.hstack([sheet.grid[:], derived]))


FORMAT = FileFormat(
    headers={
        ColumnRole.STATION: "sample.samplingPoint.notation | samplingPoint.notation",
        ColumnRole.NAME: "sample.samplingPoint.label | samplingPoint.prefLabel | samplingPoint.label",
        ColumnRole.DATE: "sample.sampleDateTime | phenomenonTime",
        ColumnRole.PARAMETER: "determinand.definition | determinand.prefLabel | determinand.label",
        ColumnRole.UNIT: "determinand.unit.label",
        ColumnRole.QUALIFIER: "resultQualifier.notation",
        ColumnRole.MEDIUM: "sample.sampledMaterialType.label | sampleMaterialType",
        ColumnRole.COMMENT: "qcode",
        ColumnRole.LATITUDE: "samplingPoint.latitude",
        ColumnRole.LONGITUDE: "samplingPoint.longitude",
        ColumnRole.EASTING: "sample.samplingPoint.easting | samplingPoint.easting",
        ColumnRole.NORTHING: "sample.samplingPoint.northing | samplingPoint.northing",
        ColumnRole.WATER_TYPE: "samplingPointType.label",
    },
    prepare_sheet=_prepare_sheet,
)
