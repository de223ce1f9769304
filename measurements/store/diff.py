"""What incoming values do to the stored ones. No database."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from measurements.models import DETAIL_COLUMNS, Action
from measurements.store.flags import get_stated_flags
from measurements.store.resolution import (
    Keys,
    Mask,
    broadcast_by_key,
    factorize_keys,
    match_groups,
    resolve_rows,
)

NEW, UNCHANGED, CHANGED, CONFLICT = range(4)


@dataclass(frozen=True)
class Changes:
    outcome: NDArray[np.int8]  # for each incoming row
    added: pd.DataFrame  # the incoming rows to insert, with `is_current` and `is_conflict`
    superseded_ids: NDArray[np.int64]
    confirmed_ids: NDArray[np.int64]
    closed_conflict_ids: NDArray[np.int64]


def find_changes(incoming: pd.DataFrame, stored: pd.DataFrame) -> Changes:
    """Compare key by key, taking a key's replicates together and in any order.

    `stored` comes from `loading.load_ranked_rows`. Both frames have `merge`, the first batch that moved
    the row from the station or parameter that its file named. A row is confirmed only by one with the
    same `merge`, so that undoing that batch can separate them again.
    """
    no_ids = np.empty(0, np.int64)
    if stored.empty or incoming.empty:
        added = incoming.assign(is_current=True, is_conflict=False)
        return Changes(np.full(len(incoming), NEW, np.int8), added, no_ids, no_ids, no_ids)
    rank, count = stored["rank"].max() + 1, len(incoming)
    provisional = incoming.assign(id=stored["id"].max() + 1 + np.arange(count), rank=rank, own_rank=rank)
    frame = pd.concat([provisional, stored[provisional.columns]], ignore_index=True)
    keys, is_incoming = factorize_keys(frame), np.arange(len(frame)) < count
    before = resolve_rows(stored, keys[count:])
    is_current, is_latest, is_amended, was_conflict = (
        np.r_[np.zeros(count, bool), mask]
        for mask in (before.is_current, before.is_latest, before.is_amended, before.is_conflict)
    )

    equals_amended = match_groups(frame, keys, is_incoming, is_amended)
    confirms_amended = equals_amended & _match_merges(frame, keys, is_incoming, is_amended)
    is_tombstone = _match_tombstones(frame, keys, is_incoming & ~equals_amended)
    is_settled = confirms_amended | broadcast_by_key(keys, is_tombstone)
    equals_latest = match_groups(frame, keys, is_incoming, is_latest)
    has_flag = get_stated_flags(frame) != ""
    lacks_flag = broadcast_by_key(keys, is_latest & has_flag) & ~broadcast_by_key(
        keys, is_incoming & has_flag
    )
    confirms_latest = equals_latest & ~is_settled & ~lacks_flag
    confirms_latest &= _match_merges(frame, keys, is_incoming, is_latest)
    if any((incoming[name].to_numpy() != "").any() for name in DETAIL_COLUMNS):
        confirms_latest &= match_groups(frame, keys, is_incoming, is_latest, DETAIL_COLUMNS)
    is_confirmed = (confirms_amended & is_amended) | (confirms_latest & is_latest)
    is_added = is_incoming & ~is_settled & ~confirms_latest

    frame.loc[is_added & equals_latest & lacks_flag, "action"] = Action.REPEAT.value
    frame.loc[is_confirmed, "rank"] = rank
    is_resolved = broadcast_by_key(keys, is_added | was_conflict) & (is_added | ~is_incoming)
    after = resolve_rows(frame[is_resolved], keys[is_resolved])
    stays_current, is_conflict = is_current.copy(), was_conflict.copy()
    stays_current[is_resolved], is_conflict[is_resolved] = after.is_current, after.is_conflict

    is_changed = ~(is_settled | equals_latest | broadcast_by_key(keys, is_amended))
    outcome = np.select(
        [broadcast_by_key(keys, is_conflict), ~is_changed, broadcast_by_key(keys, is_current)],
        [CONFLICT, UNCHANGED, CHANGED],
        NEW,
    )
    ids = frame["id"].to_numpy()
    return Changes(
        outcome=outcome[:count].astype(np.int8),
        added=incoming.assign(
            action=frame["action"].to_numpy()[:count],
            is_current=stays_current[:count],
            is_conflict=is_conflict[:count],
        )[is_added[:count]],
        superseded_ids=ids[is_current & ~stays_current],
        confirmed_ids=np.union1d(ids[is_confirmed], frame["origin"].to_numpy()[is_tombstone]),
        closed_conflict_ids=ids[was_conflict & ~is_conflict],
    )


def _match_merges(frame: pd.DataFrame, keys: Keys, left: Mask, right: Mask) -> Mask:
    """For each row, whether its key's `left` and `right` rows have the same values of `merge`."""
    merges = frame["merge"].to_numpy()
    if not merges.any():
        return np.ones(len(frame), bool)
    return np.bincount(keys, merges * (left.astype(int) - right))[keys] == 0


def _match_tombstones(frame: pd.DataFrame, keys: Keys, is_incoming: Mask) -> Mask:
    """The tombstones of moved values that the incoming rows deliver again.

    Most of a series' incoming rows at tombstones must match. Otherwise they are the station's real values,
    of which a few equal the moved ones by chance.
    """
    is_tombstone = frame["action"].to_numpy() == Action.MOVE
    if not is_tombstone.any():
        return is_tombstone
    is_candidate = is_incoming & broadcast_by_key(keys, is_tombstone)
    is_match = np.zeros(len(frame), bool)
    ranks = frame["own_rank"].to_numpy()
    series = frame.groupby(["station", "parameter"]).ngroup().to_numpy()
    for rank in np.unique(ranks[is_tombstone]):  # once for each move
        is_group = is_tombstone & (ranks == rank)
        is_equal = match_groups(frame, keys, is_candidate, is_group)
        votes = (is_candidate & broadcast_by_key(keys, is_group)) * np.where(is_equal, 1, -1)
        is_match |= is_group & is_equal & (np.bincount(series, votes)[series] > 0)
    return is_match


def count_outcomes(outcome: np.ndarray) -> dict[str, int]:
    kinds = {"new": NEW, "unchanged": UNCHANGED, "changed": CHANGED, "conflicts": CONFLICT}
    return {name: int((outcome == kind).sum()) for name, kind in kinds.items()}
