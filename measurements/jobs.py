"""The app's job types. Those defined here follow an edit of a time zone or of a possible range."""

import measurements.corrections.jobs
import measurements.importing.jobs  # noqa: F401  # both register their job types
from core.jobs.registry import register_job
from core.jobs.runner import JobContext
from measurements.models import Measurement, Parameter, Series
from stations.models import Station
from stations.zones import parse_zone
lazy from measurements import store
lazy from measurements.store.flags import check_range
lazy from measurements.store.structure import rezone_rows


@register_job("measurements.rezone")
def change_station_zone(context: JobContext, station: int, zone: str) -> None:
    with store.acquire_write_lock(), context.complete_job():
        change_zone(Station.objects.get(pk=station), zone)


def change_zone(station: Station, zone: str) -> None:
    """Times without an offset keep their wall time. Times with an offset keep their UTC time.

    Call in a transaction, within `store.acquire_write_lock`.
    """
    values = Measurement.objects.filter(station=station)
    rezone_rows(values, station.zone, parse_zone(zone))
    station.time_zone = zone
    station.save(update_fields=["time_zone"])
    Series.objects.filter(station=station).delete()
    store.rebuild_series(values)


@register_job("measurements.reflag")
def recheck_parameter_range(context: JobContext, parameter: int) -> None:
    with store.acquire_write_lock(), context.complete_job():
        values = Measurement.objects.filter(parameter=parameter)
        check_range(values, Parameter.objects.get(pk=parameter))
        store.rebuild_series(values)
