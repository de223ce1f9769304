"""Loading the stored rows in chunks of bounded size, with what `resolution` needs to know of them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from django.db.models import Count, Max, Min, QuerySet

from measurements.models import Action, ImportBatch, Measurement, Parameter
from measurements.store import sql
from measurements.store.confirmations import load_last_holders
from measurements.store.resolution import factorize_keys
from stations.models import Station

MAX_CHUNK_VALUES = 200_000  # in memory, give or take one series
MAX_CHUNK_SERIES = 3000


def get_spans(*querysets: QuerySet[Measurement]) -> pd.DataFrame:
    """The `first` and `last` time and the `size` of each series among these rows.

    The rows of a deleted station or parameter are left out.
    """
    extents = [
        extent
        for queryset in querysets
        for extent in queryset.values_list("station", "parameter").annotate(
            Min("time"), Max("time"), Count("id")
        )
    ]
    spans = pd.DataFrame(extents, columns=["station", "parameter", "first", "last", "size"], dtype="int64")
    for column, model in (("station", Station), ("parameter", Parameter)):
        spans = spans[spans[column].isin(list(model.objects.values_list("pk", flat=True)))]
    return merge_spans(spans)


def merge_spans(*spans: pd.DataFrame) -> pd.DataFrame:
    by_series = pd.concat(spans).groupby(["station", "parameter"], as_index=False)
    return by_series.agg({"first": "min", "last": "max", "size": "sum"})


def split_spans(spans: pd.DataFrame) -> Iterator[pd.DataFrame]:
    weight = np.maximum(spans["size"], MAX_CHUNK_VALUES // MAX_CHUNK_SERIES)
    for _number, chunk in spans.groupby(weight.cumsum() // MAX_CHUNK_VALUES):
        yield chunk


def load_ranked_rows(spans: pd.DataFrame, without: ImportBatch | None = None) -> pd.DataFrame:
    """`load_published_rows` with `key`, `rank` and `own_rank`. Tombstones of undone rows are inert."""
    frame = sql.load_published_rows(spans, without)
    if frame.empty:
        return frame.assign(key=frame["id"], rank=frame["id"], own_rank=frame["id"])
    keys = factorize_keys(frame)
    # A confirmation raises a row's rank, which matters only where its key has rows of several batches.
    is_contested = np.bincount(keys)[keys] > 1
    confirmations = load_last_holders(frame["id"].to_numpy()[is_contested], without)
    ranks = sql.get_batch_ranks(pd.concat([frame["batch"], confirmations["batch"]]), without)
    own_rank = frame["batch"].map(ranks)
    confirmed_ranks = confirmations["batch"].map(ranks).groupby(confirmations["id"]).max()
    rank = np.fmax(own_rank, frame["id"].map(confirmed_ranks)).astype("int64")
    is_tombstone = frame["action"] == Action.MOVE
    live_ids = sql.select_published_ids(frame["origin"].to_numpy()[is_tombstone])
    frame.loc[is_tombstone & ~frame["origin"].isin(live_ids), ["action", "origin"]] = Action.REMOVE.value, 0
    return frame.assign(key=keys, rank=rank, own_rank=own_rank)
