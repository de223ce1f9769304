"""Tables as laboratories lay them out."""
# ruff: noqa: E501  (lines of files are kept whole)

from datetime import date, time

import pytest

from measurements.parsing.reader import read_measurements, read_stations
from measurements.parsing.types import ImportOptions, StationSpec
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

JANUARY, MAY = date(2024, 1, 15), date(2024, 5, 20)
FOUR = [
    ("A", "2024-01-15", "DO", 9.1),
    ("A", "2024-01-15", "T", 4),
    ("A", "2024-05-20", "DO", 7.5),
    ("A", "2024-05-20", "T", 18),
]


@pytest.mark.parametrize(
    "content",
    [
        "Report\n\nMade:,2024-06-01\nSite,Date,DO (mg/L),Temp (°C)\nA,2024-01-15,9.1,4\n\nA,2024-05-20,7.5,18\n,,,",
        "Site,Date,DO,Temp\n,,mg/L,°F\nA,2024-01-15,9.1,39.2\nA,2024-05-20,7.5,64.4\nMean,,8.3,51.8",
        ",,DO,Temp\nSite,Date,mg/L,°F\nA,2024-01-15,9.1,39.2\nA,2024-05-20,7.5,64.4",
        "Site,Date,DO,Unit,Temp,Unit\nA,2024-01-15,9.1,mg/L,39.2,F\nA,2024-05-20,7.5,mg/L,18,C",
        "Station: A\nDate,DO,Temp\n2024-01-15,9.1,4\n2024-05-20,7.5,18\nSampled by the district office",
        "Site Date DO Temp\nA  2024-01-15  9.1  4\nA  2024-05-20  7.5  18",
        "Site,Parameter,Unit,2024-01-15,2024-05-20\nA,DO,mg/L,9.1,7.5\nA,Temp,°C,4,18",
        "Station,A\nParameter,Unit,2024-01-15,2024-05-20\nDO,mg/L,9.1,7.5\nTemp,°F,39.2,64.4",
        "Station,,A,A\nDate,,2024-01-15,2024-05-20\nDO,mg/L,9.1,7.5\nTemp,°C,4,18",
        "Site:,A\nDate:,2024-01-15\nAnalyte,Result,Unit\nDO,9.1,mg/L\nTemp,4,C\n\n"
        "Site:,A\nDate:,2024-05-20\nAnalyte,Result,Unit\nDO,7.5,mg/L\nTemp,18,C",
        "Site,Datum,DO,Temp\nA,15.01.2024,9.1,4\nA,20.05.2024,7.5,18",
    ],
)
def test_table_in_any_layout_gives_same_values(content):
    assert get_rows(read_file(content)) == FOUR


def test_turkish_excel_csv_is_parsed():
    content = """
        SU KALİTESİ ÖLÇÜM SONUÇLARI

        İSTASYON ADI;NUMUNE TARİHİ;ÇÖZÜNMÜŞ OKSİJEN (mg/L);İLETKENLİK (µS/cm);Nitrit Azotu (mg/L)
        Şeker Çayı;09.02.2021;9,1;1.114;<0,002
        Şeker Çayı;04.11.2021;5,3;681;Saptanamadı
    """
    reading = read_file(encode_text(content, "cp1254"))
    assert get_measurements(reading) == [
        ("DO", 9.1),
        ("EC", 1114),
        ("NO2-N", "<0.002"),
        ("DO", 5.3),
        ("EC", 681),
    ]
    assert (reading.stations[0].code, get_exclusions(reading)) == ("Şeker Çayı", {"no_limit": ["E5"]})


