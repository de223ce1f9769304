"""A workbook of the selected stations' status, measurements, classes and forecasts."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import IO, Any

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _
lazy import xlsxwriter

from assessment.export import tables
from assessment.export.compliance import COMPLIANCE_COLUMNS, build_compliance_rows
from assessment.export.headings import translate_heading
from assessment.filters import StationSelection
from assessment.station_status import get_priority_key, get_statuses
from core.common.exceptions import DomainError
from core.common.export import Row
from core.common.formatting import format_exact
from core.common.templatetags.common import water_type
from forecasting import export
from forecasting.models import FREQUENCIES, STATISTICS
from forecasting.risk import compute_class_probabilities, compute_probabilities_below, get_current_period
from forecasting.selectors import get_station_forecasts
from measurements import series
from measurements.models import Layer, Measurement, Parameter
from measurements.models.measurement import MeasurementQuerySet
from measurements.models.series import ValueKind
from measurements.parsing.types import TimeKind
from measurements.timestamps import DAY_SECONDS, to_wall_times
from standards.classify import classify_years, get_sampled_years
from standards.compliance import Result, assess_year
from standards.models import STATISTIC_LABELS, Group, Side
from standards.rules import NUMERALS
from standards.selectors import StandardSet
from stations.models import Station

MAX_VALUE_COUNT = 1_000_000  # a sheet has 1,048,576 rows, and every value may need its own
_EPOCH = datetime(1970, 1, 1)
# For each column of coded values, the function that gives a code's label in the reader's language.
_LABELS: dict[str, Callable[[str], str]] = {
    "water_body_type": water_type,
    "do_kind": lambda code: str(ValueKind(code).label),
    "statistic": lambda code: str(STATISTIC_LABELS[code]),
    "result": lambda code: str(Result(code).label),
    "side": lambda code: str(Side(code).label),
    "group": lambda code: str(Group(code).label),
    "risk_statistic": lambda code: str(STATISTICS[code]),
    "forecast_statistic": lambda code: str(STATISTICS[code]),
    "frequency": lambda code: str(FREQUENCIES[code]),
}


def write_workbook(selection: StationSelection, since: int | None) -> IO[bytes]:
    """Return a temporary XLSX file. Measurements and classes start in the year `since`."""
    start = datetime(since or 1, 1, 1)
    values = Measurement.objects.all()
    if since:  # a day early, as the year begins in each station's own zone
        values = values.filter(time__gte=start.replace(tzinfo=UTC).timestamp() - DAY_SECONDS)
    selected_values = values.filter(station__in=selection.ids)
    if selected_values.values("pk")[MAX_VALUE_COUNT:].exists():
        message = _(
            "A workbook holds at most %(number)s values. Choose fewer stations or a later first year, or "
            "download the measurements as CSV."
        )
        raise DomainError(message % {"number": MAX_VALUE_COUNT})
    standards, layer, threshold = selection.standards, selection.layer, selection.threshold
    ranked = sorted(get_statuses(selection.stations, standards, layer, threshold), key=get_priority_key)
    stations = {station.pk: station for station in selection.stations}
    lineages = standards.get_lineages(selection.stations)
    classified_stations = (
        (stations[station_id], classification)
        for station_id, records in series.iterate_station_series(standards.required_codes, stations, layer)
        for classification in classify_years(
            records, stations[station_id].elevation, lineages[station_id], start.year
        )
    )
    parameters = list(
        Parameter.objects.filter(pk__in=selected_values.values("parameter").distinct()).order_by("pk")
    )
    columns = [f"{p.code} ({p.unit})" if p.unit else p.code for p in parameters]
    class_count = max(
        (len(rules.classes) for lineage in lineages.values() for rules in lineage.editions), default=0
    )
    classes = [f"class_{numeral}" for numeral in NUMERALS[:class_count]]

    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    with xlsxwriter.Workbook(
        file, {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    ) as workbook:
        status_rows = tables.build_status_rows(ranked)
        _write_sheet(workbook, _("Stations"), list(tables.STATUS_COLUMNS), status_rows)
        _write_sheet(
            workbook,
            _("Measurements"),
            ["station", "date", "depth"],
            _build_measurement_rows(selection, values, parameters, start),
            parameter_columns=columns,
        )
        _write_sheet(
            workbook,
            _("Classes"),
            list(tables.CLASS_COLUMNS),
            tables.build_class_rows(classified_stations),
        )
        header = [
            *export.HEADER,
            "frequency",
            "unit",
            "chance_below_threshold",
            "past",
            "unsampled",
            "forecast_statistic",
            *classes,
        ]
        thresholds = {status.station.pk: status.threshold for status in ranked}
        _write_sheet(workbook, _("Forecasts"), header, _build_forecast_rows(selection, standards, thresholds))
        compliance_rows = _build_compliance_rows(selection, standards, start.year)
        _write_sheet(workbook, _("Compliance"), list(COMPLIANCE_COLUMNS), compliance_rows)
        about = workbook.add_worksheet(_("About"))
        about.set_column(0, 0, 120, workbook.add_format({"text_wrap": True}))
        for row_index, line in enumerate(_build_about_lines(selection)):
            about.write_string(row_index, 0, line)
    file.seek(0)
    return file


def _write_sheet(
    workbook: Any,
    name: str,
    header: Sequence[str],
    rows: Iterable[Row],
    parameter_columns: Sequence[str] = (),
) -> None:
    """Write each cell by its type, so that text is never interpreted as a formula or a link."""
    sheet = workbook.add_worksheet(name)
    datetime_format = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm"})
    heading = workbook.add_format({"bold": True, "bottom": 1, "bg_color": "#EDF1F3"})
    writers = {
        str: sheet.write_string,
        bool: sheet.write_boolean,
        date: sheet.write_datetime,
        datetime: lambda row, column, value: sheet.write_datetime(row, column, value, datetime_format),
    }
    titles = [*map(translate_heading, header), *parameter_columns]
    labels = {index: cache(_LABELS[key]) for index, key in enumerate(header) if key in _LABELS}
    for column, title in enumerate(titles):
        is_name = title == translate_heading("name")
        sheet.set_column(column, column, 28 if is_name else max(len(title) + 4, 17 if column < 3 else 11))
        sheet.write_string(0, column, title, heading)
    row_index = 0
    for row_index, row in enumerate(rows, 1):
        for column, cell in enumerate(row):
            if cell is not None and cell != "":
                writers.get(type(cell), sheet.write_number)(
                    row_index, column, labels[column](cell) if column in labels else cell
                )
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, row_index, len(titles) - 1)


def _build_measurement_rows(
    selection: StationSelection, values: MeasurementQuerySet, parameters: list[Parameter], start: datetime
) -> Iterator[Row]:
    """A row for each station, time and depth, and a further one for each replicate."""
    columns = {parameter.pk: column for column, parameter in enumerate(parameters, 3)}
    fields = ("time", "clock", "depth", "parameter", "value", "qualifier", "flag")
    for station in sorted(Station.objects.filter(pk__in=selection.ids), key=lambda station: station.code):
        measurements = list(values.current().filter(station=station).values_list(*fields))
        if not measurements:
            continue
        times, clocks = np.array([row[:2] for row in measurements]).T
        visits: dict[tuple[int, int, float, int], list[list[Any]]] = {}
        for wall, (time, clock, depth, parameter, value, qualifier, flag) in zip(
            to_wall_times(times, clocks, station.zone).tolist(), measurements, strict=True
        ):
            rows = visits.setdefault((wall, time, -1 if depth is None else depth, clock == TimeKind.DATE), [])
            row = next((row for row in rows if row[columns[parameter]] is None), None)
            if row is None:
                local_time = _EPOCH + timedelta(seconds=wall)
                row = [
                    station.code,
                    local_time.date() if clock == TimeKind.DATE else local_time,
                    depth,
                    *[None] * len(columns),
                ]
                rows.append(row)
            row[columns[parameter]] = _format_value(value, qualifier, flag)
        first = (start - _EPOCH).total_seconds()
        for key in sorted(key for key in visits if key[0] >= first):
            yield from visits[key]


def _format_value(value: float, qualifier: str, flag: str) -> float | str:
    """Return a qualified or flagged `value` as text, which spreadsheet formulas ignore."""
    if flag:
        return f"{qualifier}{value:.12g} ({flag})"
    return f"{qualifier}{value:.12g}" if qualifier else value


def _build_forecast_rows(
    selection: StationSelection, standards: StandardSet, thresholds: dict[int, float]
) -> Iterator[Row]:
    for forecast in get_station_forecasts(selection.ids, selection.layer).iterator():
        outlook, oxygen = compute_class_probabilities(forecast, standards), forecast.parameter.code == "DO"
        below = (
            compute_probabilities_below(forecast, thresholds[forecast.station_id]).round(4).tolist()
            if oxygen
            else [None] * forecast.horizon
        )
        classes = outlook.chances.round(4).tolist() if outlook else [()] * forecast.horizon
        past = (forecast.periods < get_current_period(forecast.frequency)).tolist()
        for (station, code, day, *rest), chance, is_past, is_unsampled, shares in zip(
            export.iter_forecast_rows([forecast]),
            below,
            past,
            forecast.unsampled.tolist(),
            classes,
            strict=True,
        ):
            yield (
                station,
                code,
                date.fromisoformat(day),
                *rest,
                forecast.frequency,
                forecast.parameter.unit,
                chance,
                is_past,
                is_unsampled,
                forecast.statistic,
                *shares,
            )


def _build_compliance_rows(selection: StationSelection, standards: StandardSet, since: int) -> Iterator[Row]:
    """The rows of every year from `since` on in which a station was sampled."""
    stations = {station.pk: station for station in selection.stations}
    for pk, records in series.iterate_station_series(standards.required_codes, stations, selection.layer):
        station, lineage = stations[pk], standards.get_lineage(stations[pk])
        for year in (year for year in get_sampled_years(records, lineage.codes) if year >= since):
            if (entry := assess_year(station, records, lineage, year)).is_sampled:
                yield from build_compliance_rows([entry], year)


def _build_about_lines(selection: StationSelection) -> list[str]:
    lines = [
        f"{selection.title}, {date.today()}",
        _(
            "Measurements are at every depth, in each station's own time. A non-detect (<0.1) and a "
            "flagged value (with its reason) are text, so that formulas leave them out."
        ),
        _("Classes and forecasts are for this layer: %(layer)s.") % {"layer": Layer(selection.layer).label},
        _("Chances are those of oxygen below %(threshold)s mg/L.")
        % {"threshold": format_exact(selection.threshold)}
        if selection.threshold is not None
        else _("Chances are those of oxygen below the threshold of each station's standard."),
        _(
            "A parameter is classed by its standard's statistic over the year. A group takes the class of "
            "its worst parameter, and a station that of its worst group."
        ),
        _(
            "Each figure, and each chance, is for the statistic in its row. Single samples within a period "
            "can lie well below its mean."
        ),
    ]
    simulated = _("Simulated data: a demonstration, not measurements of the real Akarçay basin.")
    return [simulated, *lines] if settings.DEMO else lines
