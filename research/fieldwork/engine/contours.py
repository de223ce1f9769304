"""Filled contours of a surface, clipped to the convex hull of its sites."""

from typing import Any, Literal, TypedDict

import numpy as np
lazy from contourpy import contour_generator
lazy from scipy.spatial import ConvexHull

from forecasting.engine.periods import Floats
from research.fieldwork.engine.projection import unwrap_longitudes

MESH_SIZE = 70  # nodes along each axis
MAX_BANDS = 9
COORDINATE_DECIMALS = 7  # about 1 cm
MERIDIONAL_TOLERANCE = 1e-9  # a hull edge whose normal has a smaller north component runs along a meridian


class BandProperties(TypedDict):
    band: int  # index of the lower level
    low: float
    high: float


class MultiPolygon(TypedDict):
    type: Literal["MultiPolygon"]
    coordinates: list[list[list[list[float]]]]  # polygon, ring, vertex, (longitude, latitude)


class Band(TypedDict):
    type: Literal["Feature"]
    properties: BandProperties
    geometry: MultiPolygon


class BandCollection(TypedDict):
    type: Literal["FeatureCollection"]
    features: list[Band]


def build_hull_mesh(sites: Floats) -> Floats:
    """Build a curvilinear mesh that covers exactly the convex hull of the sites.

    Args:
        sites: Shape (n, 2): longitude and latitude in degrees, not collinear.

    Returns:
        Shape (MESH_SIZE, columns, 2), in degrees. Each column runs from the hull's southern edge to its
        northern edge, and each vertex of the hull lies on a column.
    """
    sites = unwrap_longitudes(sites, sites)
    hull = ConvexHull(sites)
    vertex_longitudes = sites[hull.vertices, 0]
    longitudes = np.union1d(
        np.linspace(vertex_longitudes.min(), vertex_longitudes.max(), MESH_SIZE), vertex_longitudes
    )
    # Inside the hull, a longitude + b latitude + c <= 0 for every edge.
    a, b, c = hull.equations[np.abs(hull.equations[:, 1]) > MERIDIONAL_TOLERANCE].T
    edge_latitudes = -(np.outer(longitudes, a) + c) / b
    south, north = edge_latitudes[:, b < 0].max(axis=1), edge_latitudes[:, b > 0].min(axis=1)
    return np.stack(np.broadcast_arrays(longitudes, np.linspace(south, north, MESH_SIZE)), axis=-1)


def choose_levels(minimum: float, maximum: float) -> list[float]:
    """Return ascending contour levels that span [minimum, maximum] with at most MAX_BANDS bands.

    The step is the smallest sufficient one of 1, 2 or 5 times a power of ten. Requires minimum < maximum.
    """
    exponent = int(np.floor(np.log10((maximum - minimum) / MAX_BANDS)))
    for step in np.array([1, 2, 5, 10, 20]) * 10.0**exponent:
        first, last = np.floor(minimum / step), np.ceil(maximum / step)
        if last - first <= MAX_BANDS:
            break
    return np.round(np.arange(first, last + 1) * step, -exponent).tolist()


def build_bands(mesh: Floats, values: Floats, levels: list[float]) -> BandCollection:
    """Build a GeoJSON (RFC 7946) feature for each non-empty band between two consecutive levels.

    Args:
        mesh: Shape (rows, columns, 2): longitude and latitude in degrees.
        values: Shape (rows, columns): the surface at each node.
        levels: Ascending, in the unit of `values`.
    """
    generator = contour_generator(mesh[..., 0], mesh[..., 1], values, fill_type="OuterOffset")
    # A band excludes its lower level, so the outer levels are infinite to include the minimum.
    filled_contours: Any = generator.multi_filled([-np.inf, *levels[1:-1], np.inf])
    features: list[Band] = []
    for index, (outlines, offsets) in enumerate(filled_contours):
        polygons = [
            [ring.round(COORDINATE_DECIMALS).tolist() for ring in np.split(vertices, ring_starts[1:-1])]
            for vertices, ring_starts in zip(outlines, offsets, strict=True)
        ]
        if polygons:
            properties = BandProperties(band=index, low=levels[index], high=levels[index + 1])
            geometry = MultiPolygon(type="MultiPolygon", coordinates=polygons)
            features.append(Band(type="Feature", properties=properties, geometry=geometry))
    return BandCollection(type="FeatureCollection", features=features)
