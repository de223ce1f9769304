"""Corrections of stations, parameters and ranges of values. Each has a preview, and is an undoable batch."""

from measurements.maintenance.base import Example, Operation, Preview
from measurements.maintenance.parameters import ChangeUnit, DeleteParameter, MergeParameters
from measurements.maintenance.quality_control import CheckStoredValues, SetQcOverride
from measurements.maintenance.readings import ClearFlags, CorrectDrift, FlagValues
from measurements.maintenance.services import (
    apply_operation,
    deserialize_operation,
    preview_operation,
    serialize_operation,
)
from measurements.maintenance.stations import DeleteStation, MergeStations, RenameStation
from measurements.maintenance.values import MoveValues, RemoveValues, RescaleValues

__all__ = [
    "ChangeUnit",
    "CheckStoredValues",
    "ClearFlags",
    "CorrectDrift",
    "DeleteParameter",
    "DeleteStation",
    "Example",
    "FlagValues",
    "MergeParameters",
    "MergeStations",
    "MoveValues",
    "Operation",
    "Preview",
    "RemoveValues",
    "RenameStation",
    "RescaleValues",
    "SetQcOverride",
    "apply_operation",
    "deserialize_operation",
    "preview_operation",
    "serialize_operation",
]
