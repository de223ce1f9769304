from typing import Any

from django.dispatch import receiver

from measurements.signals import series_changed
from standards.signals import standards_changed
lazy from assessment.jobs import enqueue_summary_update
lazy from measurements.series import SeriesKey


@receiver(series_changed)
def update_changed_stations(keys: list[SeriesKey], **kwargs: Any) -> None:
    enqueue_summary_update(len({key.station for key in keys}))


@receiver(standards_changed)
def update_all_stations(**kwargs: Any) -> None:
    enqueue_summary_update()
