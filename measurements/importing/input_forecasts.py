"""Previewing and storing files of input forecasts."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from measurements import store
from measurements.importing import reports, uploads
from measurements.importing.base import ParsedImport, ProgressCallback
from measurements.importing.cleanup import record_created
from measurements.importing.matching import Match, list_known_parameters, match_reading
from measurements.importing.report_types import StationLabel
from measurements.importing.saved_options import SavedOptionsLookup
from measurements.importing.value_reports import MatchedValues
from measurements.input_forecasts import services
from measurements.models import BatchKind, BatchState, ImportBatch, Parameter
from measurements.parsing.reader import read_input_forecasts
from measurements.parsing.types import ParseResult, TimeKind
from measurements.timestamps import DAY_SECONDS, to_wall_times

# A day of sub-daily values needs this share of the hours for its mean to be free of the diurnal cycle.
MIN_DAY_COVERAGE = 0.75
_ISSUE_KEY = ["station", "parameter", "issue_time"]


class InputForecastImport(ParsedImport):
    kind = BatchKind.FORECASTS

    def _parse_files(self, lookup: SavedOptionsLookup | None) -> ParseResult:
        files = uploads.decompress_files(self.files)
        reading = read_input_forecasts(files, self.options, list_known_parameters(), lookup)
        if lookup:
            self.options = lookup.merge_applied(self.options, reading)
        return reading

    @cached_property
    def _conversion(self) -> tuple[pd.DataFrame, dict[str, int]]:
        """The result of `_convert_values` for the stations and parameters that are stored at first use."""
        if not self.reading.parts.row_count or self.reading.doubts:
            return pd.DataFrame(), {}
        return _convert_values(self.reading, match_reading(self.reading))

    @property
    def is_empty(self) -> bool:
        return self._conversion[0].empty

    def _get_empty_reason(self) -> str:
        return " ".join(_format_exclusions(self._conversion[1])) if self.is_empty else ""

    def build_preview(self) -> None:
        if not self.is_empty:
            frame, exclusions = self._conversion
            self._describe_forecasts(match_reading(self.reading), frame, exclusions)
            self.report["counts"] |= services.compare_forecasts(frame)

    def store_batch(
        self, batch: ImportBatch, progress: ProgressCallback, on_commit: Callable[[], None]
    ) -> None:
        with store.acquire_write_lock(), transaction.atomic():
            vars(self).pop("_conversion", None)  # a station may have been deleted before the lock
            self._validate_storable(batch)
            match = match_reading(self.reading)
            record_created(batch, Parameter.objects.bulk_create(match.new_parameters))
            frame, exclusions = _convert_values(self.reading, match)
            self._describe_forecasts(match, frame, exclusions)
            self.report["counts"] |= services.write_forecasts(frame, batch)
            self.save_report(batch)
            batch.state, batch.published_at = BatchState.PUBLISHED, timezone.now()
            batch.save(update_fields=["state", "published_at", "created"])
            on_commit()

    def _describe_forecasts(self, match: Match, frame: pd.DataFrame, exclusions: dict[str, int]) -> None:
        values = MatchedValues(self.reading, match)
        station_ids = set(frame["station"].unique().tolist())
        stations = {station.code: station.name for station in match.stations if station.pk in station_ids}
        self.report["counts"] |= {
            "skipped": self.report["counts"]["skipped"] + sum(exclusions.values()),
            "stations": len(stations),
            "issues": frame["issued"].nunique(),
        }
        first_day, last_day = frame["day"].agg(["min", "max"]).to_numpy().astype("datetime64[D]").astype(str)
        self.report |= {
            "first_day": str(first_day),
            "last_day": str(last_day),
            "stations": [StationLabel(code=code, name=name) for code, name in stations.items()][
                : reports.MAX_EXAMPLES
            ],
            "parameters": values.describe_values()["parameters"],
            "new_stations": [],
            "notes": [*_format_exclusions(exclusions), *reports.describe_notes(self.reading)],
        }


def _format_exclusions(exclusions: dict[str, int]) -> list[str]:
    return [
        _("%(reason)s: %(count)s left out.") % {"reason": reason, "count": count}
        for reason, count in exclusions.items()
    ]


def _convert_values(reading: ParseResult, match: Match) -> tuple[pd.DataFrame, dict[str, int]]:
    """Return daily values with `services.COLUMNS`, and counts of excluded values by translated reason."""
    values = match.build_frame(reading.values)
    station_indices, parameter_indices = (
        reading.values[name].to_numpy() for name in ("station", "parameter")
    )
    # A time without an offset is on the station's clock already, as the file gives it.
    for name, source, clock in (("wall_time", "time", "clock"), ("issue_time", "issued", "issued_clock")):
        times = reading.values[source].to_numpy(copy=True)
        is_zoned = reading.values[clock].to_numpy() == TimeKind.ZONED
        for index in np.unique(station_indices[is_zoned]):
            rows = is_zoned & (station_indices == index)
            times[rows] = to_wall_times(times[rows], np.array(TimeKind.ZONED), match.stations[index].zone)
        values[name] = times
    values["day"], values["issued"] = values["wall_time"] // DAY_SECONDS, values["issue_time"] // DAY_SECONDS

    is_possible = np.zeros(len(values), bool)
    for index, parameter in enumerate(match.parameters):
        rows = parameter_indices == index
        is_possible[rows] = services.is_possible(parameter, values["value"].to_numpy()[rows])
    unknown_codes = ", ".join(station.code for station in match.new_stations[: reports.MAX_EXAMPLES])
    is_unknown = np.array([station.pk is None for station in match.stations])[station_indices]
    is_kept, exclusions = np.ones(len(values), bool), {}
    for reason, is_excluded in (
        (_("Stations that do not exist (%(codes)s)") % {"codes": unknown_codes}, is_unknown),
        (_("Impossible or flagged values"), ~is_possible | (values["flag"] != "").to_numpy()),
        (_("Dates before their issue date"), (values["day"] < values["issued"]).to_numpy()),
        (_("Days that an issue covers only in part"), _find_partial_days(values)),
    ):
        if count := int((is_kept & is_excluded).sum()):
            exclusions[reason] = count
        is_kept &= ~is_excluded
    daily = values[is_kept].groupby([*_ISSUE_KEY, "issued", "day"], as_index=False)["value"].mean()
    # Of several runs on one day, the latest counts.
    return daily.drop_duplicates(services.COLUMNS[:-1], keep="last")[services.COLUMNS], exclusions


def _find_partial_days(values: pd.DataFrame) -> np.ndarray:
    """Mark the rows of sub-daily issues whose day has under MIN_DAY_COVERAGE of its time steps."""
    ordered = values[[*_ISSUE_KEY, "day", "wall_time"]].sort_values("wall_time", kind="stable")
    steps = ordered.groupby(_ISSUE_KEY)["wall_time"].diff()
    # Weather models lengthen their step with the lead, so each day is judged by its own.
    days = ordered.assign(step=steps.where(steps > 0)).groupby([*_ISSUE_KEY, "day"])
    covered_seconds = days["wall_time"].transform("nunique") * days["step"].transform("median")
    return (covered_seconds < MIN_DAY_COVERAGE * DAY_SECONDS).sort_index().to_numpy()
