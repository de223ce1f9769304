from typing import Any

from django.dispatch import receiver

from measurements.models import ImportBatch
from measurements.signals import deliveries_merged
from sources.models import Delivery


@receiver(deliveries_merged)
def keep_last_delivery(batch: ImportBatch, delivery_ids: list[int], **kwargs: Any) -> None:
    """The source's page then lists the merged batch. The other rows are deleted with their batches."""
    Delivery.objects.filter(batch=delivery_ids[-1]).update(batch=batch)
