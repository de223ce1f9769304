"""Changes of the quality-control settings. As corrections, they have a preview, a history and an undo."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from django.db.models import F, Max, Sum
from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from measurements import store
from measurements.maintenance.base import Operation, Preview, build_preview
from measurements.models import ImportBatch, QcEnrollment, QcOverride, Series
from measurements.qc import selectors
from measurements.qc.messages import FLAG_LABELS, describe_flag_counts, describe_override
from measurements.selectors import find_parameter
from measurements.store.loading import get_spans
from measurements.store.reconciliation import plan_reconciliation
from stations.selectors import find_station

MAX_PREVIEW_VALUES = 300_000  # tested in a request, give or take one station: a few seconds


class QcOperation(Operation):
    """A change whose preview runs the tests again."""

    @abstractmethod
    def preview_flags(self, max_value_count: float) -> Preview:
        """`preview_changes`, for the first stations that together reach `max_value_count`."""

    def preview_changes(self) -> Preview:
        return self.preview_flags(math.inf)

    def preview_in_request(self) -> Preview:
        return self.preview_flags(MAX_PREVIEW_VALUES)


@dataclass(frozen=True)
class SetQcOverride(QcOperation):
    """The settings are those of `QcOverride`. An empty `station` means every station."""

    parameter: str
    station: str = ""
    minimum: float | None = None
    maximum: float | None = None
    spike_threshold: float | None = None
    rate_of_change_threshold: float | None = None
    flat_line_hours: float | None = None
    tests: dict[str, bool] = field(default_factory=dict)

    def build_override(self) -> QcOverride:
        station = find_station(self.station) if self.station else None
        return QcOverride(**vars(self) | {"parameter": find_parameter(self.parameter), "station": station})

    def preview_flags(self, max_value_count: float) -> Preview:
        override, settings = self.build_override(), selectors.load_settings()
        if self.minimum is not None and self.maximum is not None and self.minimum >= self.maximum:
            raise DomainError(_("The minimum must be under the maximum."))
        key = (override.parameter_id, override.station_id)
        old_settings = describe_override(settings.overrides.get(key, QcOverride()))
        new_settings = describe_override(override)
        if new_settings == old_settings:
            raise DomainError(_("These settings are already in effect."))
        settings.overrides[key] = override
        title = _("Quality control of %(parameter)s: %(station)s") % {
            "parameter": override.parameter.code,
            "station": override.station.code if override.station else _("Every station"),
        }
        scope = {"parameter": override.parameter} | (
            {"station": override.station} if override.station else {}
        )
        preview = _preview_flags(title, scope, settings, max_value_count)
        preview.notes += [
            _("Settings before: %(settings)s.") % {"settings": "; ".join(old_settings) or _("inherited")},
            _("Settings after: %(settings)s.") % {"settings": "; ".join(new_settings) or _("inherited")},
        ]
        return preview

    def apply_changes(self, batch: ImportBatch) -> None:
        override = self.build_override()
        override.batch = batch
        override.save()
        store.rebuild_series(*selectors.get_configured_measurements(batch.pk))


@dataclass(frozen=True)
class CheckStoredValues(QcOperation):
    """Test the values that were stored before quality control existed. An empty `station` means all."""

    station: str = ""

    def list_station_ids(self) -> list[int]:
        stations = selectors.get_exempt_stations()
        if self.station:
            stations = stations.filter(pk=find_station(self.station).pk)
        return list(stations.values_list("pk", flat=True))

    def preview_flags(self, max_value_count: float) -> Preview:
        if not (station_ids := self.list_station_ids()):
            raise DomainError(_("There are no untested sensor readings."))
        settings = selectors.load_settings()
        settings.enrolled_station_ids.update(station_ids)
        title = _("Test stored readings: %(station)s") % {
            "station": find_station(self.station).code if self.station else _("Every station")
        }
        return _preview_flags(title, {"station__in": station_ids}, settings, max_value_count)

    def apply_changes(self, batch: ImportBatch) -> None:
        QcEnrollment.objects.bulk_create(
            QcEnrollment(batch=batch, station_id=pk) for pk in self.list_station_ids()
        )
        store.rebuild_series(*selectors.get_configured_measurements(batch.pk))


def _select_first_stations(scope: Mapping[str, object], max_value_count: float) -> list[int] | None:
    """Return the ids of enough stations, sensors first, to reach `max_value_count`. None means all."""
    by_station = Series.objects.filter(**scope).values("station")
    totals = by_station.annotate(value_count=Sum("count"), newest_hour=Max("last_hour"))
    rows = totals.order_by(F("newest_hour").desc(nulls_last=True), "station")
    station_ids: list[int] = []
    total = 0
    for row in rows:
        if total >= max_value_count:
            return station_ids
        station_ids.append(row["station"])
        total += row["value_count"]
    return None


def _preview_flags(
    title: str, scope: Mapping[str, object], settings: selectors.QcSettings, max_value_count: float
) -> Preview:
    """Describe the flags that `settings` would set or clear. `scope` filters measurements and series."""
    measurements = selectors.get_timed_measurements().filter(**scope)
    if first_stations := _select_first_stations(scope, max_value_count):
        measurements = measurements.filter(station__in=first_stations)
    chunks = plan_reconciliation(get_spans(measurements), settings=settings).revised_flags
    preview = build_preview(title, chunks, None)
    codes = [code for rows in chunks for code in rows["flag"]]
    preview.examples = [
        replace(example, after=f"{example.before} ({FLAG_LABELS.get(code) or _('flag cleared')})")
        for example, code in zip(preview.examples, codes, strict=False)
    ]
    preview.notes += describe_flag_counts(Counter(codes)) or [_("No stored reading gains or loses a flag.")]
    if first_stations:
        note = _("This preview covers only %(count)s of the stations. The change applies to all of them.")
        preview.notes.append(note % {"count": len(first_stations)})
    return preview
