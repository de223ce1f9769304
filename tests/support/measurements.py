"""Stations and values for tests."""

import numpy as np
import pandas as pd

from core.jobs.runner import run_next_job
from measurements import store
from measurements.models import ImportBatch, Parameter
from measurements.parsing.types import TimeKind
from measurements.store.sql import OPTIONAL_COLUMNS
from stations.models import Station


def make_measurement(date, number, *, station="S1", parameter="DO", depth=np.nan, qualifier="", flag=""):
    """`date` is a day, or a moment with its offset."""
    return {
        "station": station,
        "parameter": parameter,
        "time": int(pd.Timestamp(date).timestamp()),
        "clock": int(TimeKind.ZONED if "T" in str(date) else TimeKind.DATE),
        "depth": float(depth),
        "value": float(number),
        "qualifier": qualifier,
        "flag": flag,
    }


def make_seasonal_measurements(
    station="S1", *, parameter="DO", months=120, start="2010-01-01", level=8.0, seed=0
):
    """A monthly record with a yearly cycle and anomalies that persist."""
    random, anomaly, values = np.random.default_rng(seed), 0.0, []
    for day in pd.date_range(start, periods=months, freq="MS"):
        anomaly = 0.8 * anomaly + random.normal(0, 0.5)
        number = max(level + 2 * np.cos(day.month * np.pi / 6) + anomaly, 0.1)
        values.append(
            make_measurement(
                day.date().replace(day=15), round(number, 2), station=station, parameter=parameter
            )
        )
    return values


def build_frame(values):
    frame = pd.DataFrame(values).fillna(OPTIONAL_COLUMNS)
    for column, model in (("station", Station), ("parameter", Parameter)):
        ids = {code: model.objects.get_or_create(code=code)[0].pk for code in frame[column].unique()}
        frame[column] = frame[column].map(ids)
    return frame


def store_measurements(values, **batch_fields):
    """Store the values as one batch, creating their stations."""
    batch = ImportBatch.objects.create(name="test", **batch_fields)
    store.write_batch(batch, build_frame(values))
    return batch


def run_jobs():
    """Be the worker until nothing waits."""
    while run_next_job():
        pass
