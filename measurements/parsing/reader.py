"""The entry points: files to a `Reading`.

The subpackages are the stages: bytes -> workbook (`io`) -> tables (`layout`) -> column mappings
(`columns`) -> results and observations (`values`). They consult `reference` and `formats`.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from core.common.text import fold_text
from measurements.parsing import limits
from measurements.parsing.columns.assignment import assign_roles, find_fill_down_rows
from measurements.parsing.columns.duplicates import rank_duplicate_columns
from measurements.parsing.columns.input_forecasts import InputForecastResolver
from measurements.parsing.columns.mapping import ColumnMapping
from measurements.parsing.columns.resolver import LabelResolver
from measurements.parsing.columns.stations import (
    assign_standard_role,
    describe_stations,
    get_station_cells,
    merge_specs,
)
from measurements.parsing.columns.value_columns import describe_other_columns, find_value_columns
from measurements.parsing.diagnosis import diagnose_problems, diagnose_table
from measurements.parsing.formats import FORMATS
from measurements.parsing.formats.base import Legend
from measurements.parsing.frames import join_small_frames
from measurements.parsing.io.sources import Content, FileOpener
from measurements.parsing.io.workbook import Codes, Workbook, normalize_text
from measurements.parsing.issues import ParseIssue, merge_issues
from measurements.parsing.layout.detection import find_measurement_tables, find_station_tables
from measurements.parsing.layout.scanner import SheetScanner
from measurements.parsing.layout.tables import SourceTable
from measurements.parsing.reference.row_labels import is_summary_station
from measurements.parsing.roles import ColumnRole
from measurements.parsing.spool import Spool
from measurements.parsing.types import (
    ImportOptions,
    Message,
    ParameterSpec,
    ParseResult,
    StationSpec,
    UnreadableFileError,
)
from measurements.parsing.values.date_parts import get_date_parts
from measurements.parsing.values.dates import is_within_one_year
from measurements.parsing.values.observations import ObservationBuilder

type Files = Iterable[tuple[str, Content]]
type Recall = Callable[[set[str]], ImportOptions | None]  # the saved options for files with such headers
_NO_CHOICES = ImportOptions()


def read_measurements(
    files: Files,
    choices: ImportOptions = _NO_CHOICES,
    known_parameters: Iterable[ParameterSpec] = (),
    recall: Recall | None = None,
) -> ParseResult:
    """A reading that has no values has an ambiguity that names the cause."""
    return _Reader(choices, LabelResolver(known_parameters, choices.columns), recall).read_files(files)


def read_input_forecasts(
    files: Files, choices: ImportOptions, known_parameters: Iterable[ParameterSpec], recall: Recall | None
) -> ParseResult:
    """As `read_measurements`. `values` also has `issued` and `issued_clock`, like `time` and `clock`."""
    reader = _Reader(choices, InputForecastResolver(known_parameters, choices.columns), recall)
    reading = reader.read_files(files)
    has_issue_column = any(column.role == ColumnRole.ISSUED for column in reading.columns)
    lacks_issue_times = any("issued" not in part or part["issued"].isna().any() for part in reading.parts)
    if reader.file_readings and (lacks_issue_times or not has_issue_column):
        reading.doubts = [Message("no_issue_dates")]
    return reading


def read_stations(files: Files, choices: ImportOptions = _NO_CHOICES) -> ParseResult:
    reader = _Reader(choices, LabelResolver((), choices.columns), None)
    for workbook in FileOpener().books(files):
        scanners = (SheetScanner(workbook, sheet, reader.resolver) for sheet in workbook.sheets)
        tables = [table for scanner in scanners for table in find_station_tables(scanner)]
        mappings = [assign_roles(workbook, table, reader.resolver) for table in tables]
        for mapping in mappings:
            assign_standard_role(mapping)
        # A sheet of instructions may name a column too, but not two side by side.
        for mapping in [mapping for mapping in mappings if len(mapping.roles) > 1] or mappings[:1]:
            reader.add_station_list(workbook, mapping)
            reader.record_columns(workbook, mapping)
            reader.reading.headers |= _get_headers([mapping.table])
    reader.reading.stations = list(reader.station_specs.values())
    return reader.reading


class _Reader:
    def __init__(self, choices: ImportOptions, resolver: LabelResolver, recall: Recall | None) -> None:
        self.choices, self.resolver, self.recall = choices, resolver, recall
        self.reading = ParseResult()
        self.station_specs: dict[str, StationSpec] = {}
        self.station_renames = dict(choices.stations)
        self.file_readings: list[ParseResult] = []
        self.frames: Spool[pd.DataFrame] = Spool()  # by index in `file_readings`, in that file's numbering
        self.first_unread: tuple[Workbook, ColumnMapping] | None = None
        self.has_station_list = False

    def read_files(self, files: Files) -> ParseResult:
        opener = FileOpener()
        for workbook in opener.books(files):
            self.add_measurements(workbook)
            del workbook
        return self.build_reading(opener)

    def add_measurements(self, workbook: Workbook) -> None:
        for file_format in FORMATS:
            if file_format.prepare_sheet:
                workbook.sheets = [file_format.prepare_sheet(workbook, sheet) for sheet in workbook.sheets]
        tables = self._find_tables(workbook, self.choices)
        headers = _get_headers(tables)
        self.reading.headers |= headers
        saved = self.recall(headers) if self.recall and headers else None
        choices = _merge_saved_choices(self.choices, saved or _NO_CHOICES)
        if saved:
            self.reading.notes.append(Message("remembered"))
            self.station_renames = dict(saved.stations) | self.station_renames
            tables = self._find_tables(workbook, choices)
        mappings = self._map_tables(workbook, tables)
        stations = [get_station_cells(workbook, mapping, choices) for mapping in mappings]
        for mapping, cells in zip(mappings, stations, strict=True):
            self._record_stations(workbook, mapping, cells)
            self.reading.doubts += rank_duplicate_columns(workbook, mapping, cells, self.resolver)
            self.record_columns(workbook, mapping)
        builder = ObservationBuilder(workbook, self.resolver, choices, saved or _NO_CHOICES)
        for frame in builder.iter_frames(mappings, stations):
            self.frames.append(frame, len(frame), len(self.file_readings))
        if builder.result_count:
            self.file_readings.append(builder.reading)

    def add_station_list(self, workbook: Workbook, mapping: ColumnMapping) -> None:
        table, cells = mapping.table, get_station_cells(workbook, mapping, _NO_CHOICES)
        column = (mapping.roles.get(ColumnRole.STATION) or mapping.roles.get(ColumnRole.NAME) or [0])[0]
        is_invalid = workbook.map_cells(cells, lambda code: not 0 < len(code) <= limits.MAX_CODE_LENGTH) > 0
        if table.grid.shape[1] > 1 and len(mapping.roles) > 1:  # a line of notes under the list
            is_alone = np.count_nonzero(table.grid[table.rows], axis=1) == 1
            is_invalid |= is_alone & (workbook.map_cells(cells, lambda code: code.count(" ") > 4) > 0)
        is_invalid |= workbook.map_cells(cells, is_summary_station) > 0
        self._report_cells(
            "no_station", workbook, table, [(row, column) for row in table.rows[is_invalid].tolist()]
        )
        self._record_stations(workbook, mapping, np.where(is_invalid, 0, cells))
        self.has_station_list = True

    def _find_tables(self, workbook: Workbook, choices: ImportOptions) -> list[SourceTable]:
        self.resolver.set_choices(choices.columns)
        self.resolver.legend = Legend()
        scanners = (SheetScanner(workbook, sheet, self.resolver) for sheet in workbook.sheets)
        return [table for scanner in scanners for table in find_measurement_tables(scanner)]

    def _map_tables(self, workbook: Workbook, tables: list[SourceTable]) -> list[ColumnMapping]:
        """Return the mappings of the tables that hold dated values. Report the other tables and sheets."""
        mappings, unread, used_sheets = [], [], set()
        for table in tables:
            mapping = assign_roles(workbook, table, self.resolver)
            find_value_columns(workbook, mapping, self.resolver)
            is_dated = mapping.has_role(ColumnRole.DATE) or get_date_parts(mapping.roles)
            if table.months and (kind := _check_month_columns(mapping)):
                self._report_cells(kind, workbook, table, [(table.header, column) for column in table.months])
            elif any(is_dated or column.date or column.month for column in mapping.value_columns):
                find_fill_down_rows(workbook, mapping)
                mappings.append(mapping)
            elif not is_dated and _is_station_list(mapping):
                self.add_station_list(workbook, mapping)
            elif len(table.rows):
                unread.append(mapping)
                continue
            elif len(workbook.sheets) > 1:  # otherwise the file is a header without rows
                continue
            used_sheets.add(id(table.sheet))
        if unread and not self.first_unread:
            self.first_unread = workbook, unread[0]
        for table in (mapping.table for mapping in unread if id(mapping.table.sheet) in used_sheets):
            self._report_cells(
                "no_table", workbook, table, [(table.header, 0)], table.sheet.name or workbook.name
            )
        for sheet in workbook.sheets:
            if id(sheet) not in used_sheets and sheet.cell_counts.any():
                self.reading.problems.append(
                    ParseIssue("no_table", workbook.name, 0, sheet.name or workbook.name)
                )
        return mappings

    def _report_cells(
        self,
        kind: str,
        workbook: Workbook,
        table: SourceTable,
        cells: list[tuple[int, int]],
        subject: str = "",
        count: int = 0,
    ) -> None:
        listed = [(*table.locate_cell(*cell), workbook.get_text(table.grid[cell])[:200]) for cell in cells]
        if listed:
            self.reading.problems.append(ParseIssue(kind, workbook.name, count, subject, listed))

    def _record_stations(self, workbook: Workbook, mapping: ColumnMapping, cells: Codes) -> None:
        specs, invalid_cells = describe_stations(workbook, mapping, cells)
        self._report_cells(
            "bad_position",
            workbook,
            mapping.table,
            [(row, mapping.roles[role][0]) for row, role in invalid_cells],
        )
        for spec in specs:
            spec = replace(spec, name=spec.name or self.resolver.legend.station_names.get(spec.code, ""))
            self.station_specs[spec.code] = merge_specs(self.station_specs.get(spec.code, spec), spec)

    def record_columns(self, workbook: Workbook, mapping: ColumnMapping) -> None:
        """Record the columns that give no values. The others are recorded as they are converted."""
        table, reading = mapping.table, self.reading
        recorded_labels = {understood.label for understood in reading.columns}
        for column, understood in describe_other_columns(workbook, mapping).items():
            if column in mapping.exclusions:
                subject, cells = understood.label if understood.count else "", [(table.header, column)]
                self._report_cells(
                    mapping.exclusions[column], workbook, table, cells, subject, understood.count
                )
            if understood.label and (understood.count or understood.label not in recorded_labels):
                reading.columns.append(understood)
        reading.notes += [
            Message("dittoed", {"label": table.labels[column]}) for column in mapping.fill_down_rows
        ]

    def build_reading(self, opener: FileOpener) -> ParseResult:
        reading = self.reading
        skipped_names = (error.remark.details["file"] for error in opener.skipped_members)
        reading.problems += [ParseIssue("no_table", name, 0, name) for name in skipped_names]
        if not self.file_readings and self.first_unread:
            workbook, mapping = self.first_unread
            self.record_columns(workbook, mapping)
            reading.doubts.append(diagnose_table(workbook.name, mapping))
        reading.named = {code for file_reading in self.file_readings for code in file_reading.named}
        if station := normalize_text(self.choices.station):
            codes = {code for file_reading in self.file_readings for code in file_reading.named or [station]}
            if len(codes) > 1:
                reading.notes.append(Message("station_kept", {"station": station}))
            else:  # a logger's file may name its one site in its own way
                self.station_renames |= dict.fromkeys(codes, station)
        stations: dict[str, int] = {}
        parameters: dict[ParameterSpec, int] = {}
        renumbered = (
            self._merge_file_reading(index, stations, parameters) for index in range(len(self.file_readings))
        )
        for frame in join_small_frames(chain.from_iterable(renumbered), limits.PART_SIZE):
            reading.parts.append(frame, len(frame))
        if len(stations) > limits.MAX_STATIONS:
            raise UnreadableFileError("too_many_stations", most=limits.MAX_STATIONS)
        reading.problems = merge_issues(reading.problems)
        reading.stations, reading.parameters = (
            [self.station_specs[code] for code in stations],
            list(parameters),
        )
        reading.notes = list({repr(note): note for note in reading.notes}.values())
        if not reading.parts.row_count and not reading.doubts:
            reading.doubts.append(diagnose_problems(reading.problems, has_station_list=self.has_station_list))
        for label in self.choices.columns:
            if fold_text(normalize_text(label)) not in self.resolver.used_choices:
                reading.doubts.append(Message("no_such_column", {"label": label}))
        return reading

    def _merge_file_reading(
        self, file_index: int, stations: dict[str, int], parameters: dict[ParameterSpec, int]
    ) -> Iterator[pd.DataFrame]:
        """Take one file's remarks. Yield its frames, with the import's station and parameter indices."""
        file_reading = self.file_readings[file_index]
        is_used = np.zeros(len(file_reading.stations), bool)
        for frame in self.frames.iter_items(file_index):
            is_used[frame["station"].to_numpy()] = True
        station_indices = np.zeros(len(file_reading.stations), np.int32)
        for index in np.flatnonzero(is_used):
            spec = file_reading.stations[index]
            code = self.station_renames.get(spec.code, spec.code)
            details = replace(self.station_specs.get(spec.code, spec), timezone="")
            self.station_specs[code] = replace(merge_specs(spec, details), code=code)
            station_indices[index] = stations.setdefault(code, len(stations))
        parameter_indices = np.array(
            [parameters.setdefault(spec, len(parameters)) for spec in file_reading.parameters], np.int32
        )
        for name in ("columns", "problems", "notes", "doubts"):
            getattr(self.reading, name).extend(getattr(file_reading, name))
        for frame in self.frames.iter_items(file_index):
            frame["station"] = station_indices[frame["station"].to_numpy()]
            frame["parameter"] = parameter_indices[frame["parameter"].to_numpy()]
            yield frame


def _get_headers(tables: list[SourceTable]) -> set[str]:
    return {
        fold_text(label) for table in tables for label in table.labels if label and not label[0].isdigit()
    }


def _merge_saved_choices(choices: ImportOptions, saved: ImportOptions) -> ImportOptions:
    return replace(
        choices,
        columns={**saved.columns, **choices.columns},
        codes={**saved.codes, **choices.codes},
        include_other_media=choices.include_other_media or saved.include_other_media,
        include_controls=choices.include_controls or saved.include_controls,
    )


def _is_station_list(mapping: ColumnMapping) -> bool:
    has_results = mapping.has_role(ColumnRole.VALUE) or (
        mapping.has_role(ColumnRole.YEAR) and mapping.value_columns
    )
    has_positions = mapping.has_role(ColumnRole.LATITUDE, ColumnRole.EASTING)
    return has_positions and mapping.has_role(ColumnRole.STATION, ColumnRole.NAME) and not has_results


def _check_month_columns(mapping: ColumnMapping) -> str:
    """Return the kind of problem with a table that has a column for each month, or ""."""
    if not mapping.has_role(ColumnRole.PARAMETER):
        return "months_of_what"
    return "" if is_within_one_year(list(mapping.table.months.values())) else "months_of_two_years"
