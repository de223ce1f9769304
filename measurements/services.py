"""Entered values, corrections and conflict decisions, each stored as a batch; and database setup."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
lazy import pandas as pd

from core.accounts.models import User
from core.common.exceptions import DomainError
from measurements.aggregation import FORMAT_VERSION
from measurements.models import (
    Action,
    BatchKind,
    BatchState,
    FlagSource,
    ImportBatch,
    Measurement,
    Parameter,
    Series,
)
from measurements.parsing.reference.catalogue import CATALOGUE
from measurements.parsing.types import TimeKind
from measurements.selectors import filter_by_key
from measurements.timestamps import localize_times
from stations.models import Station
lazy from measurements import store
lazy from measurements.store import sql
lazy from measurements.store.amendments import get_possible_ranges, insert_amendments, load_resolved_rows
lazy from measurements.store.confirmations import insert_confirmations
lazy from measurements.store.flags import complete_flags
lazy from measurements.store.loading import get_spans


def install_catalogue() -> None:
    existing_codes = set(Parameter.objects.values_list("code", flat=True))
    missing = [Parameter(**vars(spec)) for spec in CATALOGUE if spec.code not in existing_codes]
    Parameter.objects.bulk_create(missing, ignore_conflicts=True)


@dataclass(frozen=True)
class EnteredValue:
    value: float
    qualifier: str = ""


@dataclass(frozen=True)
class Visit:
    station: Station
    day: date
    at: time | None
    depth: float | None
    results: Mapping[Parameter, EnteredValue]
    details: Mapping[str, str] = field(default_factory=dict)  # any of DETAIL_COLUMNS


class UnconfirmedReplacementError(DomainError):
    """A visit would replace `values`, and the user has not agreed to that."""

    def __init__(self, values: list[Measurement]) -> None:
        super().__init__(
            _("This sample already has other values. Confirm below that the visit replaces them.")
        )
        self.values = values


def correct_value(
    value: Measurement, entered: EnteredValue, reason: str, *, flagged: bool, user: User
) -> ImportBatch:
    """Amend one value or its flag. Its replicates stay as they are."""
    _check_no_import_running()
    name = f"{value.station.code} {value.date} {value.parameter.code}: {reason}"
    report = _build_report(reason, changed=1)
    with store.record_batch(name=name, kind=BatchKind.EDIT, user=user, report=report) as batch:
        version = sql.load_rows(Measurement.objects.current().filter(pk=value.pk))
        if version.empty or version["value"].iloc[0] != value.value:
            raise DomainError(_("This value has been replaced since the page was opened."))
        sets_value = entered != EnteredValue(value.value, value.qualifier)
        sets_flag = flagged != is_flag_editable(value) or (
            flagged and (value.flag_source == FlagSource.QC or not (sets_value or reason == value.flag))
        )
        if not sets_value and not sets_flag:
            raise DomainError(_("Nothing was changed. Type another value, or set or clear the flag."))
        version, action = version.assign(**vars(entered)), Action.SET_VALUE
        if sets_flag:
            version = version.assign(
                flag=reason if flagged else "", flag_code="", flag_source=FlagSource.USER.value
            )
            action = Action.SET_VALUE_AND_FLAG if sets_value else Action.SET_FLAG
        insert_amendments(batch, version, action)
        store.rebuild_series(Measurement.objects.filter(batch=batch))
    return batch


def is_flag_editable(value: Measurement) -> bool:
    """Whether the value has a flag that a user can clear: any but the range check's."""
    return bool(value.flag) and value.flag_source != FlagSource.RANGE


def record_visit(visit: Visit, user: User, replaceable_ids: Collection[int] = ()) -> ImportBatch:
    """Store a visit. It may replace only the stored values in `replaceable_ids`."""
    _check_no_import_running()
    name = f"{visit.station.code} {visit.day.isoformat()}"
    with store.record_batch(name=name, kind=BatchKind.EDIT, user=user) as batch:
        counts, replaced_ids = dict.fromkeys(["new", "unchanged", "changed"], 0), []
        for parameter, entered in visit.results.items():
            outcome, ids = _store_result(batch, _build_measurement(visit, parameter, entered), visit.details)
            counts[outcome] += 1
            replaced_ids += ids
        if not set(replaced_ids) <= set(replaceable_ids):
            replaced = Measurement.objects.filter(pk__in=replaced_ids).select_related("parameter")
            raise UnconfirmedReplacementError(list(replaced.order_by("parameter", "pk")))
        batch.report = _build_report("", **counts)
        batch.save(update_fields=["report"])
        store.rebuild_series(Measurement.objects.filter(batch=batch))
    return batch


