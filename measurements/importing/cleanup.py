"""Deletes the stations, parameters and basins that an import created, unless they are edited or in use."""

from collections.abc import Iterable
from itertools import batched
from typing import Any

from django.db import transaction
from django.db.models import Exists, Model, OuterRef
from django.forms import model_to_dict

from measurements.models import (
    BatchState,
    Conflict,
    ImportBatch,
    Measurement,
    Parameter,
    Relocation,
    Supersession,
)
from stations.models import Basin, Station

_MODELS: dict[str, Any] = {"station": Station, "parameter": Parameter, "basin": Basin}
_CHUNK_SIZE = 500


def record_created(batch: ImportBatch, rows: Iterable[Model]) -> None:
    for row in rows:
        batch.created.setdefault(row._meta.model_name, []).append(model_to_dict(row))
    batch.save(update_fields=["created"])


def delete_created(batch: ImportBatch) -> None:
    """Call within `store.acquire_write_lock`, for a batch that is not published. Its uploads are kept."""
    if ImportBatch.objects.filter(pk=batch.pk, state=BatchState.PUBLISHED).exists():
        return
    for name, model in _MODELS.items():
        for chunk in batched(batch.created.get(name, []), _CHUNK_SIZE, strict=False):
            snapshots = {fields["id"]: fields for fields in chunk}
            for row in list(_select_unreferenced(model, batch).filter(pk__in=snapshots)):
                if _is_unchanged(row, snapshots[row.pk]):
                    _delete_row(row, batch)


def _is_unchanged(row: Model, snapshot: dict[str, Any]) -> bool:
    """Compare only the stored keys: the model may have gained fields since."""
    return all(snapshot[name] == value for name, value in model_to_dict(row).items() if name in snapshot)


@transaction.atomic
def _delete_row(row: Model, batch: ImportBatch) -> None:
    if not isinstance(row, Basin):
        measurements = Measurement.objects.filter(batch=batch, **{str(row._meta.model_name): row.pk})
        for link in (Supersession, Conflict, Relocation):
            link.objects.filter(measurement__in=measurements).delete()
        measurements.delete()
    row.delete()


def _select_unreferenced(model: type[Model], batch: ImportBatch) -> Any:
    rows = model._default_manager.all()
    for relation in model._meta.get_fields(include_hidden=True):
        if relation.auto_created and not relation.concrete:
            others = relation.related_model._default_manager.filter(**{relation.field.name: OuterRef("pk")})  # type: ignore[union-attr]
            rows = rows.exclude(
                Exists(others.exclude(batch=batch) if relation.related_model is Measurement else others)
            )
    return rows
