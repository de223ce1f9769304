"""Plausibility checks for one value: its seasonal range, outliers and neighbouring stations."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import ArrayLike, NDArray

from measurements.aggregation import Days
from measurements.models import Parameter, Series
from stations.geometry import compute_great_circle_km
from stations.models import Station
from stations.selectors import StationRow, get_station_rows

YEAR_DAYS = 365.2425
SEASONAL_GRID_SIZE = 73  # one point for every fifth day of the year
MIN_VALUE_COUNT = 8
MIN_YEAR_COUNT = 3
RANGE_QUANTILES = (0.1, 0.5, 0.9)
# Distance beyond the seasonal range, in range widths: five standard deviations from a normal mean.
OUTLIER_RANGE_WIDTHS = 1.5
# By sampling frequency: half the width of a season, and the largest time offset of a neighbour's value.
SEASON_HALF_WIDTH_DAYS = {"daily": 15, "monthly": 25, "quarterly": 45}
MAX_NEIGHBOUR_CANDIDATES = 8


def _compute_circular_distance(days: ArrayLike, day: float) -> NDArray[np.float64]:
    """Return the distance in days from `days` to `day`, modulo one year."""
    return np.abs((np.asarray(days) - day + YEAR_DAYS / 2) % YEAR_DAYS - YEAR_DAYS / 2)


def _select_season(days: Days, day: float, half_width_days: int) -> Days:
    """Return the days within `half_width_days` of `day` in any year, or none if they are too few."""
    season_days = days[_compute_circular_distance(days["day"], day) <= half_width_days]
    years = np.unique(np.rint((season_days["day"] - day) / YEAR_DAYS))
    return (
        season_days
        if len(season_days) >= MIN_VALUE_COUNT and len(years) >= MIN_YEAR_COUNT
        else season_days[:0]
    )


@dataclass(frozen=True)
class SeasonalRange:
    """Statistics of one season in the other years. `low` and `high` are the outer RANGE_QUANTILES."""

    low: float
    median: float
    high: float
    minimum: float
    maximum: float
    count: int

    def classify_interval(self, lower: float, upper: float) -> str:
        """Return the category of a value in the interval from `lower` to `upper`."""
        if upper < self.low:
            return "lowest" if upper < self.minimum else "low"
        if lower > self.high:
            return "highest" if lower > self.maximum else "high"
        return "usual"


def compute_seasonal_range(days: Days, day: int, half_width_days: int) -> SeasonalRange | None:
    other_year_means = _select_season(days[np.abs(days["day"] - day) > YEAR_DAYS / 2], day, half_width_days)[
        "mean"
    ]
    if not len(other_year_means):
        return None
    low, median, high, minimum, maximum = np.quantile(other_year_means, [*RANGE_QUANTILES, 0, 1]).tolist()
    return SeasonalRange(low, median, high, minimum, maximum, len(other_year_means))


def compute_seasonal_quantiles(
    days: Days, day_numbers: ArrayLike, half_width_days: int
) -> NDArray[np.float64]:
    """Return RANGE_QUANTILES by `day_numbers`, shape (3, days). NaN where a season has too few values."""
    table = np.full((SEASONAL_GRID_SIZE, len(RANGE_QUANTILES)), np.nan)
    for step in range(SEASONAL_GRID_SIZE):
        if len(season_days := _select_season(days, step * YEAR_DAYS / SEASONAL_GRID_SIZE, half_width_days)):
            table[step] = np.quantile(season_days["mean"], RANGE_QUANTILES)
    return table[
        np.rint(np.asarray(day_numbers) / YEAR_DAYS * SEASONAL_GRID_SIZE).astype(int) % SEASONAL_GRID_SIZE
    ].T


def find_outliers(days: Days, half_width_days: int, max_count: int = 8) -> list[tuple[np.void, float, float]]:
    """Return (day, low, high) for the largest outliers beyond OUTLIER_RANGE_WIDTHS."""
    low, _median, high = compute_seasonal_quantiles(days, days["day"], half_width_days)
    excess = np.maximum(low - (days["mean"] + days["slack"]), days["mean"] - days["slack"] - high)
    widths = np.where(high > low, high - low, np.nan)
    outlier_indices = np.flatnonzero(excess / widths > OUTLIER_RANGE_WIDTHS)
    largest_indices = outlier_indices[
        np.argsort(-excess[outlier_indices] / widths[outlier_indices], kind="stable")[:max_count]
    ]
    return [(days[row], float(low[row]), float(high[row])) for row in largest_indices]


def find_nearest_day(days: Days, day: int, half_width_days: int) -> np.void | None:
    index = days["day"].searchsorted(day)
    adjacent_days = days[max(index - 1, 0) : index + 1]
    gaps = np.abs(adjacent_days["day"] - day)
    return adjacent_days[gaps.argmin()] if len(adjacent_days) and gaps.min() <= half_width_days else None


def find_neighbours(
    station: Station, parameter: Parameter, layer: str, since: date, until: date
) -> list[tuple[StationRow, float | None]]:
    """Return the nearest stations whose series overlaps `since` to `until`, with distances in km.

    If `station` has no coordinates, return those of its water body, sorted by difference in `order`.
    """
    overlapping_series = Series.objects.filter(
        parameter=parameter, layer=layer, first_day__lte=until, last_day__gte=since
    )
    station_ids = set(overlapping_series.values_list("station", flat=True)) - {station.pk}
    rows = [row for row in get_station_rows() if row.pk in station_ids]
    if station.latitude is None or station.longitude is None:
        same_water_body = [row for row in rows if station.water_body and row.water_body == station.water_body]
        same_water_body.sort(key=lambda row: abs((row.order or 0) - (station.order or 0)))
        return [(row, None) for row in same_water_body[:MAX_NEIGHBOUR_CANDIDATES]]
    by_position = {(row.latitude, row.longitude): row for row in reversed(rows) if row.is_located}
    by_position.pop((station.latitude, station.longitude), None)  # exclude other depths here
    if not by_position:
        return []
    positions = np.array([(longitude, latitude) for latitude, longitude in by_position], float)
    distances = compute_great_circle_km(positions, np.array([station.longitude, station.latitude]))
    candidates = list(by_position.values())
    return [
        (candidates[index], float(distances[index]))
        for index in np.argsort(distances)[:MAX_NEIGHBOUR_CANDIDATES]
    ]