def _build_measurement(visit: Visit, parameter: Parameter, entered: EnteredValue) -> Measurement:
    """Return an unsaved row."""
    times = np.array([datetime.combine(visit.day, visit.at or time())], "datetime64[s]").astype(np.int64)
    times, anomalies = (
        localize_times(times, visit.station.zone) if visit.at else (times, np.zeros(1, np.int8))
    )
    return Measurement(
        station=visit.station,
        parameter=parameter,
        time=int(times[0]),
        time_anomaly=int(anomalies[0]),
        clock=(TimeKind.LOCAL if visit.at else TimeKind.DATE).value,
        depth=visit.depth,
        **vars(entered),
    )


def _store_result(
    batch: ImportBatch, result: Measurement, details: Mapping[str, str]
) -> tuple[str, list[int]]:
    """Returns the outcome and the ids of the replaced values."""
    key_rows = filter_by_key(result)
    resolved = next(load_resolved_rows(get_spans(key_rows)), None)
    if resolved is not None:
        resolved = resolved[resolved["id"].isin(list(key_rows.values_list("pk", flat=True)))]
    if resolved is None or not (resolved["is_current"] | resolved["is_head"]).any():
        cells = {name: result.serializable_value(name) for name in sql.ALL_COLUMNS if name != "origin"}
        cells |= {"depth": math.nan if result.depth is None else result.depth, **details}
        sql.insert_rows(batch, complete_flags(pd.DataFrame([cells]), get_possible_ranges(), FlagSource.USER))
        return "new", []
    current = resolved[resolved["is_current"]].sort_values("id")
    if ((current["value"] == result.value) & (current["qualifier"] == result.qualifier)).any():
        insert_confirmations(batch, current["id"].to_numpy()[current["origin"] == 0])
        return "unchanged", []
    # As an amendment, the entered value takes precedence over a resend of the file that it replaces.
    versions = current if len(current) else resolved[resolved["is_head"]][:1]
    changes: dict[str, Any] = {
        "value": result.value,
        "qualifier": result.qualifier,
        "flag": "",
        "flag_code": "",
        "flag_source": "",
    }
    insert_amendments(batch, versions[:1].assign(**changes, **details), Action.SET_VALUE_AND_FLAG)
    insert_amendments(batch, versions[1:], Action.REMOVE)
    return "changed" if len(current) else "new", current["id"].tolist()


def decide_conflicts(
    conflicts: QuerySet[Measurement], accept: bool, user: User | None, reason: str = ""
) -> ImportBatch:
    """Let the delivered values in `conflicts` count, or with `accept=False` keep the corrections."""
    _check_no_import_running()
    name = _("Conflicts settled for the file") if accept else _("Conflicts settled for the correction")
    with store.record_batch(name=name, kind=BatchKind.EDIT, user=user) as batch:
        ids, settled_count = list(conflicts.values_list("pk", flat=True)), 0
        for stored in load_resolved_rows(get_spans(conflicts)):
            selected = stored[
                stored["key"].isin(stored["key"][stored["is_conflict"] & stored["id"].isin(ids)])
            ]
            settled_count += int(selected["is_conflict"].sum())
            if accept:
                insert_amendments(batch, selected[selected["is_conflict"]], Action.ACCEPT)
            else:
                insert_amendments(batch, selected[selected["is_current"]], Action.KEEP)
                insert_amendments(
                    batch, selected[selected["is_head"] & ~selected["is_current"]], Action.REMOVE
                )
        if not settled_count:
            raise DomainError(_("These conflicts have already been settled."))
        batch.report = _build_report(reason or name, **{"changed" if accept else "unchanged": settled_count})
        batch.save(update_fields=["report"])
        store.rebuild_series(Measurement.objects.filter(batch=batch))
    return batch


def _build_report(reason: str, **counts: int) -> dict[str, str | dict[str, int]]:
    return {"counts": {"new": 0, "unchanged": 0, "changed": 0} | counts, "reason": reason}


def _check_no_import_running() -> None:
    """Fail at once instead of blocking a request on the write lock. An abandoned import is ignored."""
    if ImportBatch.objects.filter(state=BatchState.WRITING, job__status="running").exists():
        raise DomainError(_("An import is being stored just now. Send this again when it has finished."))


def rebuild_outdated_series() -> None:
    """One station in each transaction, so that an interrupted upgrade resumes where it stopped."""
    outdated = Series.objects.filter(format_version__lt=FORMAT_VERSION)
    if not outdated.exists():
        return
    with store.acquire_write_lock():
        for station_id in sorted(set(outdated.values_list("station", flat=True))):
            with transaction.atomic():
                Series.objects.filter(station=station_id).delete()
                store.rebuild_series(Measurement.objects.filter(station=station_id))
