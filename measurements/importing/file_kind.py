"""Recognises files that were sent as another kind: measurements, a list of stations or input forecasts."""

from dataclasses import replace

from django.utils.translation import gettext as _

from core.common.exceptions import DomainError
from measurements.importing.base import ParsedImport
from measurements.importing.input_forecasts import InputForecastImport
from measurements.importing.pipeline import MeasurementImport
from measurements.importing.station_lists import StationListImport
from measurements.models import BatchKind
from measurements.parsing.columns.input_forecasts import has_issue_header
from measurements.parsing.columns.labels import parse_label
from measurements.parsing.reference.catalogue import CATALOGUE
from measurements.parsing.types import ImportOptions, ParseResult, StationSpec

MIN_FORECAST_SHARE = 0.25  # of the rows; an issue may repeat past days
IMPORT_CLASSES: dict[str, type[ParsedImport]] = {
    BatchKind.FILE: MeasurementImport,
    BatchKind.STATIONS: StationListImport,
    BatchKind.FORECASTS: InputForecastImport,
}


def detect_other_kind(parsed: ParsedImport) -> BatchKind | None:
    """Return the kind of the files, if it is not the one that they were parsed as."""
    try:
        if parsed.kind == BatchKind.STATIONS:
            measurements = MeasurementImport(parsed.files, ImportOptions()).reading
            return BatchKind.FILE if _has_measurements(measurements, parsed.reading) else None
        if parsed.kind == BatchKind.FILE and _has_forecasts(parsed):
            return BatchKind.FORECASTS
        if parsed.kind == BatchKind.FILE and parsed.is_empty:
            stations = StationListImport(parsed.files, ImportOptions()).reading
            return BatchKind.STATIONS if _is_station_list(stations) else None
    except DomainError:
        return None
    return None


def validate_kind(parsed: ParsedImport, *, is_command: bool) -> None:
    """Refuse files of the other kind. If they also describe stations, add a note instead."""
    if not (other_kind := detect_other_kind(parsed)):
        return
    if other_kind == BatchKind.FORECASTS:
        option = "import_input_forecasts" if is_command else "kind=forecasts"
        message = _("These are forecasts, with dates after their issue date. Import them with %(option)s.")
        raise DomainError(message % {"option": option})
    if other_kind == BatchKind.STATIONS:
        option = "import_stations" if is_command else "kind=stations"
        message = _("This is a list of stations, with no measurements. Import it with %(option)s.")
        raise DomainError(message % {"option": option})
    option = "import_measurements" if is_command else "kind=measurements"
    message = _("These files hold measurements. Import those with %(option)s.") % {"option": option}
    if not any(spec.latitude is not None for spec in parsed.reading.stations):
        raise DomainError(message)
    parsed.warnings.append(message)


def _has_forecasts(parsed: ParsedImport) -> bool:
    """A laboratory's certificate has an issue date too, but it follows the sample."""
    if not has_issue_header(parsed.reading.headers):
        return False
    values = InputForecastImport(parsed.files, parsed.options).reading.values
    return "issued" in values and (values["time"] > values["issued"]).mean() > MIN_FORECAST_SHARE


def _has_details(spec: StationSpec) -> bool:
    return replace(spec, timezone="") not in (StationSpec(spec.code), StationSpec(spec.code, spec.code))


def _is_station_list(reading: ParseResult) -> bool:
    has_results = any(
        column.role in ("parameter", "value") or (column.role == "ignore" and parse_label(column.label).code)
        for column in reading.columns
    )
    if any(column.role == "date" for column in reading.columns):
        return not has_results and any(spec.latitude is not None for spec in reading.stations)
    return not has_results and any(map(_has_details, reading.stations))


def _has_measurements(measurements: ParseResult, station_list: ParseResult) -> bool:
    """A list may have a date and numbers too, such as a founding date and a depth, but one row a station."""
    if not {spec.code for spec in measurements.parameters} & {spec.code for spec in CATALOGUE}:
        return False
    has_series = measurements.values.groupby("station")["time"].nunique().max() > 1
    return has_series or not any(map(_has_details, station_list.stations))
