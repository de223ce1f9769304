"""The settings in effect: a station's override, then the parameter's, then the defaults."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from core.common.raw_sql import fetch_rows, format_ids
from measurements.models import BatchState, Measurement, Parameter, QcEnrollment, QcExemption, QcOverride
from measurements.parsing.types import TimeKind
from measurements.qc.engine.config import HOUR, QcConfig, get_default_config
from stations.models import Station

CONDUCTIVITY_CODE = "EC"

type OverrideKey = tuple[int, int | None]  # the ids of the parameter and the station


@dataclass
class QcSettings:
    parameters: dict[int, Parameter]
    overrides: dict[OverrideKey, QcOverride]
    last_exempt_id: int
    enrolled_station_ids: set[int]

    def build_config(self, parameter_id: int, station_id: int) -> QcConfig:
        parameter = self.parameters.get(parameter_id) or Parameter()  # a preview has not saved a new one
        config = replace(
            get_default_config(parameter.code), minimum=parameter.lowest, maximum=parameter.highest
        )
        for key in ((parameter_id, None), (parameter_id, station_id)):
            if key in self.overrides:
                config = _apply_override(config, self.overrides[key], parameter)
        return config


def _apply_override(config: QcConfig, override: QcOverride, parameter: Parameter) -> QcConfig:
    changes: dict[str, Any] = {
        "spike_threshold": override.spike_threshold or config.spike_threshold,
        "rate_of_change_threshold": override.rate_of_change_threshold or config.rate_of_change_threshold,
        "flat_line_seconds": (override.flat_line_hours or 0) * HOUR or config.flat_line_seconds,
    }
    # The bounds are inherited as a pair and limited to the possible range, so that they stay in order.
    if (override.minimum, override.maximum) != (None, None):
        lowest, highest = parameter.possible_range
        for name, bound, default in (
            ("minimum", override.minimum, parameter.lowest),
            ("maximum", override.maximum, parameter.highest),
        ):
            changes[name] = default if bound is None else min(max(bound, lowest), highest)
    tests = dict.fromkeys(config.disabled_tests, False) | override.tests
    return replace(config, disabled_tests=tuple(code for code in tests if not tests[code]), **changes)


def load_settings(
    parameter_ids: Collection[int] | None = None, station_ids: Collection[int] | None = None
) -> QcSettings:
    """Load the settings of these parameters with conductivity, and of these stations. None loads all."""
    selected = "TRUE" if parameter_ids is None else f"id IN ({format_ids(parameter_ids)})"
    statement = f"SELECT * FROM {Parameter._meta.db_table} WHERE {selected} OR code = '{CONDUCTIVITY_CODE}'"
    parameters = {parameter.pk: parameter for parameter in Parameter.objects.raw(statement)}
    at_stations = "TRUE" if station_ids is None else f"station_id IN ({format_ids(station_ids)})"
    rows = fetch_rows(
        f"""SELECT id, FALSE FROM {QcOverride._meta.db_table}
            WHERE parameter_id IN ({format_ids(parameters)}) AND (station_id IS NULL OR {at_stations})
            UNION ALL SELECT last_measurement_id, TRUE FROM {QcExemption._meta.db_table}"""
    )
    override_ids = [pk for pk, is_exemption in rows if not is_exemption]
    overrides = _index_overrides(QcOverride.objects.filter(pk__in=override_ids)) if override_ids else {}
    last_exempt_id = next((pk for pk, is_exemption in rows if is_exemption), 0)
    enrolled_ids = set(_get_enrollments().values_list("station", flat=True)) if last_exempt_id else set()
    return QcSettings(parameters, overrides, last_exempt_id, enrolled_ids)


def load_overrides() -> dict[OverrideKey, QcOverride]:
    return _index_overrides(QcOverride.objects.select_related("parameter", "station"))


def _index_overrides(overrides: QuerySet[QcOverride]) -> dict[OverrideKey, QcOverride]:
    published = overrides.filter(batch__state=BatchState.PUBLISHED).order_by("batch__published_at")
    return {(row.parameter_id, row.station_id): row for row in published}


def get_last_exempt_id() -> int:
    return QcExemption.objects.values_list("last_measurement_id", flat=True).first() or 0


def get_exempt_stations() -> QuerySet[Station]:
    """Return the stations with a daily or finer record whose timed measurements include exempt ones."""
    if not (last_exempt_id := get_last_exempt_id()):
        return Station.objects.none()
    exempt = get_timed_measurements().filter(station=OuterRef("pk"), pk__lte=last_exempt_id)
    stations = Station.objects.filter(pk__in=Station.objects.filter(series__has_daily_record=True))
    return stations.exclude(pk__in=_get_enrollments().values("station")).filter(Exists(exempt))


def get_timed_measurements(
    parameter_id: int | None = None, station_id: int | None = None
) -> QuerySet[Measurement]:
    """Return the rows with a time of day. None does not restrict."""
    filters = {"parameter": parameter_id, "station": station_id}
    measurements = Measurement.objects.exclude(clock=TimeKind.DATE)
    return measurements.filter(**{name: pk for name, pk in filters.items() if pk})


def get_configured_measurements(batch_id: int) -> list[QuerySet[Measurement]]:
    """Return the rows whose settings depend on whether the batch is published."""
    keys = QcOverride.objects.filter(batch=batch_id).values_list("parameter", "station")
    querysets = [get_timed_measurements(*key) for key in keys]
    if station_ids := list(QcEnrollment.objects.filter(batch=batch_id).values_list("station", flat=True)):
        querysets.append(get_timed_measurements().filter(station__in=station_ids))
    return querysets


def _get_enrollments() -> QuerySet[QcEnrollment]:
    return QcEnrollment.objects.filter(batch__state=BatchState.PUBLISHED)
