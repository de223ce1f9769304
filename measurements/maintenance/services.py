from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from django.utils.translation import gettext as _

from core.accounts.models import User
from core.common.exceptions import DomainError
from measurements import store
from measurements.maintenance.base import Operation, Preview
from measurements.maintenance.parameters import ChangeUnit, DeleteParameter, MergeParameters
from measurements.maintenance.quality_control import CheckStoredValues, SetQcOverride
from measurements.maintenance.readings import ClearFlags, CorrectDrift, FlagValues
from measurements.maintenance.stations import DeleteStation, MergeStations, RenameStation
from measurements.maintenance.values import MoveValues, RemoveValues, RescaleValues
from measurements.models import BatchKind, ImportBatch

# The keys are stored, in jobs' arguments and in batches.
OPERATIONS: dict[str, type[Operation]] = {
    "merge_stations": MergeStations,
    "rename_station": RenameStation,
    "delete_station": DeleteStation,
    "merge_parameters": MergeParameters,
    "change_unit": ChangeUnit,
    "delete_parameter": DeleteParameter,
    "set_qc_override": SetQcOverride,
    "check_stored_values": CheckStoredValues,
    "remove_values": RemoveValues,
    "rescale_values": RescaleValues,
    "move_values": MoveValues,
    "flag_values": FlagValues,
    "clear_flags": ClearFlags,
    "correct_drift": CorrectDrift,
}


def serialize_operation(operation: Operation) -> dict[str, Any]:
    kind = next(kind for kind, operation_type in OPERATIONS.items() if type(operation) is operation_type)
    return {"kind": kind} | asdict(operation)


def deserialize_operation(fields: Mapping[str, Any]) -> Operation:
    return OPERATIONS[fields["kind"]](**{name: value for name, value in fields.items() if name != "kind"})


def preview_operation(operation: Operation) -> Preview:
    return operation.preview_in_request()


def apply_operation(
    operation: Operation,
    reason: str,
    user: User | None,
    published: Callable[[ImportBatch], None] | None = None,
) -> ImportBatch:
    """Apply `operation` atomically. `published` is called within its transaction."""
    if not reason.strip():
        raise DomainError(_("Give a reason for the correction."))
    with store.record_batch(
        kind=BatchKind.CORRECTION, user=user, choices=serialize_operation(operation)
    ) as batch:
        preview = operation.preview_changes()
        batch.name = preview.title
        batch.report = {
            "reason": reason.strip(),
            "operation": serialize_operation(operation),
            "value_count": preview.value_count,
            "counts": {"new": 0, "unchanged": 0, "changed": preview.value_count},
        }
        operation.apply_changes(batch)
        batch.save()
        if published:
            published(batch)
    return batch
