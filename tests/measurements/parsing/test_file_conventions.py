"""What people and spreadsheets do to a table, each of which could give a wrong value unnoticed."""

from datetime import date
from pathlib import Path

import pytest

from measurements.parsing.reader import read_measurements, read_stations
from measurements.parsing.types import ImportOptions
from tests.support.files import (
    LONG_HEADER,
    encode_text,
    get_ambiguity_kinds,
    get_exclusions,
    get_measurements,
    get_rows,
    make_archive,
    make_workbook,
    read_file,
)

TWO_STATIONS = [("A", "2020-03-25", "DO", 8), ("B", "2020-03-25", "DO", 6)]


@pytest.mark.parametrize(
    "content",
    [
        "Date,DO (mg/L)\nStation: A\n2020-03-25,8\nStation:,B\n2020-03-25,6",
        "Dissolved oxygen (mg/L)\nDate,A,B,Mean\n2020-03-25,8,6,7",
        ",A,,B,\nDate,DO (mg/L),pH,DO (mg/L),pH\n2020-03-25,8,,6,",
        "Fecha de muestreo:;25/03/2020\nParámetro;Unidad;A;B;Límite\nOxígeno disuelto;mg/L;8;6;5",
        "Parameter: DO\nStation,2020-03-25\nA,8\nB,6",
        "Site,Date,DO (mg/L)\nA,2020-03-25,8\nField blank,2020-03-25,0\nA DUP,2020-03-25,9\nB,2020-03-25,6",
        "Estación de monitoreo,Fecha de monitoreo,OD\nA,2020-03-25,8\nB,2020-03-25,6",
        '"Site,""Date"",""DO (mg/L)"""\n"A,""2020-03-25"",8"\n"B,""2020-03-25"",6"',
        make_workbook({"DO": [["Site", "Date", "Value"], ["A", "2020-03-25", 8], ["B", "2020-03-25", 6]]}),
        """
        Site:;A
        Sample date:;25.03.2020
        Date:;02.04.2020
        Parametre;Sonuç;Birim;Sınır Değer
        Çözünmüş Oksijen;8;mg/L;5
        Site:;B
        Sample date:;25.03.2020
        Parametre;Sonuç;Birim;Sınır Değer
        Çözünmüş Oksijen;6;mg/L;5
        """,
    ],
    ids=lambda content: "",
)
def test_stations_in_any_layout_are_distinguished(content):
    assert get_rows(read_file(content)) == TWO_STATIONS


@pytest.mark.parametrize(
    "head",
    [",,ug/L\nSite,Date,TP", "Site,Date,TP\n,,Method A\n,,ug/L", "Site,Date,TP\n,LOD,5\n,Unit,ug/L"],
)
def test_units_in_any_header_row_are_applied(head):
    assert get_measurements(read_file(f"{head}\nA,2020-03-25,25")) == [("TP", 0.025)]


@pytest.mark.parametrize(
    "content",
    [
        "Site,Date,Sinal TP,TP\nA,2020-03-25,<,0.05\nA,2020-04-25,,0.2",
        "Site,Date,,TP\nA,2020-03-25,<,0.05\nA,2020-04-25,=,0.2",
        "Site,Date,TP (mg/L),TP flag\nA,2020-03-25,0.05,U\nA,2020-04-25,0.2,",
        "Site,Date,TP,TP MDL\nA,2020-03-25,ND,0.05\nA,2020-04-25,0.2,0.05",
        "Site,Date,TP\n,LOQ,0.05\nA,2020-03-25,<LOQ\nA,2020-04-25,0.2",
        "Site,A\nParameter,LOD,25/03/2020,25/04/2020\nTP,0.05,ND,0.2",
        "Site,Date,Parameter,Op,Value\nA,2020-03-25,TP,<,0.05\nA,2020-04-25,TP,,0.2",
        "Site,Date,Parameter,Value,Censored\nA,2020-03-25,TP,0.05,TRUE\nA,2020-04-25,TP,0.2,FALSE",
        "Site,Date,Parameter,Value,detect_flag\nA,2020-03-25,TP,0.05,N\nA,2020-04-25,TP,0.2,Y",
    ],
)
def test_non_detect_in_any_notation_is_censored(content):
    assert get_measurements(read_file(content)) == [("TP", "<0.05"), ("TP", 0.2)]


