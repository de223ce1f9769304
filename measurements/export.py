"""The long-format export, streamed in constant memory, and the empty workbook for data entry."""

import io
from collections.abc import Iterator
from functools import lru_cache, partial

from django.db.models import QuerySet
from django.utils.translation import get_language
from django.utils.translation import gettext as _
lazy import xlsxwriter

from core.common.export import Row
from measurements.models import DETAIL_COLUMNS, Measurement, Parameter
from measurements.parsing.reference.catalogue import CATALOGUE
from measurements.parsing.types import TimeKind
from measurements.timestamps import format_iso_time
from stations.models import Station

_STORED_COLUMNS = ("qualifier", "depth", "flag", "flag_code", "flag_source", "layer", *DETAIL_COLUMNS)
HEADER = ("station", "date", "parameter", "value", "unit", *_STORED_COLUMNS, "timezone")


def export_rows(
    stations: list[Station] | None = None,
    parameters: list[Parameter] | None = None,
    queryset: QuerySet[Measurement] | None = None,
) -> Iterator[Row]:
    """The current values, by station, parameter and time. Every time of day has its offset from UTC."""
    names = {parameter.pk: (parameter.code, parameter.unit) for parameter in Parameter.objects.all()}
    values = (Measurement.objects.current() if queryset is None else queryset).order_by(
        "parameter", "time", "id"
    )
    if parameters:
        values = values.filter(parameter__in=parameters)
    for station in stations or sorted(Station.objects.all(), key=lambda station: station.code):
        format_time = lru_cache(20_000)(partial(format_iso_time, zone=station.zone))
        rows = values.filter(station=station).values_list(
            "parameter", "time", "clock", "value", *_STORED_COLUMNS
        )
        for parameter, time, clock, value, *stored in rows.iterator(5000):
            code, unit = names[parameter]
            date = format_time(time, clock if clock == TimeKind.DATE else TimeKind.ZONED)
            yield station.code, date, code, value, unit, *stored, station.time_zone


COMMON_PARAMETER_CODES = ("DO", "T", "pH", "EC", "Turb", "BOD5", "COD", "SS", "NH4-N", "NO3-N", "TP", "Q")
# Not left to translation, since these must be headers that an import knows.
_SAMPLE_HEADERS = {
    "en": ("Station code", "Date", "Time", "Sample depth (m)"),
    "tr": ("İstasyon kodu", "Tarih", "Saat", "Numune derinliği (m)"),
}


def build_template_workbook() -> bytes:
    language = "tr" if get_language() == "tr" else "en"
    specs = {spec.code: spec for spec in CATALOGUE}
    headers = [*_SAMPLE_HEADERS[language]]
    for spec in map(specs.__getitem__, COMMON_PARAMETER_CODES):
        name = spec.name_tr if language == "tr" else spec.name
        headers.append(f"{name} ({spec.unit})" if spec.unit else name)
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for column, number_format in enumerate(("@", "yyyy-mm-dd", "hh:mm")):
            sheet.set_column(column, column, 14, workbook.add_format({"num_format": number_format}))
        sheet.set_column(3, len(headers) - 1, 16)
        style = {"bold": True, "text_wrap": True, "valign": "top", "bg_color": "#e2f0f2", "bottom": 1}
        sheet.set_row(0, 48)
        sheet.write_row(0, 0, headers, workbook.add_format(style))
        sheet.freeze_panes(1, 2)
        sheet.write_comment(0, 0, _("One row for each sample. Only the station and the date are needed."))
        hint = _(
            "Write a non-detect with its limit, as <0.5. Add any other parameter, with its unit in brackets."
        )
        sheet.write_comment(0, 4, hint, {"x_scale": 1.6})
    return output.getvalue()
