"""Sensor readings for tests."""

import pandas as pd

from tests.support.measurements import make_measurement


def make_readings(start, end, interval="15min", zone="America/New_York", **fields):
    """Each value is 4.1 plus the hour on the clock of `zone`. `end` is excluded."""
    times = pd.date_range(start, end, freq=interval, tz=zone, inclusive="left")
    return [make_measurement(time.isoformat(), round(4.1 + time.hour, 1), **fields) for time in times]
