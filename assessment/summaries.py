"""Storing the summaries that the network's pages open with, so that no request has to compute them."""

from assessment.compliance import get_report_year
from assessment.spans import BULLETIN_TREND_YEARS, CLASS_PAGE_SIZE, EARLIER_CLASS_YEARS, get_judged_years
from assessment.trends import build_trend_query
from measurements.models import Layer, Series
from measurements.selectors import DEFAULT_PARAMETER, list_measured_parameters
from standards import network_classes
from standards.compliance import build_compliance_query
from standards.models import StationSummary
from standards.selectors import StandardSet
from standards.summaries import SummaryQuery, store_summaries
from stations.models import Station
from stations.selectors import StationRow, get_station_rows


def update_summaries() -> None:
    """Update the summaries of the map, classes, compliance, bulletin and oxygen trends, the map's first."""
    stations, standards = get_station_rows(), StandardSet()
    for layer in Layer.values:
        if Series.objects.filter(layer=layer).exists():
            _update_layer(stations, standards, layer)
    StationSummary.objects.exclude(station__in=Station.objects.values("pk")).delete()


def update_further_summaries() -> None:
    """Update the surface's earlier classes, and the whole record's trend of every parameter."""
    stations, standards, layer = get_station_rows(), StandardSet(), Layer.SURFACE.value
    ids = [station.pk for station in stations]
    queries = [
        build_trend_query(ids, parameter.code, layer, None) for parameter in list_measured_parameters()
    ]
    latest = network_classes.classify_stations(stations, standards, layer)
    if class_year := network_classes.get_prevailing_year(latest):
        queries += _build_history_queries(stations, standards, layer, class_year)
    store_summaries(queries)


def _update_layer(stations: list[StationRow], standards: StandardSet, layer: str) -> None:
    store_summaries([network_classes.build_class_query(stations, standards, layer, None)])
    latest = network_classes.classify_stations(stations, standards, layer)
    ids = [station.pk for station in stations]
    years = get_judged_years(standards, layer)
    queries = [
        build_compliance_query(stations, standards, layer, get_report_year(None, years)),
        *(build_trend_query(ids, DEFAULT_PARAMETER, layer, span) for span in (None, BULLETIN_TREND_YEARS)),
        *network_classes.build_change_queries(
            stations, network_classes.get_recent_years(latest), standards, layer
        ),
    ]
    if class_year := network_classes.get_prevailing_year(latest):
        queries.append(network_classes.build_class_query(stations, standards, layer, class_year))
    store_summaries(queries)
    if class_year:
        first_page = network_classes.rank_stations(stations, standards, layer, class_year)[:CLASS_PAGE_SIZE]
        store_summaries(
            _build_history_queries([pair[0] for pair in first_page], standards, layer, class_year)
        )


def _build_history_queries(
    stations: list[StationRow], standards: StandardSet, layer: str, class_year: int
) -> list[SummaryQuery]:
    years = range(class_year - EARLIER_CLASS_YEARS, class_year)
    return [network_classes.build_class_query(stations, standards, layer, year) for year in years]
