"""Merging and deleting parameters, and changing their units."""

from dataclasses import dataclass

import numpy as np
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
    validate_conversion,
)
from measurements.models import Action, ImportBatch, Measurement, Parameter, ParameterAlias
from measurements.parsing.reference.catalogue import CATALOGUE
from measurements.selectors import find_parameter
from measurements.store import archive, sql, structure
from measurements.store.amendments import insert_amendments
from measurements.store.structure import StructureChange, convert_values

MAX_UNIT_LENGTH = 100


@dataclass(frozen=True)
class MergeParameters(Operation):
    """A source value becomes `value * factor + offset`. `factor` is required if the units differ."""

    source: str
    target: str
    factor: float | None = None
    offset: float = 0.0

    def preview_changes(self) -> Preview:
        source, target = _find_custom_parameter(self.source), find_parameter(self.target)
        if source == target:
            raise DomainError(_("The source and the target are the same parameter."))
        if self.factor is None and source.unit != target.unit:
            message = _("The units differ. Give the factor that converts “%(source)s” to “%(target)s”.")
            raise DomainError(message % {"source": source.unit, "target": target.unit})
        factor = 1 if self.factor is None else self.factor
        validate_conversion(factor, self.offset)
        codes = {"source": source.code, "target": target.code}
        preview = build_preview(
            _("Merge parameter %(source)s into %(target)s") % codes,
            load_current_rows(Measurement.objects.filter(parameter=source)),
            Destination(parameter=target, factor=factor, offset=self.offset),
            describe_merged_differences,
        )
        preview.notes.append(
            _("In later files, %(source)s is converted in the same way and stored as %(target)s.") % codes
        )
        preview.notes += describe_dependents(archive.collect_parameter(source))
        return preview

    def apply_changes(self, batch: ImportBatch) -> None:
        source, target = find_parameter(self.source), find_parameter(self.target)
        change = StructureChange(
            changed=[f"parameter:{source.pk}", f"parameter-rows:{target.pk}"],
            required=[f"parameter:{target.pk}"],
            parameters=[source.pk, target.pk],
            factor=self.factor or 1,
            offset=self.offset,
        )
        aliases = _convert_parameter(batch, change, source, target)
        relocated = structure.get_relocated_rows(batch)
        structure.relocate_rows(relocated, [], change.parameters)
        change.archive = archive.collect_parameter(source).archive_objects()
        alias = ParameterAlias(
            code=source.code, parameter=target, unit=source.unit, factor=change.factor, offset=change.offset
        )
        aliases.append(change.create_object(alias))
        batch.choices["aliases"] = {"parameter_alias": [alias.pk for alias in aliases]}
        change.save(batch)
        store.rebuild_series(*relocated)


@dataclass(frozen=True)
class ChangeUnit(Operation):
    """A value becomes `value * factor + offset`. With the defaults, only the unit's label changes."""

    parameter: str
    unit: str
    factor: float = 1.0
    offset: float = 0.0

    @property
    def is_relabel(self) -> bool:
        return (self.factor, self.offset) == (1, 0)

    def preview_changes(self) -> Preview:
        parameter, unit = _find_custom_parameter(self.parameter), self.unit.strip()
        validate_conversion(self.factor, self.offset)
        if len(unit) > MAX_UNIT_LENGTH or not unit.isprintable() or unit == parameter.unit:
            raise DomainError(
                _("Give another unit than the present one, in at most 100 printable characters.")
            )
        title = (
            _("Relabel %(parameter)s as %(unit)s")
            if self.is_relabel
            else _("Convert %(parameter)s to %(unit)s")
        )
        preview = build_preview(
            title % {"parameter": parameter.code, "unit": unit or "–"},
            load_current_rows(Measurement.objects.filter(parameter=parameter)),
            Destination(factor=self.factor, offset=self.offset, unit=unit),
        )
        preview.notes.append(_("Later files are read in the unit that they state, or else in the new unit."))
        if not self.is_relabel:
            preview.notes += describe_dependents(archive.collect_unit_dependents(parameter))
            preview.notes.append(_("An undo deletes the forecasts and models that are made in the new unit."))
        return preview

    def apply_changes(self, batch: ImportBatch) -> None:
        parameter = find_parameter(self.parameter)
        measurements = Measurement.objects.filter(parameter=parameter)
        change = StructureChange([f"parameter:{parameter.pk}"], factor=self.factor, offset=self.offset)
        change.update_object(parameter, unit=self.unit.strip())
        if not self.is_relabel:
            change.required, change.parameters = [f"parameter-rows:{parameter.pk}"], [parameter.pk] * 2
            change.archive = archive.collect_unit_dependents(parameter).archive_objects()
            _convert_parameter(batch, change, parameter, parameter)
            for name in ("lowest", "highest"):
                if (bound := getattr(parameter, name)) is not None:
                    change.update_object(
                        parameter, **{name: _convert_number(bound, self.factor, self.offset)}
                    )
        # A resend with a wrong label or none would be misread now. As amendments, the values outlast it.
        for current in load_current_rows(measurements):
            insert_amendments(batch, current, Action.KEEP)
        change.save(batch)
        store.rebuild_series(measurements)


@dataclass(frozen=True)
class DeleteParameter(Operation):
    parameter: str

    def preview_changes(self) -> Preview:
        parameter = _find_custom_parameter(self.parameter)
        title = _("Delete parameter %(parameter)s") % {"parameter": parameter.code}
        preview = build_preview(
            title, load_current_rows(Measurement.objects.filter(parameter=parameter)), None
        )
        preview.notes.append(_("A later file with this code creates it again."))
        preview.notes += describe_dependents(archive.collect_parameter(parameter))
        return preview

    def apply_changes(self, batch: ImportBatch) -> None:
        parameter = find_parameter(self.parameter)
        supersede_rows(batch, Measurement.objects.filter(parameter=parameter))
        archived = archive.collect_parameter(parameter).archive_objects()
        StructureChange([f"parameter:{parameter.pk}"], archive=archived).save(batch)


def _find_custom_parameter(code: str) -> Parameter:
    parameter = find_parameter(code)
    if any(spec.code == parameter.code for spec in CATALOGUE):
        message = _(
            "%(parameter)s is built in: imports and standards rely on its code and unit. "
            "Remove, rescale or move its values instead."
        )
        raise DomainError(message % {"parameter": parameter.code})
    return parameter


def _convert_number(number: float, factor: float, offset: float) -> float:
    return float(convert_values(np.array([number]), factor, offset)[0])


def _convert_parameter(
    batch: ImportBatch, change: StructureChange, source: Parameter, target: Parameter
) -> list[ParameterAlias]:
    """Convert the values of `source`, and make its aliases lead to the unit of `target`. Returns those."""
    values = structure.load_values(Measurement.objects.filter(parameter=source))
    structure.record_relocations(batch.pk, values)
    if (change.factor, change.offset) != (1, 0):
        converted = convert_values(values["value"].to_numpy(), change.factor, change.offset)
        sql.update_rows(values.assign(value=converted), ["value"])
    aliases = list(source.aliases.all())
    for alias in aliases:
        offset = _convert_number(alias.offset, change.factor, change.offset)
        change.update_object(
            alias, parameter_id=target.pk, factor=alias.factor * change.factor, offset=offset
        )
    return aliases
