"""Files made in memory, and what parsing reads from them."""

import io
import zipfile
from datetime import UTC, date, datetime, time
from textwrap import dedent

import xlsxwriter

from measurements.parsing.issues import format_address
from measurements.parsing.reader import read_measurements
from measurements.parsing.types import ImportOptions, TimeKind

LONG_HEADER = "station,date,parameter,value,unit\n"


def encode_text(content, encoding="utf-8"):
    return dedent(content).lstrip("\n").encode(encoding)


def make_workbook(sheets, merged=()):
    """An xlsx file from {name: rows}. `merged` are (top, left, bottom, right) in the first sheet."""
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True, "strings_to_formulas": False}) as workbook:
        number_formats = {date: "dd.mm.yyyy", datetime: "dd.mm.yyyy hh:mm", time: "hh:mm"}
        formats = {
            kind: workbook.add_format({"num_format": number_format})
            for kind, number_format in number_formats.items()
        }
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for area in merged:
                sheet.merge_range(*area, "")
            merged = ()
            for row_index, row in enumerate(rows):
                for column_index, cell in enumerate(row):
                    if cell not in ("", None):
                        sheet.write(row_index, column_index, cell, formats.get(type(cell)))
    return output.getvalue()


def make_archive(members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def read_file(content, **options):
    return read_measurements(
        [("file", encode_text(content) if isinstance(content, str) else content)], ImportOptions(**options)
    )


def get_rows(result):
    """(station, date, parameter, value) in order. A qualified value is text, and a time in UTC ends in Z."""
    assert result.doubts == []
    rows = []
    for row in result.values.itertuples():
        time_format = {TimeKind.DATE: "%Y-%m-%d", TimeKind.ZONED: "%Y-%m-%d %H:%MZ"}.get(
            row.clock, "%Y-%m-%d %H:%M"
        )
        timestamp = datetime.fromtimestamp(row.time, UTC).strftime(time_format)
        value = f"{row.qualifier}{row.value:g}" if row.qualifier else row.value
        codes = result.stations[row.station].code, result.parameters[row.parameter].code
        rows.append((codes[0], timestamp, codes[1], value))
    return sorted(rows, key=lambda entry: (*entry[:3], str(entry[3])))


def get_measurements(result):
    return [(parameter, value) for _station, _date, parameter, value in get_rows(result)]


def get_exclusions(result):
    """{kind: addresses}"""
    return {
        issue.kind: [format_address(*cell[:3]) for cell in issue.cells] or issue.subject
        for issue in result.problems
    }


def get_ambiguity_kinds(result):
    return [ambiguity.kind for ambiguity in result.doubts]
