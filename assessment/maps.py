"""The map data and legends for static/js/stations.js."""

from collections.abc import Sequence
from functools import cache
from typing import TypedDict

from django.urls import reverse
from django.utils.translation import gettext as _

from assessment.models import MapLayer
from assessment.station_status import StationStatus
from core.common.formatting import format_percent, format_probability
from forecasting.risk import RISK_STEPS
from measurements.models.series import ValueKind
from standards.classify import Classification
from standards.selectors import StandardRules

type Legend = list[tuple[str, str, str]]  # a CSS class, a mark and its meaning

HIGHEST_RISK_LEVEL = len(RISK_STEPS) + 1
LOW_VALUE_MARK = "▾"


class MapLayerData(TypedDict):
    name: str
    url: str
    is_visible: bool


class StationMap(TypedDict):
    colour: str
    points: Sequence[tuple[object, ...]]  # in the order of FIELDS in stations.js
    unrated: bool
    url: str  # of a station's page, with CODE as a placeholder
    labels: list[str]
    kinds: dict[str, str]
    layers: list[MapLayerData]


def build_class_legend(standards: list[StandardRules]) -> Legend:
    names: dict[tuple[int, str], dict[str, None]] = {}
    for rules in standards:
        for rank, numeral, name in rules.classes:
            names.setdefault((rank, numeral), {})[name] = None
    return [
        (f"class-{rank}", numeral, " / ".join(class_names)) for (rank, numeral), class_names in names.items()
    ]


def build_risk_legend(statuses: list[StationStatus]) -> Legend:
    edges = [format_percent(edge) for edge in (0, *RISK_STEPS, 1)]
    legend = [(f"risk-{level}", "", f"{edges[level - 1]} – {edges[level]}") for level in range(1, len(edges))]
    if any(status.low_without_forecast for status in statuses):
        label = _("Last measured below it, with no current forecast")
        legend.append((f"risk-{HIGHEST_RISK_LEVEL}", LOW_VALUE_MARK, label))
    return legend


def _get_pin(status: StationStatus, colour: str) -> tuple[int, str]:
    """Return the level that colours a station's pin, and its text."""
    if colour == "class":
        return (
            (status.classification.rank, status.classification.numeral) if status.classification else (0, "")
        )
    if risk := status.current_risk:
        return risk.level, str(min(round(100 * risk.chance), 99))
    return (HIGHEST_RISK_LEVEL, LOW_VALUE_MARK) if status.low_without_forecast else (0, "")


def _format_classification(classification: Classification) -> str:
    return f"{classification.numeral} ({classification.year})"


def build_station_map(statuses: list[StationStatus], colour: str, query: str) -> StationMap:
    """`colour` is "class" or "risk", and `query` goes on each link. A point is a list, to keep it small."""
    points, format_chance, past_suffix = [], cache(format_probability), f" ({_('past')})"
    for status in statuses:
        station = status.station
        latest = status.latest
        classification = status.classification
        risk = status.risk
        if not station.is_located:
            continue
        points.append(
            (
                *(station.latitude, station.longitude, station.code, station.name),
                *_get_pin(status, colour),
                status.dormant,
                latest
                and (latest.qualifier, float(f"{latest.value:.3g}"), latest.day.isoformat(), latest.kind),
                classification and _format_classification(classification),
                risk and format_chance(round(risk.chance, 2)) + (past_suffix if risk.expired else ""),
            )
        )
    return {
        "colour": colour,
        "points": points,
        "unrated": any(
            dormant or not level for _lat, _lon, _code, _name, level, _mark, dormant, *_more in points
        ),
        "url": f"{reverse('assessment:station', args=['CODE'])}?{query}",
        "labels": [_("Last DO"), _("Class"), _("Risk")],
        "kinds": {kind.value: str(kind.label) for kind in ValueKind if kind != ValueKind.SAMPLE},
        "layers": [
            {"name": layer.name, "url": layer.get_absolute_url(), "is_visible": layer.shown}
            for layer in MapLayer.objects.defer("geojson")
        ],
    }
