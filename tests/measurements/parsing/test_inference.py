"""What the reader infers must be supported by the file, and a refusal names its cause."""

import pytest

from measurements.importing.messages import ROLE_NAMES
from measurements.parsing.reader import read_measurements, read_stations
from measurements.parsing.roles import ColumnRole
from measurements.parsing.types import ParameterSpec
from tests.support.files import (
    LONG_HEADER,
    get_ambiguity_kinds,
    get_exclusions,
    get_measurements,
    get_rows,
    make_workbook,
    read_file,
)


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ("DO corrected (mg/L)", "DO (mg/L)"),
        ("DO (mg/L)", "DO raw (mg/L)"),
        ("DO (mg/L)", "DO (µmol/L)"),
        ("pH", "pH (lab)"),
        ("NH4-N (mg/L)", "NH3 (mg/L)"),
        ("Nitrate-N (mg/L)", "Nitrate (mg/L)"),
    ],
)
def test_duplicate_columns_better_one_wins_without_gap_filling(winner, loser):
    reading = read_file(f"Site,Date,{loser},{winner}\nA,2024-01-13,5,7\nA,2024-01-14,6,")
    assert [value for _parameter, value in get_measurements(reading)] == [7]
    assert [(c.label, c.count) for c in reading.columns if c.exclusion] == [(loser, 2)]


@pytest.mark.parametrize(
    ("headers", "loser"),
    [("DO 1 (mg/L),DO 2 (mg/L)", "DO 2 (mg/L)"), ("DO (mg/L),DO (mg/L)", "DO (mg/L) #2")],
)
def test_duplicate_columns_of_equal_rank_are_ambiguous(headers, loser):
    content = f"Site,Date,{headers}\nA,2024-01-13,8,3\nA,2024-01-14,,4"
    [ambiguity] = read_file(content).doubts
    assert (ambiguity.kind, ambiguity.details["label"]) == ("duplicate_columns", loser)
    assert get_measurements(read_file(content, columns={loser: "ignore"})) == [("DO", 8)]
    assert get_measurements(read_file(content, columns={ambiguity.details["other"]: "ignore"})) == [
        ("DO", 3),
        ("DO", 4),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "Site,Date,DO,Oxygen\nA,2024-01-13,8,\nB,2024-01-13,,3",
        "Site,Date,DO,Oxygen\nA,2024-01-13,8,8\nA,2024-01-14,3,3",
        "Site,Date,DO (mg/L),DO (µg/L)\nA,2024-01-13,8,\nA,2024-01-14,,3000",
        "Site,Date,DO at 1 m (mg/L),DO at 9 m (mg/L)\nA,2024-01-13,8,3",
    ],
)
def test_duplicate_columns_without_conflict_are_not_ambiguous(content):
    assert sorted(get_measurements(read_file(content))) == [("DO", 3), ("DO", 8)]


def test_two_sensors_in_long_table_are_asked():
    content = "Site,Date,Parameter,Value,time_series_id\n" + "".join(
        f"A,2024-01-13,{row}\n" for row in ("DO,8,s1", "DO,3,s2", "pH,7,s3")
    )
    assert [entry["code"] for entry in read_file(content).doubts[0].details["codes"]] == ["s1", "s2"]
    answers = {"time_series_id:s1": "clean", "time_series_id:s2": "leave-out"}
    assert get_measurements(read_file(content, codes=answers)) == [("DO", 8), ("pH", 7)]


def test_bottom_column_continues_existing_bottom_parameter():
    files = [("file", b"Site,Date,DO bottom (mg/L)\nA,2024-01-13,3")]
    reading = read_measurements(
        files, known_parameters=[ParameterSpec("DO-bottom", "Oxygen at the bottom", "mg/L")]
    )
    assert (
        get_measurements(reading)
        == get_measurements(read_file(f"{LONG_HEADER}A,2024-01-13,DO-bottom,3,mg/L"))
        == [("DO-bottom", 3)]
    )


@pytest.mark.parametrize(
    "content",
    [
        "Oost;Noord;Parameter;Datum;Waarde\n1500;4300;DO;14.01.2024;9,1\n1500;4300;pH;14.01.2024;7,2",
        "Plek;Parameter;Datum;Waarde;Hoogte\nBrug;DO;14.01.2024;9,1;3\nSluis;DO;15.01.2024;8,2;4",
        "Dissolved oxygen\nDatum;Jaar;Waarde\n14.01.2024;2024;9,1\n15.01.2024;2024;8,2",
    ],
)
def test_columns_that_are_not_results_do_not_become_stations(content):
    assert get_ambiguity_kinds(read_file(content)) == ["no_values"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Sitio,Fecha,OD\nAlta,2024-01-13,8\nMedia,2024-01-13,7\nPromedio,2024-01-13,7.5", ["Alta", "Media"]),
        ("Estación: Media\nFecha,OD\n2024-01-13,8", ["Media"]),
        ("Oxígeno disuelto\nFecha,Alta,Media,Baja\n2024-01-13,8,3,6", ["Alta", "Media", "Baja"]),
        ("Oxígeno disuelto\nFecha,Alta,Baja,Media\n2024-01-13,8,6,7", ["Alta", "Baja"]),
    ],
)
def test_media_is_a_station_unless_it_averages_the_others(content, expected):
    assert [spec.code for spec in read_file(content).stations] == expected


