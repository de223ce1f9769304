"""Joining and splitting frames that have the columns of `ParseResult.values`."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from measurements.parsing import limits
from measurements.parsing.spool import Spool

_MAX_UNUSED_CATEGORIES = 100  # more are worth the time to remove them
_PARTS_PER_SPLIT = 4  # a file in the order of time gives each partition a piece from every split


def concatenate_frames(frames: list[pd.DataFrame]) -> pd.DataFrame:
    if len(frames) < 2:
        return frames[0] if frames else pd.DataFrame()
    names = frames[0].select_dtypes("category").columns
    texts = {name: union_categoricals([frame[name] for frame in frames]) for name in names}
    return pd.concat([frame.drop(columns=names) for frame in frames], ignore_index=True).assign(**texts)


def join_small_frames(frames: Iterable[pd.DataFrame], max_row_count: int) -> Iterator[pd.DataFrame]:
    """Join consecutive frames, up to `max_row_count` rows."""
    pending: list[pd.DataFrame] = []
    row_count = 0
    for frame in frames:
        if pending and row_count + len(frame) > max_row_count:
            yield concatenate_frames(pending)
            pending, row_count = [], 0
        pending.append(frame)
        row_count += len(frame)
    if pending:
        yield concatenate_frames(pending)


def partition_by_station(parts: Spool[pd.DataFrame], station_ids: np.ndarray) -> Iterator[pd.DataFrame]:
    """Yield all the rows of some stations at a time, by ascending id. A station's rows keep their order.

    `station_ids` has the id for each value of the column `station`; several may have the same.
    Unless all fit in memory, a frame has at most `limits.PART_SIZE` rows beside those of its last station.
    """
    if parts.is_in_memory:
        yield concatenate_frames(list(parts))
        return
    ranks = np.unique(station_ids, return_inverse=True)[1]
    sizes = np.sum([np.bincount(ranks[part["station"]], minlength=len(ranks)) for part in parts], axis=0)
    partitions = ((sizes.cumsum() - sizes) // limits.PART_SIZE)[ranks]
    pieces = _split_parts(parts, partitions)
    for partition in np.unique(partitions).tolist():
        if len(frame := concatenate_frames(list(pieces.iter_items(partition)))):
            yield frame.reset_index(drop=True)


def _split_parts(parts: Spool[pd.DataFrame], partitions: np.ndarray) -> Spool[pd.DataFrame]:
    """Return the rows keyed by partition. `partitions` has one for each value of the column `station`."""
    pieces: Spool[pd.DataFrame] = Spool()
    for part in join_small_frames(parts, _PARTS_PER_SPLIT * limits.PART_SIZE):
        for partition, piece in part.groupby(partitions[part["station"]]):
            pieces.append(_remove_unused_categories(piece), len(piece), partition)
    return pieces


def _remove_unused_categories(frame: pd.DataFrame) -> pd.DataFrame:
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and len(dtype.categories) > _MAX_UNUSED_CATEGORIES:
            frame[name] = frame[name].cat.remove_unused_categories()
    return frame
