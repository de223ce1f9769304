"""What the operations share: their interface, and the parts of a preview."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from core.common.formatting import format_exact
from measurements.models import (
    HourlyBlock,
    ImportBatch,
    Measurement,
    Parameter,
    ParameterAlias,
    Series,
    Supersession,
)
from measurements.parsing.types import TimeKind
from measurements.series import describe_flag, to_date
from measurements.store import sql
from measurements.store.archive import Dependents
from measurements.store.loading import get_spans, split_spans
from measurements.store.resolution import broadcast_by_key, factorize_keys, match_groups
from measurements.store.structure import convert_values
from measurements.timestamps import DAY_SECONDS, format_iso_time, rezone_times, to_wall_times
from stations.models import Station, StationAlias

MAX_EXAMPLES = 10
MAX_FACTOR = 1e12


@dataclass(frozen=True)
class Example:
    station: str
    date: str
    parameter: str
    before: str
    after: str


@dataclass
class Preview:
    title: str
    value_count: int = 0
    first_date: str = ""
    last_date: str = ""
    overlap_count: int = 0  # of the values that meet another at the target
    notes: list[str] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)

    @property
    def has_several_series(self) -> bool:
        return len({(example.station, example.parameter) for example in self.examples}) > 1


@dataclass(frozen=True)
class Operation(ABC):
    """The fields are JSON scalars, and name stations and parameters by their codes."""

    @abstractmethod
    def preview_changes(self) -> Preview:
        """Validate the operation and describe its effect, without writing."""

    def preview_in_request(self) -> Preview:
        """Like `preview_changes`, but it may describe only a part of the effect, and then says so."""
        return self.preview_changes()

    @abstractmethod
    def apply_changes(self, batch: ImportBatch) -> None:
        """Call after `preview_changes`, in the transaction of `batch`. The caller saves `batch`."""


@dataclass(frozen=True)
class Destination:
    """Where values go, and how they are converted. None leaves the station, parameter or unit as it is."""

    station: Station | None = None
    parameter: Parameter | None = None
    factor: float = 1
    offset: float = 0
    unit: str | None = None
    is_flagged: bool | None = None  # set by an operation that changes only flags

    def convert_rows(self, frame: pd.DataFrame) -> np.ndarray:
        values = frame["value"].to_numpy()
        return (
            values
            if (self.factor, self.offset) == (1, 0)
            else convert_values(values, self.factor, self.offset)
        )

    def transform_rows(self, frame: pd.DataFrame, stations: dict[int, Station]) -> pd.DataFrame:
        frame = frame.assign(value=self.convert_rows(frame))
        if self.parameter:
            frame["parameter"] = self.parameter.pk
        if self.station:
            source, local = stations[frame["station"].iloc[0]], frame[frame["clock"] == TimeKind.LOCAL]
            times, anomalies = rezone_times(
                local["time"].to_numpy(), local["time_anomaly"].to_numpy(), source.zone, self.station.zone
            )
            frame.loc[local.index, "time"], frame.loc[local.index, "time_anomaly"] = times, anomalies
            frame["station"] = self.station.pk
        return frame


def validate_conversion(factor: float, offset: float) -> None:
    if not (1 / MAX_FACTOR <= factor <= MAX_FACTOR and math.isfinite(offset) and abs(offset) <= MAX_FACTOR):
        raise DomainError(
            _("The factor must be between 1e-12 and 1e12, and the offset between -1e12 and 1e12.")
        )


def load_current_rows(measurements: QuerySet[Measurement]) -> Iterator[pd.DataFrame]:
    for chunk in split_spans(get_spans(measurements)):
        stored = sql.load_published_rows(chunk)
        yield stored[~stored["superseded"]]


def compute_days(frame: pd.DataFrame, station: Station) -> np.ndarray:
    """Each row's day number in the station's zone."""
    return to_wall_times(frame["time"].to_numpy(), frame["clock"].to_numpy(), station.zone) // DAY_SECONDS


def build_preview(
    title: str,
    chunks: Iterable[pd.DataFrame],
    destination: Destination | None,
    describe_differences: Callable[[int], str] | None = None,
) -> Preview:
    """Describe sending the rows in `chunks` to `destination`, or removing them if it is None.

    `describe_differences` gets the number of values that meet a different value there, if any do.
    """
    stations, parameters = Station.objects.in_bulk(), Parameter.objects.in_bulk()
    preview, days, difference_count = Preview(title), [], 0
    for chunk in chunks:
        if chunk.empty:
            continue
        preview.value_count += len(chunk)
        for _station, group in chunk.groupby("station"):
            group_days = compute_days(group, stations[group["station"].iloc[0]])
            days += [group_days.min(), group_days.max()]
        after = destination.transform_rows(chunk, stations) if destination else None
        if after is not None and describe_differences:
            overlaps, differences = _count_overlaps(after)
            preview.overlap_count += overlaps
            difference_count += differences
        example_count = min(len(chunk), MAX_EXAMPLES - len(preview.examples))
        for index in np.linspace(0, len(chunk) - 1, example_count).round().astype(int).tolist():
            row = chunk.iloc[index]
            station, parameter = stations[row["station"]], parameters[row["parameter"]]
            date = format_iso_time(int(row["time"]), row["clock"], station.zone)
            result = _("Removed")
            if destination and after is not None:
                result = _describe_result(after.iloc[index], destination, parameter)
            before = _format_value(row, parameter.unit)
            if destination and destination.is_flagged is not None and row["flag"]:
                before += f" ({describe_flag(row['flag'])})"
            preview.examples.append(Example(station.code, date, parameter.code, before, result))
    if days:
        preview.first_date, preview.last_date = (to_date(day).isoformat() for day in (min(days), max(days)))
    if difference_count and describe_differences:
        preview.notes.append(describe_differences(difference_count))
    return preview


def _format_value(row: pd.Series, unit: str) -> str:
    return f"{row['qualifier']}{format_exact(float(row['value']))} {unit}".strip()


def _describe_result(row: pd.Series, destination: Destination, parameter: Parameter) -> str:
    unit = (destination.parameter or parameter).unit if destination.unit is None else destination.unit
    codes = [target.code for target in (destination.station, destination.parameter) if target]
    remarks = [_("flagged")] if destination.is_flagged else codes
    return _format_value(row, unit) + (f" ({', '.join(remarks)})" if remarks else "")


def _count_overlaps(moved: pd.DataFrame) -> tuple[int, int]:
    """How many of the rows meet a current value at their key, and how many meet a different one."""
    spans = (
        moved.groupby(["station", "parameter"]).agg(first=("time", "min"), last=("time", "max")).reset_index()
    )
    stored = sql.load_published_rows(spans)
    frame = pd.concat([moved[sql.ALL_COLUMNS], stored[~stored["superseded"]][sql.ALL_COLUMNS]])
    keys, is_moved = factorize_keys(frame), np.arange(len(frame)) < len(moved)
    is_overlap = is_moved & broadcast_by_key(keys, ~is_moved)
    return int(is_overlap.sum()), int((is_overlap & ~match_groups(frame, keys, is_moved, ~is_moved)).sum())


def describe_merged_differences(count: int) -> str:
    message = _(
        "Values that differ between the two for the same sample: %(count)s. A correction by hand counts, "
        "or else the later import, and the other value stays in the history. Values from one import "
        "become replicates."
    )
    return message % {"count": count}


def describe_dependents(dependents: Dependents) -> list[str]:
    unlisted = (Station, Parameter, Series, HourlyBlock, StationAlias, ParameterAlias)
    count = sum(len(objects) for model, objects in dependents.data.items() if model not in unlisted)
    message = _(
        "The forecasts, saved models and settings that depend on it are withdrawn, and an undo restores "
        "them. Records affected: %(count)s."
    )
    return [message % {"count": count}] if count else []


def supersede_rows(batch: ImportBatch, measurements: QuerySet[Measurement]) -> None:
    """Hide every row of a station or parameter that is being deleted."""
    sql.insert_links(Supersession, batch.pk, np.array(measurements.values_list("pk", flat=True), np.int64))