def test_bare_symbol_is_excluded_and_counted():
    reading = read_file("Site,Date,PB,K,Cu,DO\nA,2024-01-13,400,1,2,8\nA,2024-01-14,400,,2,7")
    assert {parameter for parameter, _value in get_measurements(reading)} == {"Cu", "DO"}
    assert [(problem.subject, problem.count) for problem in reading.problems] == [("PB", 2), ("K", 1)]


def test_workbook_boolean_is_not_a_number():
    rows = [["Site", "Date", "DO (mg/L)"], ["A", "2024-01-13", 1], ["A", "2024-01-14", True]]
    reading = read_file(make_workbook({"S": rows}))
    assert (get_measurements(reading), get_exclusions(reading)) == ([("DO", 1)], {"not_a_number": ["S!C3"]})


def test_parameter_and_unit_columns_are_inferred_from_cells():
    reading = read_file("Site,Date,Key,Component,Result,Dim\nA,2024-01-13,X1,Total phosphorus,20,µg/l")
    assert get_measurements(reading) == [("TP", 0.02)]


def test_certificate_with_samples_across_columns_is_parsed():
    reading = read_file("""
        Order 12,,Sample name:,,Upstream,Downstream
        ,,Matrix:,,Surface water,Surface water
        ,,Date sampled:,,2024-01-13,2024-01-13
        Analyte,Method,Unit,LOD,,
        Sulphate,3021,mg/l,2,ND,31
    """)
    assert get_rows(reading) == [
        ("Downstream", "2024-01-13", "SO4", 31),
        ("Upstream", "2024-01-13", "SO4", "<2"),
    ]
    assert reading.problems == []


def test_german_and_french_headers_are_recognised():
    german = "Messstelle;Datum;Uhrzeit;Wassertemperatur [°C];pH-Wert\nA;13. März 2024;10:00;4,5;7,1"
    french = "Code station;Date de prélèvement;Heure;Température (°C);pH\nA;13 mars 2024;10h00;4,5;7,1"
    expected = [("A", "2024-03-13 10:00", "T", 4.5), ("A", "2024-03-13 10:00", "pH", 7.1)]
    assert get_rows(read_file(german)) == get_rows(read_file(french)) == expected


def test_missing_station_ambiguity_names_likely_column():
    [ambiguity] = read_file("Nr,Meetpunt,Date,DO\n1,Brug,2024-01-13,8\n2,Brug,2024-01-14,7").doubts
    assert (ambiguity.kind, ambiguity.details["label"]) == ("station", "Meetpunt")


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (LONG_HEADER, "no_rows"),
        ("Dear colleague", "no_table"),
        ("Site,Year,DO\nA,2013,8", "year_only"),
        ("Site,Date,DO\nA,2013,8", "year_only"),
        ("Site,Date,Value\nA,2024-01-13,8", "unnamed_values"),
        ("Site,Latitude,Longitude\nA,40,30", "station_list"),
        (f"{LONG_HEADER}A,2024-01-13,Discharge,8,mL/d", "unknown_unit"),
        ("Site,Date,DO\nField blank,2024-01-13,8", "only_controls"),
        (f"{LONG_HEADER}A,2999-01-13,DO,8,mg/L", "all_left_out"),
    ],
)
def test_file_without_values_names_cause(content, kind):
    assert get_ambiguity_kinds(read_file(content)) == [kind]


def test_station_list_describes_its_columns():
    reading = read_stations([("file", b"Code,Owner\nA,City")])
    assert [(column.label, column.role) for column in reading.columns] == [
        ("Code", "station"),
        ("Owner", "ignore"),
    ]


def test_every_role_has_a_translated_name():
    assert set(ROLE_NAMES) == set(ColumnRole) - {ColumnRole.CODE}


def test_german_nitrate_without_basis_is_ambiguous():
    content = "Messstelle;Datum;Nitrat (mg/l)\nA;13.01.2024;44,27"
    assert get_ambiguity_kinds(read_file(content)) == ["basis"]
    as_ion = read_file(content, columns={"Nitrat (mg/l)": "NO3-N (mg/L as NO3)"})
    assert get_measurements(as_ion) == [("NO3-N", pytest.approx(10, 1e-3))]
