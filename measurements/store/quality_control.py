"""Running the sensor tests on a change before it is published.

The flags are a function of the current raw values and the settings, so the order of deliveries does not
matter. Nothing here writes to the database.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from django.db.models import QuerySet
from numpy.typing import NDArray

from core.common.raw_sql import fetch_rows, format_ids
from measurements.completeness import ADJACENT_DAYS
from measurements.models import Action, BatchKind, FlagSource, Layer, Measurement, Parameter
from measurements.parsing.types import TimeKind
from measurements.qc.engine import checks
from measurements.qc.engine.checks import QcFlag
from measurements.qc.engine.sensors import DETECTION_SECONDS, SensorRecord, split_sensor_records
from measurements.qc.selectors import CONDUCTIVITY_CODE, QcSettings, get_timed_measurements, load_settings
from measurements.store import daily_series, sql
from measurements.store.columns import (
    Columns,
    Table,
    compute_spans,
    find_span_indices,
    get_series_ids,
    select_rows,
)
from measurements.store.flags import FLAG_COLUMNS
from measurements.store.loading import get_spans, merge_spans
from measurements.timestamps import DAY_SECONDS

# What `QualityControl.check_rows` reads. A row that is not stored yet has the `id` 0.
ROW_COLUMNS = [*sql.COLUMNS, "flag_code", "flag_source", "layer", "sample", "laboratory"]
ROW_COLUMNS += ["action", "origin", "id", "batch"]
_SERIES = ["station", "parameter"]
_CONTENT = [*_SERIES, "time", "depth", "value"]
_CODES = np.array(["" if flag == QcFlag.PASS else flag.code for flag in QcFlag], object)
_ENTERED_ACTIONS = [Action.DELIVER.value, Action.SET_VALUE.value, Action.SET_VALUE_AND_FLAG.value]

type SondeKey = tuple[int, bool, float]  # the station's id, whether the layer is the bottom, and the depth


@dataclass(frozen=True)
class QcResult:
    rows: pd.DataFrame  # the input rows, with their new flags
    changed_rows: pd.DataFrame  # those whose flag changed
    spans: pd.DataFrame  # the input spans, extended to `changed_rows`


def pad_spans(spans: pd.DataFrame) -> pd.DataFrame:
    return spans.assign(**get_context(spans))


def get_context(spans: Table) -> Columns:
    """Return the `first` and `last` time that the tests and `recompute_days` need for changes in `spans`."""
    first, last = checks.get_context_range(*_get_affected_range(spans))
    return daily_series.pad_times(first - DETECTION_SECONDS, last + DETECTION_SECONDS)


def get_short_context(spans: Table) -> Columns:
    """Return less than `get_context`, which is enough where `QualityControl.has_sufficient_context`."""
    first = checks.get_short_context_start(_get_affected_range(spans)[0]) - ADJACENT_DAYS * DAY_SECONDS
    return get_context(spans) | {"first": first}


def _get_affected_range(spans: Table) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    first: NDArray[np.int64] = np.asarray(spans["first"], np.int64) - DETECTION_SECONDS
    last: NDArray[np.int64] = np.asarray(spans["last"], np.int64) + DETECTION_SECONDS
    return checks.get_affected_range(first, last)


class QualityControl:
    """One run. Pass consecutive chunks of the result of `expand_spans` to `check_rows`."""

    def __init__(self, settings: QcSettings | None = None) -> None:
        self.settings = settings or load_settings()
        ids = (
            pk for pk, parameter in self.settings.parameters.items() if parameter.code == CONDUCTIVITY_CODE
        )
        self.conductivity_id = next(ids, 0)
        self._exposed_station_ids: set[int] = set()
        self._conductivity: dict[SondeKey, SensorRecord] = {}

    def expand_spans(self, spans: pd.DataFrame, incoming: pd.DataFrame | None = None) -> pd.DataFrame:
        """Add what the out-of-water test needs or affects. Sort by station, with conductivity first.

        `incoming` holds the rows that are not stored yet.
        """
        if len(spans):
            self._exposed_station_ids = self._find_exposed_stations(spans, incoming)
        if self._exposed_station_ids:
            is_conductivity = spans["parameter"] == self.conductivity_id
            sources = spans[is_conductivity & spans["station"].isin(self._exposed_station_ids)]
            dependents = [
                get_spans(self._filter_measurements([station], int(first), int(last)))
                for station, first, last in zip(
                    sources["station"], *_get_affected_range(sources), strict=True
                )
            ]
            spans = pd.concat([spans, *dependents])
            exposed = spans[spans["station"].isin(self._exposed_station_ids)].groupby(
                "station", as_index=False
            )
            envelopes = exposed.agg({"first": "min", "last": "max", "size": "max"})
            spans = merge_spans(spans, envelopes.assign(parameter=self.conductivity_id))
        return spans.iloc[np.argsort(self.compute_sort_keys(spans))].reset_index(drop=True)

    def compute_sort_keys(self, rows: Table) -> NDArray[np.int64]:
        """Return for each row an integer that identifies its series, and ascends as `expand_spans` sorts."""
        parameters = np.asarray(rows["parameter"])
        return get_series_ids(rows) - np.where(parameters == self.conductivity_id, parameters, 0)

    def check_rows(self, spans: pd.DataFrame, rows: pd.DataFrame, stored: pd.DataFrame) -> QcResult:
        """Test `rows`, which are current after the change. They and `stored` cover `pad_spans(spans)`."""
        indices, flags = self.find_flag_changes(spans, rows, self.split_records(rows), stored)
        if not len(indices):
            return QcResult(rows, rows[:0].copy(), spans)  # a view would keep all of `rows` in memory
        rows = rows.copy(deep=False)
        for name, column in flags.items():
            rows.iloc[indices, rows.columns.get_loc(name)] = column
        changed_rows = rows.iloc[indices]
        changed_spans = pd.DataFrame(compute_spans(changed_rows)).assign(size=0)
        return QcResult(rows, changed_rows, merge_spans(spans, changed_spans))

    def split_records(self, rows: Table) -> list[SensorRecord]:
        """Return the sensors' records in the order of `compute_sort_keys`, with indices into `rows`."""
        if not len(indices := self._find_readings(rows)):
            return []
        times, depths, values, layers = (
            np.asarray(rows[name])[indices] for name in ("time", "depth", "value", "layer")
        )
        series = self.compute_sort_keys(rows)[indices] << 1 | (layers == Layer.BOTTOM.value)
        records = split_sensor_records(series, times, depths, values)
        return [
            replace(record, row_indices=indices[record.row_indices])
            for record in sorted(records, key=lambda record: series[record.row_indices[0]])
        ]

    def find_flag_changes(
        self, spans: Table, rows: Table, records: list[SensorRecord], stored: Table
    ) -> tuple[NDArray[np.intp], Columns]:
        """Return the indices of the `rows` whose flag changes, and their new FLAG_COLUMNS."""
        verdicts = self._compute_verdicts(rows, records)
        indices = np.flatnonzero((verdicts != QcFlag.PASS) | (np.asarray(rows["flag"]) != ""))
        candidates = {name: np.asarray(rows[name])[indices] for name in (*_CONTENT, *FLAG_COLUMNS, "origin")}
        codes = np.where(self._select_exempt_rows(candidates, stored), "", _CODES[verdicts[indices]])
        flags, old_codes, sources = (candidates[name] for name in FLAG_COLUMNS)
        has_own_flag = (sources == FlagSource.QC.value) & np.isin(old_codes, _CODES[1:])
        span_indices, (first, last) = find_span_indices(spans, candidates), _get_affected_range(spans)
        is_changed = (has_own_flag | (flags == "") & (sources == "")) & (codes != old_codes)
        is_changed &= (candidates["time"] >= first[span_indices]) & (candidates["time"] <= last[span_indices])
        codes = codes[is_changed]
        sources = np.where(codes == "", "", FlagSource.QC.value).astype(object)
        return indices[is_changed], dict(zip(FLAG_COLUMNS, (codes, codes, sources), strict=True))

    def has_sufficient_context(self, spans: Columns, rows: Columns, records: list[SensorRecord]) -> bool:
        """Whether `rows` give the right flags though they cover only `get_short_context(spans)`."""
        first_rows = select_rows(rows, np.array([record.row_indices[0] for record in records], np.intp))
        first_times = _get_affected_range(spans)[0][find_span_indices(spans, first_rows)]
        return all(
            checks.is_short_context_sufficient(
                record.times,
                record.values,
                self.settings.build_config(parameter, station),
                first_time,
                is_conductivity=parameter == self.conductivity_id,
            )
            for record, station, parameter, first_time in zip(
                records, first_rows["station"], first_rows["parameter"], first_times, strict=True
            )
        )

    def expand_addition(self, spans: Columns, incoming: Columns) -> Columns:
        """Return `spans`, with every series of the stations if a sonde is out of the water near them.

        It stands in for `expand_spans` where `incoming` revises no value, so no stored flag is outdated.
        """
        first, last = _get_affected_range(spans)
        # A flag depends on the previous reading's, and that on the conductivity just before it.
        nearby = f"""SELECT 1 FROM {Measurement._meta.db_table}
            WHERE station_id IN ({format_ids(spans["station"])})
            AND time BETWEEN {first.min() - DAY_SECONDS} AND {last.max() + checks.LOOK_AHEAD_SECONDS}"""
        in_air = f"parameter_id = {self.conductivity_id} AND value <= {checks.MAX_CONDUCTIVITY_IN_AIR}"
        if not (self._select_in_air(incoming).any() or fetch_rows(f"{nearby} AND {in_air} LIMIT 1")):
            return spans
        has_rows = f"({nearby} AND parameter_id = p.id LIMIT 1) = 1"
        stored = fetch_rows(f"SELECT id FROM {Parameter._meta.db_table} p WHERE {has_rows}")
        parameter_ids = np.union1d(spans["parameter"], np.array(stored, np.int64))
        self._exposed_station_ids = set(spans["station"].tolist())
        self.settings = load_settings(parameter_ids.tolist(), self._exposed_station_ids)
        stations, parameters = np.meshgrid(np.unique(spans["station"]), parameter_ids)
        return {
            "station": stations.ravel(),
            "parameter": parameters.ravel(),
            "first": np.full(stations.size, spans["first"].min()),
            "last": np.full(stations.size, spans["last"].max()),
        }

    def _select_in_air(self, rows: Table) -> NDArray[np.bool_]:
        values, parameters, clocks = (np.asarray(rows[name]) for name in ("value", "parameter", "clock"))
        is_conductivity = (parameters == self.conductivity_id) & (clocks != TimeKind.DATE)
        return is_conductivity & (values <= checks.MAX_CONDUCTIVITY_IN_AIR)

    def _filter_measurements(self, stations: list[int], first: int, last: int) -> QuerySet[Measurement]:
        """Listing every parameter lets the database use its index for the times."""
        return get_timed_measurements().filter(
            station__in=stations, parameter__in=list(self.settings.parameters), time__range=(first, last)
        )

    def _find_exposed_stations(self, spans: pd.DataFrame, incoming: pd.DataFrame | None) -> set[int]:
        """Return the stations where a sonde may be out of the water near `spans`, or was so."""
        if not self.conductivity_id:
            return set()
        padded = pad_spans(spans)
        nearby = self._filter_measurements(
            spans["station"].unique().tolist(), int(padded["first"].min()), int(padded["last"].max())
        )
        in_air = nearby.filter(parameter=self.conductivity_id, value__lte=checks.MAX_CONDUCTIVITY_IN_AIR)
        flagged = nearby.exclude(flag="").filter(flag_code=QcFlag.OUT_OF_WATER.code)
        stations = set(in_air.values_list("station", flat=True).union(flagged.values_list("station")))
        if incoming is not None:
            stations.update(incoming["station"][self._select_in_air(incoming)].unique().tolist())
        return stations

    def _compute_verdicts(self, rows: Table, records: list[SensorRecord]) -> NDArray[np.uint8]:
        stations, parameters, layers = (np.asarray(rows[name]) for name in (*_SERIES, "layer"))
        verdicts = np.zeros(len(stations), np.uint8)
        for record in records:
            row = record.row_indices[0]
            station, parameter = int(stations[row]), int(parameters[row])
            sonde = (station, layers[row] == Layer.BOTTOM.value, record.depth)
            if parameter == self.conductivity_id and station in self._exposed_station_ids:
                self._conductivity = {
                    key: kept for key, kept in self._conductivity.items() if key[0] == station
                }
                self._conductivity[sonde] = record
            conductivity = self._conductivity.get(sonde)
            flags = checks.compute_flags(
                record.times,
                record.values,
                self.settings.build_config(parameter, station),
                (conductivity.times, conductivity.values) if conductivity else None,
            )
            verdicts[record.row_indices] = flags[record.reading_indices]
        return verdicts

    def _select_exempt_rows(self, rows: Columns, stored: Table) -> NDArray[np.bool_]:
        """Select the values stored before quality control existed, with their amendments and resends."""
        ids = np.asarray(stored["id"])
        is_exempt = ids <= self.settings.last_exempt_id
        is_exempt &= ~np.isin(stored["station"], list(self.settings.enrolled_station_ids))
        if not (len(rows["time"]) and is_exempt.any()):
            return np.zeros(len(rows["time"]), bool)
        exempt = pd.DataFrame({name: np.asarray(stored[name])[is_exempt] for name in _CONTENT})
        content = pd.DataFrame({name: rows[name] for name in _CONTENT})
        matches = content.merge(exempt.drop_duplicates(), "left", indicator=True)
        return (matches["_merge"] == "both").to_numpy() | np.isin(rows["origin"], ids[is_exempt])

    def _find_readings(self, rows: Table) -> NDArray[np.intp]:
        """Return the indices of the rows that may be a sensor's: timed, not censored, sampled or typed in."""
        is_reading = np.asarray(rows["clock"]) != TimeKind.DATE
        if is_reading.any():
            for name in ("qualifier", "sample", "laboratory"):
                is_reading &= np.asarray(rows[name]) == ""
            is_reading &= ~(
                np.isin(rows["batch"], self._edit_ids) & np.isin(rows["action"], _ENTERED_ACTIONS)
            )
        return np.flatnonzero(is_reading)

    @cached_property
    def _edit_ids(self) -> list[int]:
        return sql.select_batch_ids("kind", BatchKind.EDIT.value)
