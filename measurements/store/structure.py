"""Changes made in place, to rows' stations, parameters and units, and their undo.

`ImportBatch.created["structure"]` holds a `StructureChange`, and `Relocation` the rows that it changed.
"""

from dataclasses import asdict, dataclass, field
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd
from django.apps import apps
from django.db import IntegrityError, transaction
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from core.common.exceptions import DomainError
from measurements.models import Action, BatchKind, BatchState, ImportBatch, Measurement, Parameter, Relocation
from measurements.parsing.types import TimeKind
from measurements.parsing.values.numbers import round_significant
from measurements.store import archive, sql
from measurements.store.flags import check_range
from measurements.store.loading import get_spans
from measurements.timestamps import rezone_times
from stations.models import Station


@dataclass
class StructureChange:
    """What an undo needs. The fields are stored as JSON."""

    # Names of resources. A batch cannot be undone while a later one has changed any that it lists.
    changed: list[str] = field(default_factory=list)
    required: list[str] = field(default_factory=list)
    stations: list[int] = field(default_factory=list)  # the source and the target, if rows changed station
    parameters: list[int] = field(default_factory=list)  # the same; equal for a conversion of the unit
    factor: float = 1
    offset: float = 0
    archive: str = "[]"
    old_fields: list[Any] = field(default_factory=list)  # the model's label, the id and {field: old value}
    created_objects: list[Any] = field(default_factory=list)  # the model's label and the id

    def update_object(self, instance: Model, **values: Any) -> None:
        old_values = {name: getattr(instance, name) for name in values}
        self.old_fields.append([instance._meta.label, instance.pk, old_values])
        type(instance)._base_manager.filter(pk=instance.pk).update(**values)

    def create_object[Created: Model](self, instance: Created) -> Created:
        instance.save()
        self.created_objects.append([instance._meta.label, instance.pk])
        return instance

    def save(self, batch: ImportBatch) -> None:
        batch.created = {"structure": asdict(self)}


def convert_values(values: NDArray[Any], factor: float, offset: float) -> NDArray[np.float64]:
    return round_significant(round_significant(values * factor) + offset)


def record_relocations(batch_id: int, frame: pd.DataFrame) -> None:
    sql.insert_links(Relocation, batch_id, frame["id"].to_numpy(np.int64), value=frame["value"].to_numpy())


def load_values(measurements: QuerySet[Measurement]) -> pd.DataFrame:
    frame = pd.DataFrame(list(measurements.values_list("id", "value")), columns=["id", "value"])
    return frame.astype({"id": "int64", "value": "float64"})


def get_relocated_rows(batch: ImportBatch) -> list[QuerySet[Measurement]]:
    """The rows that the batch relocated, and the other amendments of those. The two are disjoint."""
    ids = Relocation.objects.filter(batch=batch).values("measurement")
    amendments = Measurement.objects.filter(origin__in=ids).exclude(action=Action.MOVE).exclude(pk__in=ids)
    return [Measurement.objects.filter(pk__in=ids), amendments]


def relocate_rows(querysets: list[QuerySet[Measurement]], stations: list[int], parameters: list[int]) -> None:
    """Move rows from the first to the second of `stations` and of `parameters`. Either list may be empty."""
    for measurements in querysets:
        if stations:
            source, target = (Station.objects.get(pk=pk) for pk in stations)
            rezone_rows(measurements, source.zone, target.zone)
            measurements.update(station=target)
        if parameters:
            measurements.update(parameter=parameters[1])
            check_range(measurements, Parameter.objects.get(pk=parameters[1]))


def rezone_rows(measurements: QuerySet[Measurement], old_zone: tzinfo, new_zone: tzinfo) -> None:
    """Keep the clock reading of each time that came without an offset."""
    if old_zone == new_zone:
        return
    records = measurements.filter(clock=TimeKind.LOCAL).values_list("id", "time", "time_anomaly")
    ids, times, anomalies = np.array(records, np.int64).reshape(-1, 3).T
    new_times, new_anomalies = rezone_times(times, anomalies, old_zone, new_zone)
    sql.update_rows(
        pd.DataFrame({"id": ids, "time": new_times, "time_anomaly": new_anomalies}), ["time", "time_anomaly"]
    )


def revert_structure(batch: ImportBatch) -> list[pd.DataFrame]:
    """Revert a batch's changes in place, if it has any. Returns the spans that are then out of date."""
    if "structure" not in batch.created:
        return []
    change = StructureChange(**batch.created["structure"])
    _check_later_batches(batch, change)
    querysets = get_relocated_rows(batch)
    if is_conversion := len(set(change.parameters)) == 1:
        parameter = Parameter.objects.get(pk=change.parameters[0])
        archive.collect_unit_dependents(parameter).delete()
        querysets = [Measurement.objects.filter(parameter=parameter)]
    spans = get_spans(*querysets)
    for label, pk in change.created_objects:
        apps.get_model(label).objects.filter(pk=pk).delete()
    archive.restore_archive(change.archive)
    for label, pk, values in reversed(change.old_fields):
        try:
            with transaction.atomic():
                apps.get_model(label).objects.filter(pk=pk).update(**values)
        except IntegrityError:
            raise archive.build_code_error(values["code"]) from None
    if (change.factor, change.offset) != (1, 0):
        _revert_values(batch, querysets, change)
    relocate_rows(querysets, change.stations[::-1], [] if is_conversion else change.parameters[::-1])
    return [spans, get_spans(*querysets)]


def _check_later_batches(batch: ImportBatch, change: StructureChange) -> None:
    corrections = ImportBatch.objects.filter(kind=BatchKind.CORRECTION, state=BatchState.PUBLISHED)
    later = corrections.filter(published_at__gt=batch.published_at).order_by("-published_at")
    for name, changed in later.values_list("name", "created__structure__changed"):
        if set(changed or ()) & {*change.changed, *change.required}:
            raise DomainError(_("Undo “%(name)s” first: it builds on this correction.") % {"name": name})


def _revert_values(
    batch: ImportBatch, querysets: list[QuerySet[Measurement]], change: StructureChange
) -> None:
    """Restore each recorded value exactly, and convert the values that came later."""
    recorded = pd.Series(
        dict(Relocation.objects.filter(batch=batch).values_list("measurement", "value")), dtype=float
    )
    for measurements in querysets:
        frame = load_values(measurements)
        values, old_values = frame["value"].to_numpy(), frame["id"].map(recorded).to_numpy(float)
        is_unchanged = convert_values(old_values, change.factor, change.offset) == values
        converted = round_significant(round_significant(values - change.offset) / change.factor)
        sql.update_rows(frame.assign(value=np.where(is_unchanged, old_values, converted)), ["value"])
