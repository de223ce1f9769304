"""Deleting objects, with all that refers to them in any app, so that an undo can restore them."""

from collections.abc import Iterable, Sequence
from graphlib import TopologicalSorter
from itertools import batched
from typing import Any

from django.core import serializers
from django.db import DEFAULT_DB_ALIAS, IntegrityError, transaction
from django.db.models import CASCADE, Model, ProtectedError, QuerySet
from django.db.models.deletion import Collector
from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from measurements.models import HourlyBlock, Measurement, Parameter, ParameterAlias, Series
from measurements.signals import parameter_retiring
from stations.models import Station

_CHUNK_SIZE = 500
_MAX_NAMED = 3


class Dependents(Collector):
    """The objects that a deletion would take. Measurements are not among them: they stay, superseded."""

    def __init__(self, roots: Iterable[QuerySet[Any]]) -> None:
        super().__init__(DEFAULT_DB_ALIAS)
        try:
            for root in roots:
                self.collect(root)
        except ProtectedError as error:
            names = sorted({f"{row._meta.verbose_name}: {row}" for row in error.protected_objects})
            message = _("It is in use. Remove these first: %(names)s.")
            raise DomainError(message % {"names": "; ".join(names[:_MAX_NAMED])}) from None

    def can_fast_delete(self, objs: Any, from_field: Any = None) -> bool:
        return False  # so that `data` lists every object

    def related_objects(self, related_model: Any, related_fields: Any, objs: Any) -> QuerySet[Any]:
        related = super().related_objects(related_model, related_fields, objs)
        return related.none() if related_model is Measurement else related

    def archive_objects(self) -> str:
        """Delete the objects, and return them as JSON, each after those that it refers to."""
        models = [model for model in self.data if model not in (Series, HourlyBlock)]
        references = {
            model: {field.related_model for field in model._meta.fields} & set(models) - {model}
            for model in models
        }
        objects = (
            row
            for model in TopologicalSorter(references).static_order()
            if model is not None
            for ids in batched(sorted(row.pk for row in self.data[model]), _CHUNK_SIZE, strict=False)
            for row in model._base_manager.filter(pk__in=ids).order_by("pk")
        )
        archive = serializers.serialize("json", objects)
        self.delete()
        return archive


def collect_station(station: Station) -> Dependents:
    return Dependents([Station.objects.filter(pk=station.pk)])


def collect_parameter(parameter: Parameter) -> Dependents:
    return Dependents([Parameter.objects.filter(pk=parameter.pk), *_get_indirect_dependents(parameter)])


def collect_unit_dependents(parameter: Parameter) -> Dependents:
    """All that holds numbers in the parameter's unit, apart from measurements and aliases."""
    collect_parameter(parameter)  # raises if an object protects the parameter
    relations: list[Any] = [
        field for field in Parameter._meta.get_fields(include_hidden=True) if field.one_to_many
    ]
    roots = [
        relation.related_model._base_manager.filter(**{relation.field.name: parameter})
        for relation in relations
        if relation.on_delete is CASCADE and relation.related_model is not ParameterAlias
    ]
    return Dependents([*roots, *_get_indirect_dependents(parameter)])


def _get_indirect_dependents(parameter: Parameter) -> list[QuerySet[Any]]:
    responses: Sequence[tuple[object, Any]] = parameter_retiring.send(Parameter, parameter=parameter)
    return [queryset for _receiver, querysets in responses for queryset in querysets]


def restore_archive(archive: str) -> None:
    """Save the objects again. One whose owner is gone, or whose unique key is in use, is skipped."""
    for entry in serializers.deserialize("json", archive, ignorenonexistent=True):
        if not _resolve_references(entry.object):
            continue
        entry.m2m_data = {}  # the rows of a many-to-many table are archived themselves
        try:
            with transaction.atomic():
                entry.save()
        except IntegrityError:
            if isinstance(entry.object, Station | Parameter):
                raise build_code_error(entry.object.code) from None


def build_code_error(code: str) -> DomainError:
    return DomainError(
        _("The code “%(code)s” is in use. Rename or delete what has it first.") % {"code": code}
    )


def _resolve_references(instance: Model) -> bool:
    """Clear the nullable foreign keys to deleted objects. Returns False if a required one is dangling."""
    fields: list[Any] = [field for field in instance._meta.fields if field.is_relation]
    for field in fields:
        pk = getattr(instance, field.attname)
        if pk is not None and not field.related_model._base_manager.filter(pk=pk).exists():
            if not field.null or field.remote_field.on_delete is CASCADE:
                return False
            setattr(instance, field.attname, None)
    return True