def test_station_and_date_written_once_fill_down():
    reading = read_file("Site,Date,Depth,DO\nA,2020-03-25,1,8\n,,2,7\nB,2020-04-25,1,6\n,,2,5\n,,,6.5")
    days = [("A", "2020-03-25")] * 2 + [("B", "2020-04-25")] * 2
    assert [row[:2] for row in get_rows(reading)] == days
    assert get_exclusions(reading) == {"bad_date": ["B6"]}


def test_single_missing_station_does_not_fill_down():
    reading = read_file(
        "Site,Date,DO\nA,2020-03-25,8\nB,2020-03-25,7\n,2020-03-25,6\nA,2020-04-25,5\nB,2020-04-25,4"
    )
    assert get_exclusions(reading) == {"no_station": ["A4"]}


def test_sample_ids_are_stations_only_if_they_recur():
    assert len(get_rows(read_file("Sample ID,Date,DO\nA,2020-03-25,8\nB,2020-03-25,7\nA,2020-04-25,8"))) == 3
    assert get_ambiguity_kinds(
        read_file("Sample ID,Date,DO\nS1,2020-03-25,8\nS2,2020-03-25,7\nS3,2020-04-25,8")
    ) == ["station"]


def test_station_column_problem_has_original_address():
    reading = read_file("pH\nDate,A,B\n2020-03-25,7,dry\n2020-04-25,7,8\n2020-05-25,7,5,8")
    assert get_exclusions(reading) == {"not_a_number": ["C3"], "overlong": ["B5", "C5"]}


def test_month_columns_take_year_from_preamble():
    reading = read_file("İstasyon No:;A\nYıl;2019\nParametre;Birim;Ocak;Şubat\nSıcaklık;°C;4;6")
    assert get_rows(reading) == [("A", "2019-01-01", "T", 4), ("A", "2019-02-01", "T", 6)]


@pytest.mark.parametrize(("cell", "value"), [("10³", 1000), ("2.4*10E4", 24_000), ("2.4x10⁻²", 0.024)])
def test_number_with_power_of_ten_is_parsed(cell, value):
    assert get_measurements(read_file(f"{LONG_HEADER}A,2020-03-25,E-Coli,{cell},")) == [("E-Coli", value)]


@pytest.mark.parametrize("cell", ["(0.5)", "8.1²", "<0>"])
def test_number_with_ambiguous_marks_is_excluded(cell):
    assert read_file(f"{LONG_HEADER}A,2020-03-25,T,{cell},").values.empty


def test_dates_consecutive_only_as_ymd_are_ambiguous():
    content = LONG_HEADER + "".join(f"A,{day},DO,8,\n" for day in ("19-06-21", "19-06-22", "19-07-02"))
    assert get_ambiguity_kinds(read_file(content)) == ["date_order"]
    assert get_rows(read_file(content, date_order="ymd"))[0][1] == "2019-06-21"


def test_dates_swapped_by_spreadsheet_are_restored():
    days = [date(2020, month, day) for month in range(1, 6) for day in (3, 20)]
    cells = [date(2020, d.day, d.month) if d.day < 13 else d.strftime("%d/%m/%Y") for d in days]
    reading = read_file(make_workbook({"S": [["Site", "Date", "pH"], *(["A", cell, 7] for cell in cells)]}))
    assert [row[1] for row in get_rows(reading)] == [day.isoformat() for day in days]
    assert "swapped" in [note.kind for note in reading.notes]


def test_header_with_two_zone_names_follows_dst():
    reading = read_file("Date-Time (PST/PDT),pH\n01/15/2022 12:00,7\n07/15/2022 12:00,7", station="L")
    assert [row[1] for row in get_rows(reading)] == ["2022-01-15 20:00Z", "2022-07-15 19:00Z"]


