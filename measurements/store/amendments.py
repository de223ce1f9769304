"""Users' changes to delivered rows. Each is a new row, whose `origin` is the delivered one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import Q

from measurements.models import Action, BatchKind, BatchState, FlagSource, ImportBatch, Measurement, Parameter
from measurements.parsing.values.numbers import round_significant
from measurements.store import sql
from measurements.store.flags import FLAG_COLUMNS, clear_check_flags, complete_flags
from measurements.store.loading import load_ranked_rows, split_spans
from measurements.store.resolution import resolve_rows

_VALUE_COLUMNS = ["value", "qualifier"]
_SETS_VALUE = (Action.SET_VALUE, Action.SET_VALUE_AND_FLAG)
_SETS_FLAG = (Action.SET_FLAG, Action.SET_VALUE_AND_FLAG)
_ROUNDING_ERROR = 1e-11  # relative, of a value that `rounded` has cut to twelve digits


def get_possible_ranges() -> dict[int, tuple[float, float]]:
    return {parameter.pk: parameter.possible_range for parameter in Parameter.objects.all()}


def load_resolved_rows(spans: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The published rows in chunks of whole series, with the masks of `Resolution` as columns."""
    for chunk in split_spans(spans):
        stored = load_ranked_rows(chunk)
        yield stored.assign(**vars(resolve_rows(stored, stored["key"].to_numpy())))


def insert_amendments(batch: ImportBatch, versions: pd.DataFrame, action: Action) -> None:
    """Store `versions`, which are stored rows with their new content. Call `rebuild_series` afterwards."""
    origins = versions["origin"].where(versions["origin"] != 0, versions["id"])
    amendments = versions.assign(origin=origins, action=action.value)
    if action in (*_SETS_VALUE, Action.RESCALE):
        amendments = clear_check_flags(amendments)
    sql.insert_rows(batch, complete_flags(amendments, get_possible_ranges(), FlagSource.USER))


def replay_amendments(undone: ImportBatch) -> None:
    """Recompute the amendments that were made on top of those of a batch that has just been undone."""
    undone_amendments = Measurement.objects.filter(batch=undone, origin__isnull=False)
    related_amendments = Measurement.objects.filter(
        origin__in=undone_amendments.values("origin"), batch__state=BatchState.PUBLISHED
    )
    origins = related_amendments.values("origin")
    versions = Measurement.objects.filter(
        Q(batch__state=BatchState.PUBLISHED) | Q(batch=undone), origin__in=origins
    ).exclude(action=Action.MOVE)
    frame = pd.concat([sql.load_rows(Measurement.objects.filter(pk__in=origins)), sql.load_rows(versions)])
    corrections = ImportBatch.objects.filter(kind=BatchKind.CORRECTION)
    factors = {pk: choices.get("factor") for pk, choices in corrections.values_list("pk", "choices")}
    delivered: dict[int, dict[Any, Any]] = {}
    old_inputs, new_inputs, replayed = {}, {}, []
    for row in frame.to_dict("records"):
        origin = row["origin"]
        if not origin:
            delivered[row["id"]] = old_inputs[row["id"]] = new_inputs[row["id"]] = row
            continue
        if row["batch"] != undone.pk:
            new_input = delivered[origin] if row["action"] == Action.ACCEPT else new_inputs[origin]
            new_inputs[origin] = _replay_amendment(row, old_inputs[origin], new_input, factors)
            replayed.append(new_inputs[origin])
        old_inputs[origin] = row
    if replayed:
        changed = complete_flags(
            clear_check_flags(pd.DataFrame(replayed)), get_possible_ranges(), FlagSource.USER
        )
        sql.update_rows(changed, [*_VALUE_COLUMNS, *FLAG_COLUMNS])


def _replay_amendment(
    row: dict[Any, Any], old_input: dict[Any, Any], new_input: dict[Any, Any], factors: dict[int, float]
) -> dict[Any, Any]:
    inherited = [] if row["action"] in _SETS_VALUE else _VALUE_COLUMNS
    inherited = inherited + ([] if row["action"] in _SETS_FLAG else FLAG_COLUMNS)
    result = row | {name: new_input[name] for name in inherited}
    if row["action"] == Action.RESCALE:
        # The offset is taken from the row, because a change of unit since then has converted it.
        factor = factors[row["batch"]]
        offset = row["value"] - factor * old_input["value"]
        error = _ROUNDING_ERROR * max(abs(row["value"]), abs(factor * old_input["value"]))
        offset = round(offset, -int(np.ceil(np.log10(error)))) if error else offset
        result["value"] = float(round_significant(np.array([factor * new_input["value"] + offset]))[0])
    return result