def test_stacked_station_blocks_are_parsed():
    def make_block(code, name, oxygen):
        return [
            ["", "NUMUNE KODU:", code],
            ["", "YER:", name],
            ["", "NUMUNE ALMA TARİHİ", JANUARY, MAY, "ORTALAMA"],
            ["", "Çözünmüş Oksijen (mg/ L)", oxygen, 1.125, 5],
            ["", "Not: Sonuçlar numuneye aittir."],
            [],
        ]

    reading = read_file(
        make_workbook({"Akarsu": make_block("K-1", "Köprü", 9) + make_block("K-2", "Değirmen", 6)})
    )
    assert [(station, value) for station, _, _, value in get_rows(reading)] == [
        *[("K-1", 9), ("K-1", 1.125), ("K-2", 6), ("K-2", 1.125)]
    ]
    assert [spec.name for spec in reading.stations] == ["Köprü", "Değirmen"]
    assert get_exclusions(reading)["summary"] == ["Akarsu!E3", "Akarsu!E9"]


def test_single_date_applies_to_all_station_columns():
    reading = read_file("Tarih;15.01.2024\nİstasyon;A;B\npH;7,1;8,2")
    assert get_rows(reading) == [("A", "2024-01-15", "pH", 7.1), ("B", "2024-01-15", "pH", 8.2)]


def test_workbook_with_mixed_sheets_gives_values_and_stations():
    sheets = {
        "Read me": [
            ["Field", "Instructions", "Example"],
            ["Date", "The day", JANUARY],
            ["Parameter", "Name", "DO"],
        ],
        "Sites": [["Site ID", "Site name", "Lat", "Lon"], [1, "Weir", 40.5, 30.25]],
        "2024": [["Site ID", "Data Coleta", "Hora", "OD mg/l"], [1, JANUARY, time(9, 30), "8,90000000"]],
        "More": [[], ["", "Site ID", "Data Coleta", "OD mg/l"], ["", 1, "20/05/2024", 7.125]],
    }
    reading = read_file(make_workbook(sheets))
    assert get_rows(reading) == [("1", "2024-01-15 09:30", "DO", 8.9), ("1", "2024-05-20", "DO", 7.125)]
    assert (reading.stations, get_exclusions(reading)) == (
        [StationSpec("1", "Weir", 40.5, 30.25)],
        {"no_table": "Read me"},
    )


def test_merged_station_cell_applies_to_all_rows():
    rows = [
        ["Site", "Date", "DO", "Temp"],
        ["", "", "mg/L", "°C"],
        ["A", JANUARY, 9.1, 4],
        ["", MAY, 7.5, 18],
    ]
    assert (
        get_rows(read_file(make_workbook({"Data": rows}, merged=[(0, 0, 1, 0), (0, 1, 1, 1), (2, 0, 3, 0)])))
        == FOUR
    )


def test_file_without_station_is_ambiguous():
    content = make_workbook({name: [["Date", "pH"], [JANUARY, 7]] for name in ("Weir", "Bridge")})
    assert get_ambiguity_kinds(read_file(content)) == ["station"]
    assert [spec.code for spec in read_file(content, station_from="sheet").stations] == ["Weir", "Bridge"]
    assert [spec.code for spec in read_file(content, station="A").stations] == ["A"]


def test_station_option_keeps_named_stations():
    reading = read_file("station,date,pH\nA,2024-01-15,7\nB,2024-01-15,8\n,2024-01-15,9", station="C")
    assert [(station, value) for station, _, _, value in get_rows(reading)] == [("A", 7), ("B", 8), ("C", 9)]


def test_station_codes_are_text():
    codes = ["01234500", "1234500", "1.50", "NA", "a/b c", "'=A1"]
    reading = read_file(LONG_HEADER + "".join(f"{code},2024-01-15,DO,8,mg/L\n" for code in codes))
    assert [spec.code for spec in reading.stations] == [*codes[:-1], "=A1"]


def test_sample_number_column_is_not_station():
    reading = read_file("Numune Kodu;İstasyon Adı;Tarih;pH\nN1;Köprü;15.01.2024;7\nN2;Köprü;15.02.2024;8")
    assert [spec.code for spec in reading.stations] == ["Köprü"]