def test_percent_formatted_cells_are_ambiguous():
    content = make_workbook(
        {"S": [["Site", "Date", "DO (%)"], ["A", "2020-03-25", 0.85], ["A", "2020-04-25", 0.9]]}
    )
    assert get_ambiguity_kinds(read_file(content)) == ["share"]
    assert get_measurements(read_file(content, columns={"DO (%)": "DOsat (share of 1)"})) == [
        ("DOsat", 85),
        ("DOsat", 90),
    ]


def test_instruction_sheet_example_is_not_imported():
    instructions = [
        ["Field", "Instructions", "Example"],
        ["Site", "Its code", "X-1"],
        ["Date", "Of the visit", date(2021, 7, 6)],
        ["Parameter", "As listed", "E.coli"],
        ["Value", "A number", 120],
    ]
    data = [["Site", "Date", "pH"], ["A", "2020-03-25", 7]]
    assert get_measurements(read_file(make_workbook({"Data": data, "Help": instructions}))) == [("pH", 7)]


def test_xls_formula_error_is_not_a_value():
    reading = read_file(Path(__file__).with_name("one_row.xls").read_bytes())
    assert get_rows(reading) == [("007", "2024-02-03", "DO", 8.25)]
    assert get_exclusions(reading) == {"text_column": ["Data!D1"]}


def test_ods_file_is_parsed():
    def make_cell(content):
        return f'<table:table-cell office:value-type="string"><text:p>{content}</text:p></table:table-cell>'

    day = '<table:table-cell office:value-type="date" office:date-value="2024-02-03"/>'
    number = '<table:table-cell office:value-type="float" office:value="8.125"/>'
    rows = [make_cell("Station") + make_cell("Date") + make_cell("DO"), make_cell("007") + day + number]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f'<document><table:table table:name="S">{table}</table:table></document>',
    }
    assert get_rows(read_file(make_archive(members))) == [("007", "2024-02-03", "DO", 8.125)]


def test_bottom_sensor_values_get_bottom_layer():
    content = """
        #    11  00300  00003  Dissolved oxygen, water, unfiltered, milligrams per liter (Mean), [top]
        #    12  00300  00003  Dissolved oxygen, water, unfiltered, milligrams per liter (Mean), [bottom]
        site_no|datetime|11_00300_00003|12_00300_00003
        0164|2024-01-15|12|9
        0164|2024-01-16||8
    """
    reading = read_file(encode_text(content).replace(b"|", b"\t"))
    assert get_measurements(reading) == [("DO", 12), ("DO", 9), ("DO", 8)]
    assert reading.values["layer"].tolist() == ["", "bottom", "bottom"]


def test_second_station_column_gives_name():
    [station] = read_stations([("f", b"GEMS Station Number,Station Identifier\nX1,Mill Weir")]).stations
    assert (station.code, station.name) == ("X1", "Mill Weir")


def test_station_option_with_several_files_keeps_their_stations():
    files = [(code, f"Site,Date,pH\n{code},2020-03-25,7".encode()) for code in "AB"]
    files.append(("logger", b"Date,pH\n2020-03-25,7"))
    assert [spec.code for spec in read_measurements(files, ImportOptions(station="L")).stations] == [
        "A",
        "B",
        "L",
    ]
    assert [spec.code for spec in read_measurements(files[1:], ImportOptions(station="L")).stations] == [
        "B",
        "L",
    ]
    assert [spec.code for spec in read_measurements(files[:1], ImportOptions(station="L")).stations] == ["L"]


def test_bilingual_and_logger_headers_are_recognised():
    header = "SITE_NO,DATE_TIME_HEURE,FLAG_MARQUEUR,VALUE_VALEUR,UNIT_UNITÉ,VARIABLE"
    assert get_rows(read_file(f"{header}\nA,2020-03-25,,8,MG/L,OXYGEN DISSOLVED")) == TWO_STATIONS[:1]
    logged = read_file("Site,Date,RECORD (RN),Percent Saturation (%)\nA,2020-03-25,1,91")
    assert get_rows(logged) == [("A", "2020-03-25", "DOsat", 91)]
