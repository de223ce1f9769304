"""Merging, renaming and deleting stations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from measurements import store
from measurements.maintenance.base import (
    Destination,
    Operation,
    Preview,
    build_preview,
    describe_dependents,
    describe_merged_differences,
    load_current_rows,
    supersede_rows,
)
from measurements.models import ImportBatch, Measurement
from measurements.signals import stations_merging
from measurements.store import archive, structure
from measurements.store.structure import StructureChange
from stations.models import Station, StationAlias
from stations.selectors import find_station

# The target of a merge takes each group of fields from the source if it has none of them.
_INHERITED_FIELDS = (
    ("name",),
    ("latitude", "longitude"),
    ("elevation",),
    ("water_body_type",),
    ("water_body", "order"),
    ("basin_id",),
    ("standard",),
)


@dataclass(frozen=True)
class MergeStations(Operation):
    """The result is what importing the source's files under the target's code would have given."""

    source: str
    target: str

    def preview_changes(self) -> Preview:
        source, target = find_station(self.source), find_station(self.target)
        if source == target:
            raise DomainError(_("The source and the target are the same station."))
        codes = {"source": source.code, "target": target.code}
        preview = build_preview(
            _("Merge station %(source)s into %(target)s") % codes,
            load_current_rows(Measurement.objects.filter(station=source)),
            Destination(station=target),
            describe_merged_differences,
        )
        preview.notes += [_describe_alias(source.code, target.code), *describe_zones(source, target)]
        preview.notes += describe_dependents(archive.collect_station(source))
        return preview

    def apply_changes(self, batch: ImportBatch) -> None:
        source, target = find_station(self.source), find_station(self.target)
        change = StructureChange(
            changed=[f"station:{source.pk}"],
            required=[f"station:{target.pk}", f"station-rows:{target.pk}"],
            stations=[source.pk, target.pk],
        )
        structure.record_relocations(
            batch.pk, structure.load_values(Measurement.objects.filter(station=source))
        )
        relocated = structure.get_relocated_rows(batch)
        structure.relocate_rows(relocated, change.stations, [])
        aliases = list(source.aliases.all())
        for alias in aliases:
            change.update_object(alias, station_id=target.pk)
        if inherited := _get_inherited_fields(source, target):
            change.update_object(target, **inherited)
        responses: Sequence[tuple[object, Any]] = stations_merging.send(Station, source=source, target=target)
        for _receiver, inherited_objects in responses:
            for instance in inherited_objects:
                change.create_object(instance)
        change.archive = archive.collect_station(source).archive_objects()
        aliases.append(change.create_object(StationAlias(code=source.code, station=target)))
        batch.choices["aliases"] = {"station_alias": [alias.pk for alias in aliases]}
        change.save(batch)
        store.rebuild_series(*relocated)


@dataclass(frozen=True)
class RenameStation(Operation):
    station: str
    code: str
    name: str = ""  # empty to keep it

    def preview_changes(self) -> Preview:
        station, code = find_station(self.station), self.code.strip()
        if (
            not code
            or not code.isprintable()
            or len(code) > _get_max_length("code")
            or len(self.name) > _get_max_length("name")
        ):
            raise DomainError(_("Give a code of 1 to 200 printable characters, and a name of at most 300."))
        if code == station.code and self.name in ("", station.name):
            raise DomainError(_("The station already has this code and name."))
        others = Station.objects.exclude(pk=station.pk)
        if others.filter(code=code).exists() or others.filter(aliases__code=code).exists():
            raise DomainError(
                _("Another station has or had the code “%(code)s”. Merge the two instead.") % {"code": code}
            )
        names = {"source": station.code, "target": code if code != station.code else self.name}
        preview = Preview(_("Rename station %(source)s to %(target)s") % names)
        preview.value_count = Measurement.objects.current().filter(station=station).count()
        if code != station.code:
            preview.notes.append(_describe_alias(station.code, code))
        return preview

    def apply_changes(self, batch: ImportBatch) -> None:
        station, code = find_station(self.station), self.code.strip()
        change = StructureChange(changed=[f"station-code:{station.pk}"], required=[f"station:{station.pk}"])
        change.update_object(station, code=code, **({"name": self.name} if self.name else {}))
        if code != station.code and not station.aliases.filter(code=station.code).exists():
            change.create_object(StationAlias(code=station.code, station=station))
        change.save(batch)


@dataclass(frozen=True)
class DeleteStation(Operation):
    station: str

    def preview_changes(self) -> Preview:
        station = find_station(self.station)
        title = _("Delete station %(station)s") % {"station": station.code}
        preview = build_preview(title, load_current_rows(Measurement.objects.filter(station=station)), None)
        preview.notes.append(_("A later file with this code creates it again."))
        preview.notes += describe_dependents(archive.collect_station(station))
        return preview

    def apply_changes(self, batch: ImportBatch) -> None:
        station = find_station(self.station)
        supersede_rows(batch, Measurement.objects.filter(station=station))
        StructureChange(
            [f"station:{station.pk}"], archive=archive.collect_station(station).archive_objects()
        ).save(batch)


def describe_zones(source: Station, target: Station) -> list[str]:
    message = _(
        "The time zones differ. Times that came without an offset keep their clock reading, in %(zone)s."
    )
    return [message % {"zone": target.time_zone}] if source.time_zone != target.time_zone else []


def _describe_alias(old_code: str, new_code: str) -> str:
    message = _("Later files and links with the code %(source)s lead to %(target)s.")
    return message % {"source": old_code, "target": new_code}


def _get_max_length(field_name: str) -> int:
    field: Any = Station._meta.get_field(field_name)
    return field.max_length


def _get_inherited_fields(source: Station, target: Station) -> dict[str, Any]:
    missing = [
        names for names in _INHERITED_FIELDS if all(getattr(target, name) in (None, "") for name in names)
    ]
    return {
        name: value
        for names in missing
        for name in names
        if (value := getattr(source, name)) not in (None, "")
    }
