"""The results of one file to observations: which are kept, and in what form.

Each pass holds one part in memory. What depends on the whole file is decided between two passes, from
what the first of them collected, so the outcome is the same for any `limits.PART_SIZE`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from measurements.parsing.columns.mapping import ColumnMapping
from measurements.parsing.columns.resolver import LabelResolver
from measurements.parsing.io.workbook import Codes, Floats, Mask, Workbook
from measurements.parsing.roles import ColumnRole
from measurements.parsing.spool import Spool
from measurements.parsing.types import TEXT_COLUMNS, ImportOptions, ParseResult
from measurements.parsing.values.conversion import Converter
from measurements.parsing.values.depths import parse_depths
from measurements.parsing.values.groups import GroupIndex
from measurements.parsing.values.melt import Key, Results, Source, melt_tables
from measurements.parsing.values.numbers import Numbers
from measurements.parsing.values.qualifiers import CodeInterpreter, describe_unknown_codes
from measurements.parsing.values.repeated_hours import SHIFT_COLUMN, shift_second_hours
from measurements.parsing.values.result_dates import DateReader
from measurements.parsing.values.result_stations import StationIndex
from measurements.parsing.values.results import drop_missing_numbers, parse_results
from measurements.parsing.values.row_filter import IssueLog, RowFilter
from measurements.parsing.values.timestamps import DateCells, Timestamps

_SIGNS = pd.Index(["", ">", "<"])  # by `Mark`, from TRACE on
_SHARED_TYPES = (Workbook, Source, IssueLog)
_SENSOR_SERIES = ["station", "parameter", "depth"]


@dataclass
class _Part:
    """Each array has an element for each result, whether it is kept or not."""

    row_filter: RowFilter
    interpreter: CodeInterpreter
    numbers: Numbers
    depths: Floats
    timestamps: Timestamps
    issue_times: Timestamps | None
    stations: Codes
    group_numbers: NDArray[np.int16]
    has_limit_only: Mask = field(init=False)  # an unknown code could make these non-detects at their limit
    parameters: Codes = field(init=False)

    def select_series(self) -> pd.DataFrame:
        """Return `_SENSOR_SERIES` of the kept results, by their index."""
        series = dict(zip(_SENSOR_SERIES, (self.stations, self.parameters, self.depths), strict=True))
        return pd.DataFrame(series)[self.row_filter.keep_mask]


class ObservationBuilder:
    def __init__(
        self, workbook: Workbook, resolver: LabelResolver, choices: ImportOptions, hints: ImportOptions
    ) -> None:
        """`hints` are the date order and decimal mark of an earlier file, which this one can overrule."""
        self.workbook, self.resolver, self.choices, self.hints = workbook, resolver, choices, hints
        self.reading = ParseResult()  # without `parts`; complete once `iter_frames` is exhausted
        self.result_count = 0
        self._issue_log, self._dates, self._groups = (
            IssueLog(workbook),
            DateReader(workbook),
            GroupIndex(workbook),
        )
        self._keys: dict[Key, None] = {}  # of the cells that any part has
        self._repeated_times = np.empty(0, np.int64)
        self._unknown_codes: Counter[tuple[str, str]] = Counter()

    def iter_frames(
        self, mappings: list[ColumnMapping], station_cells: list[Codes]
    ) -> Iterator[pd.DataFrame]:
        """Yield the kept results in order, with the columns of `ParseResult.parts`."""
        reading, choices = self.reading, self.choices
        melted, distinct_cells = self._scan_results(melt_tables(self.workbook, mappings, station_cells))
        if not self.result_count:
            return
        all_results = (results for results, _date_cells in melted)
        self._dates.decide_order(all_results, mappings[0], choices.date_order, self.hints.date_order, reading)

        stations = StationIndex(self.workbook, mappings[0], distinct_cells)
        parts = _spool_parts(self._parse_cells(*pair, stations) for pair in melted.drain_items())
        stations.decide_exclusions(choices, reading)

        parts = _spool_parts(self._drop_incomplete(part, stations) for part in parts.drain_items())
        converter = Converter(self._groups, self.resolver, choices.decimal, self.hints.decimal, reading)

        converted = (_convert_part(part, converter) for part in parts.drain_items())
        checked = _check_sensor_ids(converted) if (ColumnRole.SENSOR, 0) in self._keys else converted
        frames = (self._finish_part(part, stations) for part in checked)
        yield from shift_second_hours(frames, self._repeated_times) if len(self._repeated_times) else frames

        reading.doubts += describe_unknown_codes(self._unknown_codes, self.workbook.name)
        reading.stations, reading.parameters = stations.list_specs(), list(converter.specs)
        reading.problems = self._issue_log.list_problems()

    def _scan_results(self, parts: Iterable[Results]) -> tuple[Spool[tuple[Results, DateCells]], Codes]:
        """Return `parts` with their dates, and their distinct station cells."""
        spool: Spool[tuple[Results, DateCells]] = Spool(_SHARED_TYPES)
        station_cells = np.empty(0, np.int32)
        for results in parts:
            self._keys |= dict.fromkeys(results.cells)
            station_cells = np.union1d(station_cells, pd.unique(results[ColumnRole.STATION]))
            spool.append((results, self._dates.split_cells(results)), len(results.row))
        self.result_count = spool.row_count
        return spool, station_cells

    def _parse_cells(self, results: Results, date_cells: DateCells, stations: StationIndex) -> _Part:
        results.cells = {
            key: results.cells[key] if key in results.cells else np.zeros_like(results.row, np.int32)
            for key in self._keys
        }
        row_filter = RowFilter(self._issue_log, results)
        interpreter = CodeInterpreter(row_filter, self.choices)
        numbers, units = parse_results(row_filter, interpreter)
        depths = parse_depths(interpreter)
        timestamps, issue_times = self._dates.parse_dates(row_filter, date_cells)
        self._repeated_times = np.union1d(self._repeated_times, timestamps.time[timestamps.repeat_shift > 0])
        station_indices = stations.assign_stations(row_filter)
        group_numbers = self._groups.assign_groups(interpreter, units)
        return _Part(
            row_filter, interpreter, numbers, depths, timestamps, issue_times, station_indices, group_numbers
        )

    def _drop_incomplete(self, part: _Part, stations: StationIndex) -> _Part:
        row_filter, results, numbers = part.row_filter, part.row_filter.results, part.numbers
        stations.drop_excluded(row_filter, part.stations)
        row_filter.drop_mask("outranked", results.outranked)
        part.has_limit_only = row_filter.keep_mask & np.isnan(numbers.value) & (results[ColumnRole.LIMIT] > 0)
        drop_missing_numbers(row_filter, numbers)
        row_filter.drop_mask("no_parameter", results[ColumnRole.PARAMETER] == 0, ColumnRole.PARAMETER)
        self._groups.add_numbers(row_filter, part.group_numbers, numbers)
        return part

    def _finish_part(self, part: _Part, stations: StationIndex) -> pd.DataFrame:
        row_filter, timestamps, keep_mask = part.row_filter, part.timestamps, part.row_filter.keep_mask
        self._unknown_codes.update(part.interpreter.count_unknown_codes(keep_mask | part.has_limit_only))
        for kind, mask, role in (
            ("bad_time", timestamps.has_bad_time, ColumnRole.TIME),
            ("unknown_zone", timestamps.has_bad_zone, ColumnRole.ZONE),
        ):
            row_filter.report_indices(kind, np.flatnonzero(mask & keep_mask), role)
        stations.record_zones(row_filter, part.stations, timestamps.offset)

        rows = slice(None) if keep_mask.all() else keep_mask
        columns: dict[str, Any] = {
            "station": part.stations[rows],
            "parameter": part.parameters[rows],
            "time": timestamps.time[rows],
            "clock": timestamps.clock[rows],
            "depth": part.depths[rows],
            "value": part.numbers.value[rows],
            "qualifier": pd.Categorical.from_codes(np.maximum(part.numbers.mark[rows] - 1, 0), _SIGNS),
        }
        if part.issue_times:
            columns |= {"issued": part.issue_times.time[rows], "issued_clock": part.issue_times.clock[rows]}
        if len(self._repeated_times):
            columns[SHIFT_COLUMN] = timestamps.repeat_shift[rows]
        for name, cells in _collect_texts(part.interpreter, part.depths).items():
            columns[name] = _make_categorical(
                self.workbook, None if cells is None else cells[rows], len(columns["value"])
            )
        return pd.DataFrame(columns, copy=False)


def _spool_parts(parts: Iterable[_Part]) -> Spool[_Part]:
    spool: Spool[_Part] = Spool(_SHARED_TYPES)
    for part in parts:
        spool.append(part, len(part.stations))
    return spool


def _convert_part(part: _Part, converter: Converter) -> _Part:
    part.parameters = converter.convert_results(
        part.interpreter, part.group_numbers, part.numbers, part.depths
    )
    return part


def _check_sensor_ids(parts: Iterable[_Part]) -> Iterator[_Part]:
    """Treat as unknown codes the identifiers of sensors that give one parameter at one station and depth."""
    spool, sensor_frames = _spool_parts(parts), []
    for part in spool:
        series, results = part.select_series(), part.row_filter.results
        names, positions = part.row_filter.workbook.factorize_cells(results[ColumnRole.SENSOR][series.index])
        distinct = series.assign(sensor=positions).drop_duplicates()
        sensor_frames.append(distinct.assign(sensor=np.array(names, object)[distinct["sensor"]]))
    sensors = pd.concat(sensor_frames).drop_duplicates()
    shared = sensors.loc[sensors.duplicated(_SENSOR_SERIES), _SENSOR_SERIES].drop_duplicates()
    for part in spool.drain_items():
        rows = part.select_series().reset_index(names="row").merge(shared)["row"].to_numpy()
        shared_cells = np.zeros_like(part.stations)
        shared_cells[rows] = part.row_filter.results[ColumnRole.SENSOR][rows]
        part.interpreter.apply_column((ColumnRole.SENSOR, 0), shared_cells, lambda _code: None)
        yield part


def _collect_texts(interpreter: CodeInterpreter, depths: Floats) -> dict[str, Codes | None]:
    """Return the cells of each of `TEXT_COLUMNS`, or None for one that is empty."""
    workbook, results = interpreter.workbook, interpreter.results
    texts = {name: results.get(ColumnRole(name)) for name in TEXT_COLUMNS}
    for key in results.get_keys(ColumnRole.COMMENT):
        interpreter.add_texts("comment", results.cells[key])
    # A sample from between the layers, at no stated depth, belongs to neither.
    if (intermediate := interpreter.get_texts("intermediate")) is not None:
        interpreter.add_texts("flag", np.where(np.isnan(depths), intermediate, 0))
    if (layers := interpreter.get_texts("layer")) is not None:
        names, positions = workbook.factorize_cells(layers)
        choices = [next((layer for layer in ("bottom", "surface") if layer in name), "") for name in names]
        layers = np.where(
            np.isnan(depths), np.array([*map(workbook.add_text, choices)], np.int32)[positions], 0
        )
    texts |= {"layer": layers, "comment": interpreter.get_texts("comment")}
    for name in ("flag", "raw_qualifier"):
        stated, derived = texts[name], interpreter.get_texts(name)
        if derived is not None:
            texts[name] = derived if stated is None else np.where(stated > 0, stated, derived)
    return texts


def _make_categorical(workbook: Workbook, cells: Codes | None, length: int) -> pd.Categorical:
    texts, positions = ([""], np.zeros(length, np.int8)) if cells is None else workbook.factorize_cells(cells)
    return pd.Categorical.from_codes(positions, pd.Index(texts, dtype="str"))
