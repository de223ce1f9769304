"""The stations of a file's results, and their time zones."""

from collections import Counter

import numpy as np

from measurements.parsing import limits
from measurements.parsing.columns.inference import find_likely_station_column
from measurements.parsing.columns.mapping import ColumnMapping
from measurements.parsing.formats.native import is_native
from measurements.parsing.io.workbook import Codes, Mask, Workbook, group_rows, normalize_text
from measurements.parsing.reference.row_labels import is_control_station, is_summary_station
from measurements.parsing.roles import ColumnRole
from measurements.parsing.types import ImportOptions, Message, ParseResult, StationSpec
from measurements.parsing.values.dates import MISSING, format_offset, get_zone_names, parse_offset
from measurements.parsing.values.row_filter import RowFilter


class StationIndex:
    """Call `assign_stations` on every part, then `decide_exclusions`, then the rest on each part in order."""

    def __init__(self, workbook: Workbook, mapping: ColumnMapping, cells: Codes) -> None:
        """`mapping` is that of the first table, and `cells` are the distinct station cells, ascending."""
        self.workbook, self._mapping, self._cells = workbook, mapping, cells
        self._codes, self._indices = workbook.factorize_cells(cells)
        self._has_results = np.zeros(len(self._codes), bool)
        self._exclusions: dict[str, Mask] = {}  # by kind of problem, for each station
        self._offset_counts: Counter[tuple[int, int]] = Counter()  # by station and offset from UTC
        self._named_zones: dict[int, str] = {}

    def assign_stations(self, row_filter: RowFilter) -> Codes:
        """Return each result's index in `list_specs`."""
        used, positions = self.workbook.find_distinct(row_filter.results[ColumnRole.STATION])
        stations: Codes = self._indices[self._cells.searchsorted(used)][positions]
        self._has_results[stations[row_filter.keep_mask]] = True
        return stations

    def decide_exclusions(self, choices: ImportOptions, reading: ParseResult) -> None:
        """Set `reading.named`, or ask for the station if no result names one."""
        reading.named = {code for index in np.flatnonzero(self._has_results) if (code := self._codes[index])}
        if choices.station:
            self._codes = [code or normalize_text(choices.station) for code in self._codes]
        elif not reading.named and self._has_results.any():
            label = find_likely_station_column(self.workbook, self._mapping)
            reading.doubts.append(Message("station", {"file": self.workbook.name, "label": label}))
            return
        codes, is_foreign = (
            self._codes,
            not is_native(self._mapping.table.labels) and not choices.station_from,
        )
        exclusions = {
            "no_station": [not code for code in codes],
            "long_station": [len(code) > limits.MAX_CODE_LENGTH for code in codes],
            "control": [is_foreign and not choices.include_controls and is_control_station(c) for c in codes],
            "summary": [is_foreign and code in reading.named and is_summary_station(code) for code in codes],
        }
        self._exclusions = {kind: np.array(mask) for kind, mask in exclusions.items() if any(mask)}

    def drop_excluded(self, row_filter: RowFilter, stations: Codes) -> None:
        for kind, is_excluded in self._exclusions.items():
            row_filter.drop_mask(kind, is_excluded[stations], ColumnRole.STATION)

    def record_zones(self, row_filter: RowFilter, stations: Codes, offsets: Codes) -> None:
        if len(rows := np.flatnonzero(row_filter.keep_mask & (offsets != MISSING))):
            first_rows, groups = group_rows(stations[rows], offsets[rows] - offsets[rows].min())
            pairs = zip(stations[rows[first_rows]].tolist(), offsets[rows[first_rows]].tolist(), strict=True)
            self._offset_counts.update(dict(zip(pairs, np.bincount(groups).tolist(), strict=True)))
        if (cells := row_filter.results.get(ColumnRole.ZONE)) is None:
            return
        takes_offsets = is_native(self._mapping.table.labels)
        first_rows = group_rows(stations, cells)[0]
        zones = map(normalize_text, self.workbook.get_texts(cells[first_rows]))
        for station, zone in zip(stations[first_rows].tolist(), zones, strict=True):
            if zone in get_zone_names() and ("/" in zone or takes_offsets):
                self._named_zones.setdefault(station, zone)
            elif takes_offsets and parse_offset(zone) != MISSING:
                self._named_zones.setdefault(station, format_offset(parse_offset(zone)))

    def list_specs(self) -> list[StationSpec]:
        """Each station has the zone that the file names for it, or else the offset of most of its times."""
        zones = dict(self._named_zones)
        for (station, offset), _count in self._offset_counts.most_common():
            zones.setdefault(station, format_offset(offset))
        return [StationSpec(code, timezone=zones.get(index, "")) for index, code in enumerate(self._codes)]
