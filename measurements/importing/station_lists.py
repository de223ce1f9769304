"""Previewing and storing a list of stations. A blank cell leaves the stored value unchanged."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from core.common.export import generate_csv_chunks
from measurements import store
from measurements.importing import reports, uploads
from measurements.importing.base import ParsedImport, ProgressCallback
from measurements.importing.cleanup import record_created
from measurements.importing.matching import (
    STATION_FIELDS,
    create_basins,
    find_similar_stations,
    index_stations,
)
from measurements.importing.report_types import StationChange
from measurements.importing.saved_options import SavedOptionsLookup
from measurements.importing.station_history import HISTORY_KEY, FieldHistory, get_field_label, load_stations
from measurements.models import BatchKind, BatchState, ImportBatch
from measurements.parsing.reader import read_stations
from measurements.parsing.types import Message, ParseResult, StationSpec
from measurements.parsing.values.dates import MISSING, format_offset, parse_offset
from stations.models import Basin, Station
from stations.standard_codes import load_standard_codes
from stations.zones import validate_zone

MAX_LISTED_CHANGES = 100
MIN_MOVE_DEGREES = 0.01  # about 1 km; a smaller change is a refinement of the same position


@dataclass
class _StationUpdate:
    station: Station  # unmodified, and unsaved if new
    values: dict[str, Any]  # the fields that the list gives; "basin" is a name

    def list_changes(self, basin_names: dict[int | None, str]) -> list[tuple[str, Any, Any]]:
        stored = vars(self.station) | {"basin": basin_names.get(self.station.basin_id, "")}
        return [(name, stored[name], value) for name, value in self.values.items() if stored[name] != value]

    def get_position_warning(self) -> str:
        if not self.station.is_located or "latitude" not in self.values:
            return ""
        before: Any = (self.station.latitude, self.station.longitude)
        after = (self.values["latitude"], self.values["longitude"])
        if math.dist(before, after) < MIN_MOVE_DEGREES:
            return ""
        return "swapped" if math.dist(before, after[::-1]) < MIN_MOVE_DEGREES else "moved"


class StationListImport(ParsedImport):
    kind = BatchKind.STATIONS

    def _parse_files(self, lookup: SavedOptionsLookup | None) -> ParseResult:
        reading = read_stations(uploads.decompress_files(self.files), self.options)
        if lookup and lookup(reading.headers):
            self.options = lookup.merge_applied(self.options, reading)
            reading = read_stations(uploads.decompress_files(self.files), self.options)
            reading.notes.append(Message("remembered"))
        return reading

    @property
    def is_empty(self) -> bool:
        return not self.reading.stations

    def _get_empty_reason(self) -> str:
        if not self.is_empty:
            return ""
        return _("No stations were found. A list needs a column “code”, with a station in each row.")

    def build_preview(self) -> None:
        self._plan_updates()

    def store_batch(
        self, batch: ImportBatch, progress: ProgressCallback, on_commit: Callable[[], None]
    ) -> None:
        with store.acquire_write_lock(), transaction.atomic():
            self._validate_storable(batch)
            updates = self._plan_updates()
            basin_ids, new_basins = create_basins(update.values.get("basin", "") for update in updates)
            new_stations = [update.station for update in updates if update.station.pk is None]
            # Recorded while blank, which is their state again once the undo has restored their fields.
            record_created(batch, [*Station.objects.bulk_create(new_stations, 500), *new_basins])
            batch.created[HISTORY_KEY] = {
                str(update.station.pk): _apply_update(update, basin_ids) for update in updates
            }
            self.save_report(batch)
            batch.state, batch.published_at = BatchState.PUBLISHED, timezone.now()
            batch.save(update_fields=["state", "published_at", "created"])
            on_commit()

    def _plan_updates(self) -> list[_StationUpdate]:
        """Match the list to the stored stations, and describe the difference in `report`."""
        _validate_standards(self.reading.stations)
        stored_stations = load_stations()
        by_code = index_stations(stored_stations)
        by_station: dict[str, _StationUpdate] = {}
        for spec in self.reading.stations:
            code = self.options.stations.get(spec.code, spec.code)
            station = by_code.get(code) or Station(code=code)
            update = by_station.setdefault(station.code, _StationUpdate(station, {}))
            update.values |= self._get_values(station, spec)
        updates = list(by_station.values())
        self._describe_updates(updates, stored_stations)
        return updates

    def _get_values(self, station: Station, spec: StationSpec) -> dict[str, Any]:
        values = {field: getattr(spec, field) for field in (*STATION_FIELDS, "basin", "standard")}
        zone = _normalize_zone(spec.timezone) if spec.timezone else ""
        if spec.timezone and not zone:
            self.reading.notes.append(Message("bad_zone", {"zone": spec.timezone, "station": station.code}))
        elif zone and zone != station.time_zone and getattr(station, "has_measurements", False):
            self.reading.notes.append(Message("zone_kept", {"station": station.code}))
        else:
            values["time_zone"] = zone
        return {field: value for field, value in values.items() if value not in ("", None)}

    def _describe_updates(self, updates: list[_StationUpdate], stored_stations: list[Station]) -> None:
        basin_names: dict[int | None, str] = dict(Basin.objects.values_list("pk", "name"))
        existing = [update for update in updates if update.station.pk]
        changes: list[StationChange] = [
            {
                "station": update.station.code,
                "field": field,
                "label": get_field_label(field),
                "before": before,
                "after": after,
                "warning": update.get_position_warning() if field in ("latitude", "longitude") else "",
            }
            for update in existing
            for field, before, after in update.list_changes(basin_names)
        ]
        changes.sort(key=lambda change: (not change["warning"], change["before"] in ("", None)))
        new_stations = [
            Station(code=update.station.code, name=update.values.get("name", ""))
            for update in updates
            if not update.station.pk
        ]
        changed_count = len({change["station"] for change in changes})
        self.report["counts"] |= {
            "read": len(updates),
            "new": len(new_stations),
            "new_stations": len(new_stations),
            "changed": changed_count,
            "unchanged": len(existing) - changed_count,
            "changed_fields": len(changes),
        }
        warning_counts = Counter(update.get_position_warning() for update in existing)
        if count := warning_counts["swapped"]:
            self.warnings.append(
                _("Stations whose latitude and longitude are swapped: %(count)d.") % {"count": count}
            )
        if count := warning_counts["moved"]:
            self.warnings.append(
                _("Stations that move by about a kilometre or more: %(count)d.") % {"count": count}
            )
        self.report |= {
            "station_changes": changes[:MAX_LISTED_CHANGES],
            "new_stations": find_similar_stations(new_stations, stored_stations),
            "notes": reports.describe_notes(self.reading),
        }
        if changes:
            rows = (
                [change["station"], change["field"], change["before"], change["after"]] for change in changes
            )
            chunks = generate_csv_chunks(["station", "field", "stored", "new"], rows)
            self.changes_file = uploads.compress_report(uploads.CHANGES_FILE_NAME, chunks)


def _validate_standards(specs: list[StationSpec]) -> None:
    codes = load_standard_codes()
    if spec := next((spec for spec in specs if spec.standard and spec.standard not in codes), None):
        message = _("%(station)s: there is no standard “%(code)s”. The codes are: %(codes)s.")
        raise DomainError(message % {"station": spec.code, "code": spec.standard, "codes": ", ".join(codes)})


def _apply_update(update: _StationUpdate, basin_ids: dict[str, int]) -> FieldHistory:
    station, values = update.station, dict(update.values)
    if "basin" in values:
        values["basin_id"] = basin_ids[values.pop("basin")]
    history = {field: [getattr(station, field), value] for field, value in values.items()}
    if changed := {field: after for field, (before, after) in history.items() if before != after}:
        Station.objects.filter(pk=station.pk).update(**changed)
    return history


def _normalize_zone(text: str) -> str:
    """Return the name or offset of the time zone in `text`, or "" if it is none."""
    offset = parse_offset(text)
    zone = text if offset == MISSING or text == "UTC" else format_offset(offset)
    try:
        validate_zone(zone)
    except ValidationError:
        return ""
    return zone