def test_replicates_are_kept_and_short_and_shifted_rows_are_reported():
    reading = read_file(
        f"{LONG_HEADER}A,2024-05-01,DO,8.0,mg/L\nA,2024-05-01,DO,8.4,mg/L,,\nA,2024-06-01\nA,2024-07-01,DO,8,5,mg/L"
    )
    assert get_measurements(reading) == [("DO", 8), ("DO", 8.4)]
    assert get_exclusions(reading) == {"no_value": ["D4"], "overlong": ["D5"]}


def test_companion_columns_give_unit_and_qualifier():
    content = """
        Date,StationCode,Dissolved oxygen % Sat,Dissolved oxygen,Dissolved oxygen Tier,Water Clarity,\
Water Clarity Units,Water Clarity Qualifier,Total Nitrogen Blank,Total Nitrogen Blank Units
        7/21/11,A,95,8.9,1,120,cm,>,0.1,mg/L
    """
    reading = read_file(content)
    assert get_measurements(reading) == [("DO", 8.9), ("DOsat", 95), ("Secchi", ">1.2")]
    assert get_exclusions(reading) == {"unknown_column": ["E1"], "control_column": ["I1"]}


def test_spanish_file_reports_text_cells():
    content = "sitios;codigo;fecha;od;color;dqo_mg_l\nCanal;T1;21/3/2018;8.05;ausencia;<10\nCanal;T1;5/6/2018;no se midió;;"
    reading = read_file(content)
    assert (get_measurements(reading), reading.stations[0].name) == ([("COD", "<10"), ("DO", 8.05)], "Canal")
    assert get_exclusions(reading) == {"text_column": ["E1"], "not_a_number": ["D3"]}


def test_unknown_headers_are_resolved_by_mapping():
    content = "Meetpunt;Dag;Zuurstof;Weer\nA;15.01.2024;9,1;kalt"
    assert get_ambiguity_kinds(read_file(content)) == ["no_values"]
    assert [column.label for column in read_file(content).columns] == ["Meetpunt", "Dag", "Zuurstof", "Weer"]
    columns = {"meetpunt": "station", "Zuurstof": "DO (mg/L)"}
    assert get_rows(read_file(content, columns=columns)) == FOUR[:1]
    assert get_ambiguity_kinds(read_file(content, columns=columns | {"Typo": "T"})) == ["no_such_column"]


def test_mapping_applies_to_parameter_cells():
    content = f"{LONG_HEADER}A,2024-01-15,Nitrate,44.27,mg/L\nA,2024-01-15,Junk,1,\n"
    reading = read_file(content, columns={"Nitrate [mg/L]": "NO3-N (mg/L as NO3)", "Junk": "ignore"})
    assert (get_measurements(reading), get_exclusions(reading)) == (
        [("NO3-N", pytest.approx(10, 1e-4))],
        {"ignored": ["D3"]},
    )


def test_table_without_known_parameters_creates_them():
    assert get_measurements(read_file("site,date,No,Inflow,Storage\nA,2024-01-15,1,2,3")) == [
        ("Inflow", 2),
        ("Storage", 3),
    ]


def test_files_and_archives_are_read_together():
    members = {
        "a.csv": f"{LONG_HEADER}A,2024-01-15,DO,9.1,mg/L",
        "notes.txt": "Dear colleague",
        "__MACOSX/._a.csv": "\0\5",
    }
    files = [("all.zip", make_archive(members)), ("b.csv", b"site,date,T\nA,2024-01-15,4")]
    reading = read_measurements(files)
    assert (get_rows(reading), get_exclusions(reading)) == (FOUR[:2], {"no_table": "all.zip/notes.txt"})


def test_station_list_reports_invalid_cells():
    assert [spec.code for spec in read_stations([("f", b"code\n007\n7\n")]).stations] == ["007", "7"]
    content = "İstasyon No;İstasyon Adı;Enlem;Boylam;Havza\nA;Köprü;38°45'00\";30,5;Akarçay\nB;;138;30;\n;Adsız;1;2;"
    reading = read_stations([("f", content.encode())], ImportOptions())
    assert reading.stations == [StationSpec("A", "Köprü", 38.75, 30.5, basin="Akarçay"), StationSpec("B")]
    assert get_exclusions(reading)["no_station"] == ["A4"]
    assert "C3" in get_exclusions(reading)["bad_position"]


