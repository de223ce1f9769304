"""The writers of input forecasts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
from django.db import transaction
from django.utils import timezone
lazy import pandas as pd

from core.accounts.models import User
from measurements.input_forecasts.records import (
    NO_BATCH,
    RECORD,
    Records,
    compute_keys,
    compute_revision,
    pack_records,
    select_effective,
    to_months,
    unpack_records,
)
from measurements.models import BatchState, ImportBatch, InputForecastBlock, Parameter
from measurements.series import to_day_number
from measurements.signals import batch_undone, input_forecasts_changed
from stations.models import Station
lazy from measurements import store

COLUMNS = ["station", "parameter", "issued", "day", "value"]  # ids, day numbers and the stored unit
MAX_VALUE = float(np.finfo(RECORD["value"]).max)
_MONTHS_KEY = "issue_months"  # in `ImportBatch.created`: the first and last month of its blocks
_BULK_SIZE = 200


@dataclass(frozen=True)
class InputIssue:
    station: Station
    parameter: Parameter
    issued: date
    values: Mapping[date, float]  # daily, in the parameter's unit


def store_issues(issues: Iterable[InputIssue]) -> dict[str, int]:
    """Store `issues` outside any import, without impossible values and past days. Return the counts."""
    rows = [
        (issue.station.pk, issue.parameter.pk, to_day_number(issue.issued), to_day_number(day), value)
        for issue in issues
        for day, value in issue.values.items()
        if day >= issue.issued and is_possible(issue.parameter, value)
    ]
    with store.acquire_write_lock(), transaction.atomic():
        return write_forecasts(pd.DataFrame(rows, columns=COLUMNS))


def is_possible[Values: (float, np.ndarray)](parameter: Parameter, values: Values) -> np.ndarray:
    minimum, maximum = np.clip(parameter.possible_range, -MAX_VALUE, MAX_VALUE)
    return (values >= minimum) & (values <= maximum)


def compare_forecasts(frame: pd.DataFrame) -> dict[str, int]:
    """Count the new, changed and unchanged rows of `frame`, which has COLUMNS and unique keys."""
    counts = Counter(new=0, changed=0, unchanged=0)
    for block, incoming in _match_blocks(frame, NO_BATCH):
        counts.update(_count_outcomes(unpack_records(block.packed), incoming))
    return dict(counts)


def write_forecasts(frame: pd.DataFrame, batch: ImportBatch | None = None) -> dict[str, int]:
    """Store `frame`, and return the counts of `compare_forecasts`.

    Call in a transaction, within `store.acquire_write_lock`. The caller saves `batch`.
    """
    counts, blocks = Counter(new=0, changed=0, unchanged=0), []
    for block, incoming in _match_blocks(frame, batch.pk if batch else NO_BATCH):
        stored = unpack_records(block.packed)
        counts.update(_count_outcomes(stored, incoming))
        if not batch:  # no undo can bring back the records that these replace
            is_replaced = np.isin(compute_keys(stored), compute_keys(incoming))
            stored = stored[~is_replaced | (stored["batch"] != NO_BATCH)]
        blocks.append(_set_records(block, np.concat([stored, incoming])))
    _save_blocks(blocks)
    if batch and blocks:
        months = [block.month for block in blocks]
        batch.created[_MONTHS_KEY] = [min(months), max(months)]
    if counts["new"] or counts["changed"]:
        input_forecasts_changed.send(InputForecastBlock)
    return dict(counts)


@transaction.atomic
def undo_input_forecasts(batch: ImportBatch, user: User | None) -> None:
    """Remove the records of a published `batch`. Call within `store.acquire_write_lock`."""
    blocks, station_ids = [], set()
    for block in list(InputForecastBlock.objects.filter(month__range=batch.created[_MONTHS_KEY])):
        records = unpack_records(block.packed)
        is_kept = records["batch"] != batch.pk
        if not is_kept.all():
            station_ids.add(block.station_id)
        if not is_kept.any():
            block.delete()
        elif not is_kept.all():
            blocks.append(_set_records(block, records[is_kept]))
    _save_blocks(blocks)
    batch.state, batch.undone_by, batch.undone_at = BatchState.UNDONE, user, timezone.now()
    batch.save(update_fields=["state", "undone_by", "undone_at"])
    batch_undone.send(ImportBatch, batch=batch, station_ids=station_ids)
    input_forecasts_changed.send(InputForecastBlock)


def _match_blocks(frame: pd.DataFrame, batch_id: int) -> Iterator[tuple[InputForecastBlock, Records]]:
    """Yield each block that `frame` touches, stored or new, with its incoming records."""
    if frame.empty:
        return
    records = np.empty(len(frame), RECORD)
    for name in ("issued", "day", "value"):
        records[name] = frame[name]
    records["batch"] = batch_id
    months = to_months(records["issued"])
    blocks = InputForecastBlock.objects.filter(
        parameter__in=frame["parameter"].unique().tolist(),
        month__range=(int(months.min()), int(months.max())),
    )
    stored = {(block.station_id, block.parameter_id, block.month): block for block in blocks}
    groups = frame.assign(month=months).groupby(["station", "parameter", "month"]).indices
    for key, indices in groups.items():
        station, parameter, month = np.asarray(key).tolist()
        block = stored.get((station, parameter, month))
        yield (
            block or InputForecastBlock(station_id=station, parameter_id=parameter, month=month),
            records[indices],
        )


def _count_outcomes(stored: Records, incoming: Records) -> dict[str, int]:
    effective = select_effective(stored)
    _keys, stored_indices, incoming_indices = np.intersect1d(
        compute_keys(effective), compute_keys(incoming), return_indices=True
    )
    is_equal = effective["value"][stored_indices] == incoming["value"][incoming_indices]
    return {
        "new": len(incoming) - len(is_equal),
        "changed": int((~is_equal).sum()),
        "unchanged": int(is_equal.sum()),
    }


def _set_records(block: InputForecastBlock, records: Records) -> InputForecastBlock:
    block.packed, block.revision = pack_records(records), compute_revision(records)
    return block


def _save_blocks(blocks: list[InputForecastBlock]) -> None:
    stored_blocks = [block for block in blocks if block.pk]
    InputForecastBlock.objects.bulk_create([block for block in blocks if not block.pk], _BULK_SIZE)
    InputForecastBlock.objects.bulk_update(stored_blocks, ["revision", "packed"], _BULK_SIZE)
