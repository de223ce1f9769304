"""Distances between geographic positions. No Django."""

import numpy as np
from numpy.typing import NDArray

EARTH_RADIUS_KM = 6371.0088  # the IUGG mean radius


def compute_great_circle_km(
    origins: NDArray[np.float64], targets: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return haversine distances in km: 2 R asin(sqrt(hav(Δlat) + cos(lat1) cos(lat2) hav(Δlon))).

    `origins` and `targets` have shape (..., 2), with longitude and latitude in degrees, and are broadcast
    together. For all pairs of `positions`, pass `positions[:, None]` and `positions`.
    """
    origins, targets = np.radians(origins), np.radians(targets)
    haversines = np.sin((targets - origins) / 2) ** 2
    latitude_factor = np.cos(origins[..., 1]) * np.cos(targets[..., 1])
    central_haversine = haversines[..., 1] + latitude_factor * haversines[..., 0]
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(central_haversine, 1)))
