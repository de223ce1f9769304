from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import QuerySet
from django.db.models.signals import post_delete, pre_save
from django.dispatch import receiver

from forecasting.models import SERVED_STATUSES, Forecast, IssuingModel, SavedModel
from measurements.models import ImportBatch, Parameter
from measurements.signals import batch_undone, input_forecasts_changed, parameter_retiring, series_changed
from standards.signals import standards_changed
lazy from forecasting.engine.registry import build
lazy from forecasting.refresh import is_default_model
lazy from forecasting.retention import expire_undone_data
lazy from forecasting.services import SERIES_FIELDS, enqueue_refresh
lazy from measurements.series import SeriesKey
lazy from measurements.station_inputs import get_input_parameters


@receiver(series_changed)
def refresh_changed_series(keys: Sequence[SeriesKey], **kwargs: Any) -> None:
    """A change of one station is a delivery, and waits for others. An import of several starts at once."""
    codes = {key.station for key in keys}
    enqueue_refresh(codes if len(codes) == 1 else (), is_delayed=True)


@receiver(input_forecasts_changed)
@receiver(post_delete, sender=IssuingModel)
def refresh_forecasts(**kwargs: Any) -> None:
    """Queue the refresh. Deleting a parameter archives issuing models without changing another series."""
    enqueue_refresh()


@receiver(standards_changed)
def refresh_thresholds(**kwargs: Any) -> None:
    """A verdict counts missed lows at the threshold of its station's standard."""
    if Forecast.objects.filter(status__in=SERVED_STATUSES).exists():
        enqueue_refresh()


@receiver(batch_undone)
def expire_fits(batch: ImportBatch, station_ids: Collection[int], **kwargs: Any) -> None:
    if station_ids and batch.published_at:
        expire_undone_data(station_ids, batch.published_at)
        enqueue_refresh()


@receiver(parameter_retiring)
def get_dependent_models(parameter: Parameter, **kwargs: Any) -> list[QuerySet[SavedModel]]:
    """Return the saved fits that take `parameter` as an input: their weights assume its unit.

    Every other model is trained again by the refresh that follows.
    """
    rows = SavedModel.objects.values_list("pk", "family", "config", "parameter__code")
    dependent_ids = [
        pk
        for pk, family, config, target in rows
        if parameter.code in get_input_parameters(build(family, **config).get_input_codes(target))
    ]
    return [SavedModel.objects.filter(pk__in=dependent_ids)]


@receiver(pre_save, sender=IssuingModel)
def replace_default_model(instance: IssuingModel, raw: bool, **kwargs: Any) -> None:
    """Let an issuing model that an undo restores (`raw`) replace the default one of its series.

    The refresh creates that row while the model is archived. A model that a user published since is kept.
    """
    if not raw:
        return
    series_fields = {name: instance.serializable_value(name) for name in SERIES_FIELDS}
    existing = IssuingModel.objects.filter(**series_fields).exclude(pk=instance.pk).first()
    if existing and is_default_model(existing):
        existing.delete()
