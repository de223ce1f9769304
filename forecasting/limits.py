"""Keeping a station's forecasts of the daily minimum, mean and maximum and of the hours consistent."""

from collections.abc import Mapping, Sequence

import numpy as np

from forecasting.engine.consistency import limit_table
from forecasting.engine.periods import HOURS_PER_DAY, Floats
from forecasting.models import MINIMUM, Forecast
from forecasting.models.forecast import pack_table, unpack_table
from measurements.hourly import HourlySeries, load_hourly_series
from measurements.series import to_date, to_day_number
from measurements.timestamps import to_hour_start


def limit_to_mean(forecast: Forecast, mean: Forecast) -> None:
    """Keep the unsaved `forecast` of a minimum under the forecast `mean`, and that of a maximum above it."""
    sign = 1 if forecast.statistic == MINIMUM else -1
    table = limit_table(sign * forecast.table, forecast.periods, sign * mean.table, mean.periods)
    forecast.packed = _pack_rows(sign * table)


def compute_hourly_limits(minima: Sequence[Forecast], hourly: Mapping[int, Forecast]) -> list[bytes]:
    """Return the packed table of each of `minima`, with no day above one of its hours.

    The hours are those of the forecasts `hourly` (by station id), and those measured before them.
    `minima` share a parameter and layer. Each has its unlimited table in `model_packed`.
    """
    covered = [minimum for minimum in minima if minimum.station_id in hourly]
    records: Mapping[str, HourlySeries] = {}
    if covered:
        code, layer = covered[0].parameter.code, covered[0].layer
        since = to_date(min(minimum.origin for minimum in covered) + 1)
        stations = [minimum.station.code for minimum in covered]
        records = load_hourly_series([code], stations, layer, since=since).get(code, {})
    return [
        _pack_rows(_limit_to_hours(row, hourly.get(row.station_id), records.get(row.station.code)))
        for row in minima
    ]


def _limit_to_hours(minimum: Forecast, hourly: Forecast | None, record: HourlySeries | None) -> Floats:
    table = unpack_table(minimum.model_packed or minimum.packed)
    if hourly is None:
        return table
    hours, upper_table = hourly.periods, hourly.table
    if record:
        is_used = (record.hours <= hourly.origin) & (record.hours // HOURS_PER_DAY >= minimum.origin)
        measured = np.broadcast_to(record.means[is_used, None], (is_used.sum(), table.shape[1]))
        hours, upper_table = np.append(record.hours[is_used], hours), np.vstack([measured, upper_table])
    zone = minimum.station.zone
    days = np.array([to_day_number(to_hour_start(hour, zone).date()) for hour in hours.tolist()])
    return limit_table(table, minimum.periods, upper_table, days)


def _pack_rows(table: Floats) -> bytes:
    return pack_table(table[:, 0], table[:, 1:])
