"""Validation of an uploaded GeoJSON file, and its reduction to geometries."""

import json
from collections.abc import Iterator
from typing import Any, TypedDict

from django.utils.translation import gettext as _

from core.common.exceptions import DomainError

MAX_FILE_MEGABYTES = 20
# The number of nested lists around a position, by geometry type.
_NESTING_DEPTHS = {
    "Point": 0,
    "MultiPoint": 1,
    "LineString": 1,
    "MultiLineString": 2,
    "Polygon": 2,
    "MultiPolygon": 3,
}


class Geometry(TypedDict):
    type: str
    coordinates: list[Any]


def clean_geojson(content: bytes) -> str:
    """Return a GeometryCollection without properties, with coordinates rounded to about a metre."""
    try:
        document = json.loads(content)
    except ValueError, RecursionError:
        raise DomainError(
            _("The file is not JSON in UTF-8. Save the layer as GeoJSON and try again.")
        ) from None
    try:
        geometries = list(_iter_geometries(document))
    except KeyError, TypeError, ValueError, AttributeError, RecursionError:
        raise DomainError(
            _("The file is JSON, but not GeoJSON: a feature or a geometry is malformed.")
        ) from None
    if not geometries:
        raise DomainError(_("The file holds no points, lines or polygons."))
    return json.dumps({"type": "GeometryCollection", "geometries": geometries}, separators=(",", ":"))


def _iter_geometries(item: Any) -> Iterator[Geometry]:
    kind = item["type"]
    if kind in ("FeatureCollection", "GeometryCollection"):
        for member in item["features" if kind == "FeatureCollection" else "geometries"]:
            yield from _iter_geometries(member)
    elif kind == "Feature":
        yield from _iter_geometries(item["geometry"]) if item["geometry"] else ()
    elif coordinates := _round_coordinates(item["coordinates"], _NESTING_DEPTHS[kind]):
        yield {"type": kind, "coordinates": coordinates}


def _round_coordinates(nested: Any, depth: int) -> list[Any]:
    if depth:
        return [part for inner in nested if (part := _round_coordinates(inner, depth - 1))]
    longitude, latitude, *_height = nested
    if not (abs(longitude) <= 360 and abs(latitude) <= 90):
        raise DomainError(
            _("The coordinates are not longitudes and latitudes. Save the layer in WGS 84 (EPSG:4326).")
        )
    return [round(longitude, 5), round(latitude, 5)]
