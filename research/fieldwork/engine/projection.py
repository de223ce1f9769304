"""Planar projections of positions, which are rows of (longitude, latitude) in degrees."""

import numpy as np

from forecasting.engine.periods import Floats


def compute_euclidean_distances(points: Floats) -> Floats:
    """Return the (n, n) distances between the rows of `points`, shape (n, k), in their unit."""
    return np.linalg.norm(points[:, None] - points, axis=-1)


def project_to_principal_plane(positions: Floats) -> Floats:
    """Project positions orthogonally onto the first two principal axes of their unit vectors.

    Args:
        positions: Shape (n, 2), in degrees.

    Returns:
        Shape (n, 2), centred on the origin, in Earth radii.
    """
    longitude, latitude = np.radians(positions).T
    vectors = np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )
    vectors -= vectors.mean(axis=0)
    return vectors @ np.linalg.eigh(vectors.T @ vectors).eigenvectors[:, 1:]


def unwrap_longitudes(positions: Floats, sites: Floats) -> Floats:
    """Shift longitudes by multiples of 360° to within 180° of the first site, across the antimeridian.

    Args:
        positions: Shape (n, 2), in degrees.
        sites: Shape (m, 2), in degrees.

    Returns:
        Shape (n, 2), in degrees.
    """
    revolutions = np.round((positions[:, 0] - sites[0, 0]) / 360)
    return positions - np.outer(revolutions, (360, 0))


def project_to_local_plane(positions: Floats, sites: Floats) -> Floats:
    """Apply the equirectangular projection about the sites' centroid (lon0, lat0).

    (x, y) = ((lon - lon0) cos(lat0), lat - lat0) / s, where s puts every site within ±1.

    Args:
        positions: Shape (n, 2), in degrees.
        sites: Shape (m, 2), in degrees. They define the centroid and s.

    Returns:
        Shape (n, 2): easting and northing, dimensionless.
    """
    unwrapped_sites = unwrap_longitudes(sites, sites)
    centroid = unwrapped_sites.mean(axis=0)
    axis_scales = np.array([np.cos(np.radians(centroid[1])), 1])
    extent = np.abs((unwrapped_sites - centroid) * axis_scales).max()
    return (unwrap_longitudes(positions, sites) - centroid) * axis_scales / extent
