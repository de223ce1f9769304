"""The undo of station lists, in any order.

`ImportBatch.created["station_values"]` maps a station's id to `{field: [before, after]}`, for every
field that the list gave, changed or not.
"""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext as _

from core.accounts.models import User
from core.common.exceptions import DomainError
from measurements.models import BatchKind, BatchState, ImportBatch, Measurement
from stations.models import Basin, Station

type FieldHistory = dict[str, list[Any]]
HISTORY_KEY = "station_values"
MAX_NOTES = 50


def load_stations(**filters: Any) -> list[Any]:
    """Return the stations that match `filters`, each annotated with `has_measurements`."""
    has_measurements = Exists(Measurement.objects.filter(station=OuterRef("pk")))
    return list(Station.objects.filter(**filters).annotate(has_measurements=has_measurements))


def get_field_label(field: str) -> str:
    return str(Station._meta.get_field(field).verbose_name)  # type: ignore[union-attr]


def validate_undoable(batch: ImportBatch) -> None:
    if not ImportBatch.objects.filter(pk=batch.pk, created__has_key=HISTORY_KEY).exists():
        raise DomainError(_("This list kept no earlier values. Import the list as it should be."))


@transaction.atomic
def undo_station_list(batch: ImportBatch, user: User | None) -> None:
    """Restore each field, unless a later list gave it too or a user has edited it since."""
    batch.refresh_from_db()
    validate_undoable(batch)
    later_lists = list(
        ImportBatch.objects.filter(
            kind=BatchKind.STATIONS, state=BatchState.PUBLISHED, published_at__gt=batch.published_at
        )
        .defer("report")
        .order_by("published_at")
    )
    basin_ids = {None, *Basin.objects.values_list("pk", flat=True)}
    notes = []
    for station in load_stations():
        restored_fields = []
        for field, (before, after) in batch.created[HISTORY_KEY].get(str(station.pk), {}).items():
            if before == after or _transfer_field(later_lists, station, field, before, after):
                continue
            is_fixed = field == "time_zone" and station.has_measurements
            if getattr(station, field) != after or is_fixed:
                message = _("%(station)s keeps its %(field)s, which has been edited or used since.")
                notes.append(message % {"station": station.code, "field": get_field_label(field)})
            else:
                setattr(station, field, None if field == "basin_id" and before not in basin_ids else before)
                restored_fields.append(field)
        station.save(update_fields=restored_fields)
    _transfer_created(batch, later_lists)
    ImportBatch.objects.bulk_update(later_lists, ["created"], 1)
    batch.report["undo_warnings"] = notes[:MAX_NOTES]
    batch.state, batch.undone_by, batch.undone_at = BatchState.UNDONE, user, timezone.now()
    batch.save(update_fields=["state", "undone_by", "undone_at", "report", "created"])


def _transfer_field(lists: list[ImportBatch], station: Station, field: str, before: Any, after: Any) -> bool:
    """Make `before` the value that the next list with this field restores. Return whether one exists."""
    for later_list in lists:
        if values := later_list.created.get(HISTORY_KEY, {}).get(str(station.pk), {}).get(field):
            if values[0] == after:
                values[0] = before
            return True
    return False


def _transfer_created(batch: ImportBatch, later_lists: list[ImportBatch]) -> None:
    """A station that a later list names is deleted by that list's undo instead. Basins pass to all."""
    for later_list in later_lists:
        listed_ids = later_list.created.get(HISTORY_KEY, {})
        snapshots = batch.created.get("station", [])
        batch.created["station"] = [fields for fields in snapshots if str(fields["id"]) not in listed_ids]
        later_list.created.setdefault("station", []).extend(
            fields for fields in snapshots if str(fields["id"]) in listed_ids
        )
        later_list.created.setdefault("basin", []).extend(batch.created.get("basin", []))
