"""Which station each row belongs to, and what a table says about its stations."""

import math
from dataclasses import asdict, replace
from pathlib import PurePosixPath

import numpy as np

from measurements.parsing import limits
from measurements.parsing.columns.labels import parse_label
from measurements.parsing.columns.mapping import ColumnMapping
from measurements.parsing.formats import IMPLIED_UNITS
from measurements.parsing.io.workbook import Codes, Workbook, normalize_text
from measurements.parsing.roles import ColumnRole
from measurements.parsing.text import normalize_label
from measurements.parsing.types import ImportOptions, StationSpec, UnreadableFileError
from measurements.parsing.values.coordinates import convert_british_grid, parse_degrees
from measurements.parsing.values.numbers import parse_number
from measurements.parsing.values.units import find_unit

DETAILS = (
    *(ColumnRole.NAME, ColumnRole.LATITUDE, ColumnRole.LONGITUDE, ColumnRole.EASTING, ColumnRole.NORTHING),
    *(
        ColumnRole.ELEVATION,
        ColumnRole.ELEVATION_UNIT,
        ColumnRole.WATER_TYPE,
        ColumnRole.WATER_BODY,
        ColumnRole.ORDER,
        ColumnRole.BASIN,
        ColumnRole.ZONE,
        ColumnRole.STANDARD,
    ),
)
_USGS_TYPES = {"ST": "stream", "LK": "lake", "ES": "estuary", "SP": "spring", "GW": "well", "OC": "ocean"}
_STANDARD_HEADERS = ("standard", "standart")


def assign_standard_role(mapping: ColumnMapping) -> None:
    """In a list of stations, "standard" holds a standard's code. Beside measurements it holds a limit."""
    for column, label in enumerate(mapping.table.labels):
        if normalize_label(label) in _STANDARD_HEADERS:
            roles = {
                role: [other for other in columns if other != column]
                for role, columns in mapping.roles.items()
            }
            mapping.roles = {role: columns for role, columns in roles.items() if columns}
            mapping.roles[ColumnRole.STANDARD] = [column]
            mapping.exclusions.pop(column, None)
            return


def get_station_cells(workbook: Workbook, mapping: ColumnMapping, choices: ImportOptions) -> Codes:
    """The station of each row: its code or, failing that, its name. 0 where there is neither."""
    table = mapping.table
    if choices.station_from:
        stem = PurePosixPath(workbook.name.removesuffix(".gz")).stem
        name = table.sheet.name if choices.station_from == "sheet" and table.sheet.name else stem
        return np.full(len(table.rows), workbook.add_text(name), np.int32)
    role = ColumnRole.STATION if ColumnRole.STATION in mapping.roles else ColumnRole.NAME
    cells = mapping.coalesce_cells(role)
    if table.transposed_at is not None:  # written once, above the first of its samples
        cells = cells[np.maximum.accumulate(np.where(cells > 0, np.arange(len(cells)), 0))]
    if role not in mapping.roles or table.transposed_at is not None:
        metadata_station = next(
            (
                table.metadata[r]
                for r in (ColumnRole.STATION, ColumnRole.CODE, ColumnRole.NAME)
                if r in table.metadata
            ),
            "",
        )
        if metadata_station and (not cells.any() or role == ColumnRole.NAME):
            cells[:] = (
                workbook.add_text(metadata_station)
                if len(set(workbook.get_texts(cells)) - {""}) <= 1
                else cells
            )
    return cells


def describe_stations(
    workbook: Workbook, mapping: ColumnMapping, cells: Codes
) -> tuple[list[StationSpec], list[tuple[int, ColumnRole]]]:
    """The stations of a table, each with the first that its rows say; and the cells that make no sense."""
    codes, station = workbook.factorize_cells(cells)
    if len(codes) > limits.MAX_STATIONS:
        raise UnreadableFileError("too_many_stations", most=limits.MAX_STATIONS)
    station_details: list[dict[ColumnRole, str]] = [dict(mapping.table.metadata) for _ in codes]
    rows: dict[tuple[int, ColumnRole], int] = {}
    for role in DETAILS:
        if role in mapping.roles:
            detail = mapping.coalesce_cells(role)
            filled = np.flatnonzero(detail)[::-1]
            first = np.full(len(codes), -1)
            first[station[filled]] = filled
            for position in np.flatnonzero(first >= 0).tolist():
                station_details[position][role] = normalize_text(workbook.get_text(detail[first[position]]))
                rows[position, role] = int(mapping.table.rows[first[position]])
    unit = ""
    for column in mapping.roles.get(ColumnRole.ELEVATION, ()):
        label = mapping.table.labels[column]
        unit = IMPLIED_UNITS.get(label) or mapping.table.units[column] or parse_label(label).unit
    turkish = any(
        normalize_label(mapping.table.labels[c]).startswith("enlem")
        for c in mapping.roles.get(ColumnRole.LATITUDE, ())
    )
    specs, invalid_cells = [], []
    for position, (code, details) in enumerate(zip(codes, station_details, strict=True)):
        if code:
            spec = _build_station(code, details, unit, is_north_east=turkish)
            specs.append(spec)
            parsed = {
                ColumnRole.LATITUDE: spec.latitude,
                ColumnRole.LONGITUDE: spec.longitude,
                ColumnRole.ELEVATION: spec.elevation,
            }
            invalid_cells += [
                (rows[position, r], r) for r in parsed if parsed[r] is None and (position, r) in rows
            ]
    return specs, invalid_cells


def _build_station(
    code: str, details: dict[ColumnRole, str], height_unit: str, *, is_north_east: bool
) -> StationSpec:
    latitude = parse_degrees(details.get(ColumnRole.LATITUDE, ""), 90, is_north_east=is_north_east)
    longitude = parse_degrees(details.get(ColumnRole.LONGITUDE, ""), 180, is_north_east=is_north_east)
    position = (
        None if latitude is None or longitude is None or latitude == longitude == 0 else (latitude, longitude)
    )
    if position is None and ColumnRole.EASTING in details:
        position = convert_british_grid(
            *(parse_number(details.get(r, ""))[0] for r in (ColumnRole.EASTING, ColumnRole.NORTHING))
        )
    unit = find_unit(details.get(ColumnRole.ELEVATION_UNIT, height_unit))
    height = parse_number(details.get(ColumnRole.ELEVATION, ""))[0] * (unit.factor if unit else 1)
    kind = details.get(ColumnRole.WATER_TYPE, "")
    order = parse_number(details.get(ColumnRole.ORDER, ""))[0]
    return StationSpec(
        code,
        details.get(ColumnRole.NAME, "")[:300],
        position[0] if position else None,
        position[1] if position else None,
        elevation=round(height, 3) if math.isfinite(height) and -500 <= height <= 7000 else None,
        water_body_type=_USGS_TYPES.get(kind.partition("-")[0], kind)[:100],
        water_body=details.get(ColumnRole.WATER_BODY, "")[:200],
        order=order if math.isfinite(order) else None,
        basin=details.get(ColumnRole.BASIN, "")[:200],
        timezone=details.get(ColumnRole.ZONE, ""),
        standard=details.get(ColumnRole.STANDARD, ""),
    )


def merge_specs(first: StationSpec, second: StationSpec) -> StationSpec:
    """`first`, with its blanks filled from `second`."""
    return replace(second, **{key: value for key, value in asdict(first).items() if value not in ("", None)})
