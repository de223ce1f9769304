from urllib.parse import urlencode

from django import template
from django.urls import reverse

from measurements.models import Parameter
from measurements.readings.exceedances import compute_exceedances
from measurements.readings.selectors import Record
from stations.models import Station

register = template.Library()


@register.inclusion_tag("measurements/readings/exceedances.html", name="low_oxygen_summary")
def render_exceedances(
    station: Station, parameter: Parameter, layer: str, threshold: float | None
) -> dict[str, object]:
    """A card of the days and hours under `threshold`. It is empty for a record with no daily minimum."""
    exceedances = (
        None if threshold is None else compute_exceedances(Record(station, parameter, layer), threshold)
    )
    if exceedances is None:
        return {}
    query = urlencode({"parameter": parameter.code, "layer": layer, "until": exceedances.last_day})
    return {
        "exceedances": exceedances,
        "parameter": parameter,
        "threshold": threshold,
        "readings_url": f"{reverse('measurements:readings', args=[station.code])}?{query}",
    }
