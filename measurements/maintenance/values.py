"""Removing, rescaling and moving the values of a station, parameter and range of dates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from measurements import store
from measurements.aggregation import assign_layers
from measurements.maintenance.base import (
    Destination,
    Operation,
    Preview,
    build_preview,
    compute_days,
    validate_conversion,
)
from measurements.maintenance.stations import describe_zones
from measurements.models import Action, ImportBatch, Layer, Measurement
from measurements.selectors import find_parameter
from measurements.store import structure
from measurements.store.amendments import insert_amendments, load_resolved_rows
from measurements.store.loading import get_spans
from measurements.store.structure import StructureChange, convert_values
from measurements.time_ranges import TimeRange, has_time_of_day, parse_time_range
from stations.selectors import find_station


@dataclass(frozen=True)
class RangeOperation(Operation):
    """`since` and `until` are as in `parse_time_range`. An empty field does not restrict."""

    station: str
    parameter: str = ""
    since: str = ""
    until: str = ""
    layer: str = field(default="", kw_only=True)

    def get_time_range(self) -> TimeRange:
        return parse_time_range(self.since, self.until, find_station(self.station).zone)

    def describe_empty_range(self) -> str:
        return _("There are no such values.")

    def load_selected_rows(self) -> Iterator[pd.DataFrame]:
        """Chunks of every published row at the selected keys that have a current value."""
        station, time_range = find_station(self.station), self.get_time_range()
        measurements = Measurement.objects.filter(time_range.build_day_filter(), station=station)
        if self.parameter:
            measurements = measurements.filter(parameter=find_parameter(self.parameter))
        for stored in load_resolved_rows(get_spans(measurements)):
            current = stored[stored["is_current"]]
            is_selected = time_range.select_times(current["time"].to_numpy(), current["clock"].to_numpy())
            if self.layer:
                day_keys = (current["parameter"].to_numpy() << 32) + compute_days(current, station)
                depths = current["depth"].to_numpy()
                is_bottom = (current["layer"].to_numpy() == Layer.BOTTOM.value) & np.isnan(depths)
                is_selected &= assign_layers(day_keys, depths, is_bottom)[self.layer]
            yield stored[stored["key"].isin(current["key"][is_selected])]

    def load_current_rows(self) -> Iterator[pd.DataFrame]:
        return (stored[stored["is_current"]] for stored in self.load_selected_rows())

    def build_range_preview(
        self,
        title: str,
        destination: Destination | None,
        describe_differences: Callable[[int], str] | None = None,
    ) -> Preview:
        preview = build_preview(title, self.load_current_rows(), destination, describe_differences)
        if not preview.value_count:
            raise DomainError(self.describe_empty_range())
        layer = f"({Layer(self.layer).label})" if self.layer else ""
        subject = " ".join(filter(None, [find_station(self.station).code, self.parameter, layer]))
        first, last = (
            end.replace("T", " ") if has_time_of_day(end) else day
            for end, day in ((self.since, preview.first_date), (self.until, preview.last_date))
        )
        preview.title = f"{title}: {subject}, {first} – {last}"
        preview.notes.append(_("A file that sends the same values again does not revert this."))
        return preview


@dataclass(frozen=True)
class RemoveValues(RangeOperation):
    def preview_changes(self) -> Preview:
        return self.build_range_preview(_("Remove values"), None)

    def apply_changes(self, batch: ImportBatch) -> None:
        for current in self.load_current_rows():
            insert_amendments(batch, current, Action.REMOVE)
        store.rebuild_series(Measurement.objects.filter(batch=batch))


@dataclass(frozen=True)
class RescaleValues(RangeOperation):
    """A value becomes `value * factor + offset`."""

    factor: float = 1.0
    offset: float = 0.0

    def preview_changes(self) -> Preview:
        validate_conversion(self.factor, self.offset)
        if not self.parameter:
            raise DomainError(_("Choose one parameter for this correction."))
        if (self.factor, self.offset) == (1, 0):
            raise DomainError(_("A factor of 1 and an offset of 0 change nothing."))
        return self.build_range_preview(
            _("Rescale values"), Destination(factor=self.factor, offset=self.offset)
        )

    def apply_changes(self, batch: ImportBatch) -> None:
        for current in self.load_current_rows():
            values = convert_values(current["value"].to_numpy(), self.factor, self.offset)
            insert_amendments(batch, current.assign(value=values), Action.RESCALE)
        store.rebuild_series(Measurement.objects.filter(batch=batch))


@dataclass(frozen=True)
class MoveValues(RangeOperation):
    """The values move with their history, keep their numbers, and replace those at the target."""

    target_station: str = ""
    target_parameter: str = ""

    def get_destination(self) -> Destination:
        if self.target_parameter and not self.parameter:
            raise DomainError(_("Choose one parameter for this correction."))
        station = find_station(self.target_station or self.station)
        parameter = find_parameter(self.target_parameter) if self.target_parameter else None
        destination = Destination(
            station=None if station == find_station(self.station) else station,
            parameter=parameter if parameter and parameter != find_parameter(self.parameter) else None,
        )
        if not destination.station and not destination.parameter:
            raise DomainError(_("Choose another station or parameter to move the values to."))
        return destination

    def preview_changes(self) -> Preview:
        destination = self.get_destination()
        target = " ".join(target.code for target in (destination.station, destination.parameter) if target)
        title = _("Move values to %(target)s") % {"target": target}
        preview = self.build_range_preview(title, destination, _describe_replaced)
        if destination.station:
            preview.notes += describe_zones(find_station(self.station), destination.station)
        if destination.parameter and destination.parameter.unit != find_parameter(self.parameter).unit:
            preview.notes.append(_("The units differ, and the numbers are not converted."))
        return preview

    def apply_changes(self, batch: ImportBatch) -> None:
        source, destination = find_station(self.station), self.get_destination()
        target = destination.station or source
        change = StructureChange(
            changed=[f"station-rows:{source.pk}"],
            required=[f"station:{source.pk}", f"station:{target.pk}", f"station-rows:{target.pk}"],
            stations=[source.pk, target.pk] if destination.station else [],
        )
        if destination.parameter:
            change.parameters = [find_parameter(self.parameter).pk, destination.parameter.pk]
            change.changed += [f"parameter-rows:{pk}" for pk in change.parameters]
            change.required += [f"parameter:{pk}" for pk in change.parameters]
        for stored in self.load_selected_rows():
            structure.record_relocations(batch.pk, stored[stored["action"] <= Action.REPEAT])
            # A tombstone recognises a resend at the source. An amendment outranks the target's values.
            insert_amendments(
                batch,
                stored[stored["is_amended"] | (stored["is_latest"] & stored["is_current"])],
                Action.MOVE,
            )
            insert_amendments(batch, stored[stored["is_current"]], Action.KEEP)
        relocated = structure.get_relocated_rows(batch)
        structure.relocate_rows(relocated, change.stations, change.parameters)
        # The target's values from the same import would count as replicates of the moved ones.
        for stored in load_resolved_rows(get_spans(*relocated)):
            is_moved = (stored["batch"] == batch.pk) & (stored["action"] == Action.KEEP)
            is_replaced = stored["is_current"] & ~is_moved & stored["key"].isin(stored["key"][is_moved])
            insert_amendments(batch, stored[is_replaced], Action.REMOVE)
        batch.choices["aliases"] = {}
        change.save(batch)
        store.rebuild_series(Measurement.objects.filter(batch=batch), *relocated)


def _describe_replaced(count: int) -> str:
    return _("Different values at the target that are replaced: %(count)s. They stay in the history.") % {
        "count": count
    }
