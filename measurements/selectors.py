"""Queries of parameters and of individual measurements. `series` loads daily series."""

from collections.abc import Sequence

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext as _

from core.common.exceptions import NotFound
from core.common.text import fold_text
from measurements.models import (
    BatchState,
    Confirmation,
    Conflict,
    ImportBatch,
    Measurement,
    Parameter,
    Series,
    Supersession,
)
from measurements.models.batch import IS_MANUAL
from measurements.parsing.types import TimeKind
from stations.models import Station


def find_parameter(code: str) -> Parameter:
    """By its code, in any letter case where only one fits."""
    matches = list(Parameter.objects.filter(code=code)) if "\0" not in code else []
    matches = matches or [
        parameter for parameter in Parameter.objects.all() if fold_text(parameter.code) == fold_text(code)
    ]
    if len(matches) != 1:
        raise NotFound(_("There is no parameter “%(code)s”.") % {"code": code})
    return matches[0]


def find_parameters(codes: Sequence[str]) -> list[Parameter]:
    exact_matches = Parameter.objects.in_bulk([code for code in codes if "\0" not in code], field_name="code")
    return [exact_matches.get(code) or find_parameter(code) for code in codes]


def list_measured_parameters() -> list[Parameter]:
    return list(
        Parameter.objects.filter(Exists(Series.objects.filter(parameter=OuterRef("pk")))).order_by("pk")
    )


def choose_parameter(code: str, measured: list[Parameter]) -> Parameter:
    """Return the parameter with `code`. The default is oxygen if it is in `measured`, else the first one."""
    if code or not measured:
        return find_parameter(code or DEFAULT_PARAMETER)
    return next((parameter for parameter in measured if parameter.code == DEFAULT_PARAMETER), measured[0])


def get_batches(*, is_automatic: bool) -> QuerySet[ImportBatch]:
    """The deliveries of loggers and sources, or else the users' own imports and edits."""
    return ImportBatch.objects.filter(~IS_MANUAL if is_automatic else IS_MANUAL)


def filter_by_key(value: Measurement) -> QuerySet[Measurement]:
    """Everything ever stored for the station, parameter, time, depth and layer of a value."""
    is_date, is_bottom = Q(clock=TimeKind.DATE), Q(layer="bottom")
    return Measurement.objects.filter(
        is_date if value.clock == TimeKind.DATE else ~is_date,
        is_bottom if value.layer == "bottom" else ~is_bottom,
        station=value.station_id,
        parameter=value.parameter_id,
        time=value.time,
        time_anomaly=value.time_anomaly,
        depth=value.depth,
    )


def _get_conflict_links() -> QuerySet[Conflict]:
    return Conflict.objects.filter(batch__state=BatchState.PUBLISHED)


def get_history(value: Measurement) -> QuerySet[Measurement]:
    """Newest first, with the values of undone batches too."""
    supersessions = Supersession.objects.filter(measurement=OuterRef("pk"), batch__state=BatchState.PUBLISHED)
    versions = filter_by_key(value).filter(batch__state__in=[BatchState.PUBLISHED, BatchState.UNDONE])
    with_batches = versions.select_related("batch__user").defer("batch__report", "batch__created")
    return with_batches.annotate(
        superseded=Exists(supersessions),
        in_conflict=Exists(_get_conflict_links().filter(measurement=OuterRef("pk"))),
        reason=F("batch__report__reason"),
    ).order_by("-pk")


def get_open_conflicts(batch: ImportBatch | None = None) -> QuerySet[Measurement]:
    """The delivered values that differ from a user's correction, and wait for an admin's decision."""
    conflicts = Measurement.objects.filter(
        Exists(Station.objects.filter(pk=OuterRef("station"))),
        Exists(Parameter.objects.filter(pk=OuterRef("parameter"))),
        pk__in=_get_conflict_links().values("measurement"),
    )
    if batch is None:
        return conflicts
    return conflicts.filter(Q(batch=batch) | Q(pk__in=get_confirmed_measurements(batch)))


def get_confirmed_measurements(batch: ImportBatch) -> QuerySet[Measurement]:
    """The values of other batches that `batch` holds too."""
    is_held = Q(batch=batch)
    if batch.resend_chain:
        is_open = Q(ended_at=None) | Q(ended_at__gt=batch.published_at)
        is_held |= Q(is_open, chain=batch.resend_chain, batch__published_at__lte=batch.published_at)
    ranges, parameters = Confirmation.objects.filter(is_held).values("pk").query.sql_with_params()
    statement = f"""SELECT m.id FROM {Confirmation._meta.db_table} c JOIN {Measurement._meta.db_table} m
                    ON m.id BETWEEN c.first_id AND c.last_id WHERE c.id IN ({ranges})"""
    return Measurement.objects.filter(pk__in=RawSQL(statement, parameters))


DEFAULT_PARAMETER = "DO"
