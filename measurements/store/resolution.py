"""Which rows count: a pure function of the published rows. The Supersession table caches its result.

Rows with one key (station, parameter, time, depth and layer) are deliveries and amendments of
deliveries. The replicates that one batch delivered are a group, and share a `rank`: that of the latest
batch that holds them. The group with the highest rank counts, unless a user has amended a group. That
group then counts, as amended, for as long as a published batch holds it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from measurements.models import Action, FlagSource
from measurements.parsing.types import TimeKind
from measurements.store.flags import get_stated_flags

type Mask = NDArray[np.bool_]
type Keys = NDArray[np.int64]


@dataclass(frozen=True)
class Resolution:
    """Each mask has one element for each row."""

    is_current: Mask
    is_latest: Mask  # the delivered group that would count without amendments
    is_amended: Mask  # the delivered group that a user amended
    is_head: Mask  # the newest version of each row of the amended group, including a removal
    is_conflict: Mask


def factorize_keys(frame: pd.DataFrame) -> Keys:
    """A number from 0 for each distinct key."""
    columns = frame[["station", "parameter", "time", "depth", "time_anomaly"]].assign(
        is_date=frame["clock"] == TimeKind.DATE, is_bottom=frame["layer"].to_numpy() == "bottom"
    )
    return columns.groupby(list(columns), dropna=False, sort=False).ngroup().to_numpy().astype(np.int64)


def broadcast_by_key(keys: Keys, mask: Mask) -> Mask:
    """For each row, whether any row with its key is in `mask`."""
    return np.bincount(keys[mask], minlength=keys.max(initial=0) + 1)[keys] > 0


def match_groups(
    frame: pd.DataFrame, keys: Keys, left: Mask, right: Mask, details: Sequence[str] = ()
) -> Mask:
    """For each row, whether its key's `left` rows equal its `right` rows, in any order.

    A flag or one of `details` is compared only where a `left` row states one.
    """
    is_match = broadcast_by_key(keys, left) & broadcast_by_key(keys, right)
    indices = np.flatnonzero(is_match & (left | right))
    if not len(indices):
        return is_match
    rows, row_keys, is_left = frame.iloc[indices], keys[indices], left[indices]
    content = rows[["value", "qualifier"]].assign(key=row_keys)
    for name in ("flag", *details):
        text = get_stated_flags(rows) if name == "flag" else rows[name].to_numpy()
        is_stated = text != ""
        if name == "flag":  # a status code without a flag clears a file's flag, but not a user's
            has_user_flag = broadcast_by_key(
                row_keys, rows["flag_source"].to_numpy() == FlagSource.USER.value
            )
            is_stated |= (rows["raw_qualifier"].to_numpy() != "") & ~has_user_flag
        if (is_compared := broadcast_by_key(row_keys, is_left & is_stated)).any():
            content[name] = pd.factorize(np.where(is_compared, text, ""))[0]
    variants = content.groupby(list(content), sort=False).ngroup().to_numpy().astype(np.int64)
    surplus = np.bincount(variants, is_left.astype(int) - right[indices])
    differs = np.zeros(len(frame), bool)
    differs[indices] = surplus[variants] != 0
    return is_match & ~broadcast_by_key(keys, differs)


def resolve_rows(frame: pd.DataFrame, keys: Keys) -> Resolution:
    """`frame` has whole keys, with `id`, `rank` and `own_rank`, the rank of each row's own batch."""
    ids, action, rank = (frame[name].to_numpy() for name in ("id", "action", "rank"))
    is_delivered = action <= Action.REPEAT
    is_latest = _select_latest_delivery(frame, keys, is_delivered)
    origins = np.full(len(frame), -1)
    if not is_delivered.all():
        origins = pd.Index(ids).get_indexer(pd.Index(frame["origin"]))
    is_amendment = ~is_delivered & (action != Action.MOVE) & (origins >= 0)
    if not is_amendment.any():
        empty_mask = np.zeros(len(frame), bool)
        return Resolution(is_latest, is_latest, empty_mask, empty_mask, empty_mask)

    is_newest = _select_maximum(keys, ids, is_amendment) & (action != Action.ACCEPT)
    is_amended = is_delivered & (rank == _compute_maximum(keys, rank[origins], is_newest))
    is_head = _select_maximum(origins + 1, ids, is_amendment) & (action != Action.ACCEPT)
    is_head &= is_amended[origins]
    is_head |= is_amended & ~np.isin(np.arange(len(frame)), origins[is_head])
    has_amendment = broadcast_by_key(keys, is_newest)
    is_current = np.where(has_amendment, is_head & (action != Action.REMOVE), is_latest)

    is_conflict = (
        is_latest & has_amendment & (frame["own_rank"].to_numpy() > _compute_maximum(keys, rank, is_newest))
    )
    for group in (is_amended, is_current):
        is_conflict &= ~match_groups(frame, keys, is_conflict, group)
    return Resolution(is_current, is_latest, is_amended, is_head, is_conflict)


def _select_latest_delivery(frame: pd.DataFrame, keys: Keys, is_delivered: Mask) -> Mask:
    """A REPEAT group yields to the group that it repeats, whose flag it lacks."""
    rank, is_repeat = frame["rank"].to_numpy(), frame["action"].to_numpy() == Action.REPEAT
    is_latest = _select_maximum(keys, rank, is_delivered)
    if not is_repeat.any():
        return is_latest
    is_repeated = _select_maximum(keys, rank, is_delivered & ~is_repeat)
    return np.where(match_groups(frame, keys, is_latest & is_repeat, is_repeated), is_repeated, is_latest)


def _compute_maximum(keys: Keys, numbers: NDArray[np.int64], mask: Mask) -> NDArray[np.int64]:
    """For each row, the maximum of `numbers` among its key's rows in `mask`, or -1."""
    maxima = np.full(keys.max(initial=0) + 1, -1)
    np.maximum.at(maxima, keys[mask], numbers[mask])
    return maxima[keys]


def _select_maximum(keys: Keys, numbers: NDArray[np.int64], mask: Mask) -> Mask:
    return mask & (numbers == _compute_maximum(keys, numbers, mask))