def test_unreadable_second_table_is_reported():
    reading = read_file("Site,Date,DO\nA,2024-01-15,9.1\n\nSite,Date,Weather\nA,2024-05-20,dry")
    assert (get_rows(reading), get_exclusions(reading)) == (FOUR[:1], {"no_table": ["A4"]})


@pytest.mark.parametrize(
    ("above", "expected"),
    [
        ("Parameter: Discharge\nUnits: L/s", ("Q", 0.05)),
        ("Parameter,Air temperature\nUnit,°F", ("AirT", 10)),
        ("Parameter: Dissolved oxygen\nUnit: %", ("DOsat", 50)),
        ("Parameter: Glyphosate\nUnit: µg/L", ("Glyphosate", 50)),
    ],
)
def test_preamble_gives_parameter_and_unit(above, expected):
    assert get_measurements(read_file(f"Station: A\n{above}\nDate,Value\n2024-01-15,50")) == [expected]


def test_preamble_unit_applies_only_where_compatible():
    reading = read_file("Station: A\nUnits: mg/L\nDate,Fe,Mn (µg/L),Temp,pH\n2024-01-15,0.2,30,5,7")
    assert get_measurements(reading) == [("Fe", 200), ("Mn", 30), ("T", 5), ("pH", 7)]


@pytest.mark.parametrize(
    ("content", "when"),
    [
        ("Site,Year,Quarter,DO\nA,2024,Q2,9", "2024-04-01"),
        ("Site,Yıl,Çeyrek,DO\nA,2024,2,9", "2024-04-01"),
        ("Site,Date,DO\nA,2024-Q2,9", "2024-04-01"),
        ("Site,Date,DO\nA,Q2 2024,9", "2024-04-01"),
        ("Site,Year,DOY,DO\nA,2024,5,9", "2024-01-05"),
        ("Site,Year,Month,DOY,DO\nA,2024,12,366,9", "2024-12-31"),
        ("Site,Year,Quarter,Month,Day,Hour,Minute,DO\nA,2024,2,5,20,10,5,9", "2024-05-20 10:05"),
    ],
)
def test_date_parts_are_combined(content, when):
    assert get_rows(read_file(content)) == [("A", when, "DO", 9)]


@pytest.mark.parametrize("content", ["Site,Year,DOY,DO\nA,2023,366,9", "Site,Year,Quarter,DO\nA,2023,5,9"])
def test_invalid_date_parts_are_reported(content):
    assert get_exclusions(read_file(content)) == {"bad_date": ["D2"]}


@pytest.mark.parametrize(
    "content",
    [
        '"site"\t"date"\t"DO"\n"1"\t"007"\t2024-01-15\t9.1',  # R's write.table
        'site,date,DO\n="007",2024-01-15,="9.1"',
        "site_no,datetime,00300_Mean,00300_Mean_cd\n007,2024-01-15,9.1,A",
        "site_id,datetime,variable,observation\n007,2024-01-15,oxygen,9.1",
    ],
)
def test_script_generated_tables_are_parsed(content):
    assert get_rows(read_file(content)) == [("007", "2024-01-15", "DO", 9.1)]


def test_aquarius_comments_give_station_and_parameter():
    content = """
        # Made at 2024-06-01 05:03:15 (UTC-07:00)
        # Location: Weir
        # Value units: degF
        # Value parameter: Water Temp
        # Interpolation type: Instantaneous Values
        #
        ISO 8601 UTC,Timestamp (UTC+12:00),Value,Approval Level,Grade,Qualifiers
        2024-01-15T00:00:00Z,2024-01-15 12:00:00,41,Working,200,
    """
    assert get_rows(read_file(content)) == [("Weir", "2024-01-15 00:00Z", "T", 5)]
