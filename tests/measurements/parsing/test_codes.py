"""Qualifiers, media, fractions, statistics, layers and depths: known codes apply, unknown ones are asked."""

import pytest

from measurements.parsing.reader import read_measurements
from measurements.parsing.types import ImportOptions
from tests.support.files import get_ambiguity_kinds, get_exclusions, get_measurements, read_file


def make_file(header, *cells, parameter="TP", unit="mg/L"):
    rows = "".join(f'A,2024-01-{day},{parameter},0.5,{unit},"{cell}"\n' for day, cell in enumerate(cells, 13))
    return f"Site,Date,Parameter,Result,Unit,{header}\n{rows}"


def get_column(reading, name):
    assert reading.doubts == []
    return reading.values[name].tolist()


@pytest.mark.parametrize(
    "header",
    [
        *("Qualifier", "Remark", "Data quality", "Lab QC flag", "Result status", "Fraction", "Speciation"),
        *("Matrix", "Sample type", "Statistic", "Depth", "Layer", "MeasureQualifierCode", "Censored"),
    ],
)
def test_unknown_code_in_any_coded_column_is_listed_with_count(header):
    reading = read_file(make_file(header, "XQ7", "", "XQ7", "ZX"))
    [ambiguity] = reading.doubts
    assert (ambiguity.kind, ambiguity.details["label"]) == ("unknown_codes", header)
    assert ambiguity.details["codes"] == [
        {"code": "XQ7", "count": 2, "key": f"{header}:XQ7"},
        {"code": "ZX", "count": 1, "key": f"{header}:ZX"},
    ]
    assert reading.values["flag"].tolist() == ["XQ7", "", "XQ7", "ZX"]
    assert (
        len(get_measurements(read_file(make_file(header, "XQ7", "ZX"), codes={f"{header}:*": "clean"}))) == 2
    )


@pytest.mark.parametrize(
    ("answer", "signs", "flags"),
    [
        ("clean", ["", ""], ["", ""]),
        ("flag", ["", ""], ["9", ""]),
        ("non-detect", ["<", ""], ["", ""]),
        ("above", [">", ""], ["", ""]),
        ("leave-out", [""], [""]),
    ],
)
def test_answer_for_unknown_code_is_applied(answer, signs, flags):
    reading = read_file(make_file("Quality", "9", "good"), codes={"quality:9": answer})
    assert (get_column(reading, "qualifier"), get_column(reading, "flag")) == (signs, flags)


def test_answer_overrides_known_code_but_wildcard_does_not():
    content = make_file("Qualifier", "R", "U;XQ")
    assert get_column(read_file(content, codes={"Qualifier:*": "clean"}), "flag") == ["R", ""]
    reading = read_file(content, codes={"Qualifier:R": "clean", "Qualifier:XQ": "clean"})
    assert (get_column(reading, "flag"), get_column(reading, "qualifier")) == (["", ""], ["", "<"])


def test_saved_answers_are_applied():
    files = [("file", make_file("Quality", "9").encode())]
    reading = read_measurements(files, recall=lambda _headers: ImportOptions(codes={"Quality:9": "flag"}))
    assert get_column(reading, "flag") == ["9"]


def test_unknown_code_beside_only_a_limit_is_asked():
    content = "Site,Date,Parameter,Result,Qualifier,MDL\nA,2024-01-13,TP,,XQ,0.01\nA,2024-01-14,TP,,ZX,"
    assert [entry["code"] for entry in read_file(content).doubts[0].details["codes"]] == ["XQ"]
    assert get_measurements(read_file(content, codes={"Qualifier:XQ": "non-detect"})) == [("TP", "<0.01")]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Qualifier", ["J", "=", "-", "N/A", "A", "P:e", "P e", "['ESTIMATED']", "0"]),
        ("Status", ["Final", "provisional", "OK", "Geçerli"]),
        ("Remarks", ["Water was brown after rain", "cloudy", "dry", "ice", "WINDY", "Not rejected"]),
        ("Matrix", ["Water", "Surface Water", "RIVER / RUNNING SURFACE WATER"]),
        ("Sample type", ["Grab", "Routine", "N"]),
        ("Fraction", ["Total", "Unfiltered", "None", "T"]),
        ("Statistic", ["Mean", "instantaneous"]),
        ("MeasureQualifierCode", ["LQ", "J+", "DI", "DJ"]),
    ],
)
def test_harmless_codes_give_usable_values(header, cells):
    reading = read_file(make_file(header, *cells))
    assert (get_measurements(reading), set(get_column(reading, "flag"))) == ([("TP", 0.5)] * len(cells), {""})


@pytest.mark.parametrize(
    ("header", "code", "sign", "is_flagged"),
    [
        ("Remark", "U", "<", False),
        ("Remark", "Sample rejected by the laboratory", "", True),
        ("Qualifier", "R", "", True),
        ("Validation", "Şüpheli", "", True),
        ("MeasureQualifierCode", "K", "<", False),
        ("MeasureQualifierCode", "GT", ">", False),
        ("MeasureQualifierCode", "H;U", "<", True),
        ("ResultDetectionConditionText", "Below System Detection Limit", "<", False),
        ("remark_cd", "R", "<", False),
        ("dqi_cd", "Q", "", True),
        ("Valid", "N", "", True),
        ("Rejected", "TRUE", "", True),
        ("Kz", "ND", "<", False),
    ],
)
def test_known_code_follows_its_publishers_list(header, code, sign, is_flagged):
    reading = read_file(make_file(header, code, ""))
    assert get_column(reading, "qualifier") == [sign, ""]
    assert get_column(reading, "flag") == [code * is_flagged, ""]


@pytest.mark.parametrize("header", ["DO_QC", "DO quality code", "Oxygen flag", "QC_DO", "Sonde QC flag"])
def test_companion_quality_column_flags_only_its_value(header):
    reading = read_file(f"Site,Date,pH,DO (mg/L),{header},Temp\nA,2024-01-13,7,1,bad,5")
    assert get_column(reading, "flag") == ["", "bad", ""]


def test_non_detect_column_in_wide_table_marks_only_its_neighbour():
    assert get_measurements(read_file("Site,Date,DO,TP,Qualifier\nA,2024-01-13,8,0.1,U")) == [
        ("DO", 8),
        ("TP", "<0.1"),
    ]


@pytest.mark.parametrize(
    ("header", "code", "kind", "option"),
    [
        ("Matrix", "Groundwater", "not_water", "include_other_media"),
        ("Source", "Effluent", "not_water", "include_other_media"),
        ("Sample type", "Sample-Negative Control", "control", "include_controls"),
    ],
)
def test_other_media_and_controls_are_excluded_unless_included(header, code, kind, option):
    content = make_file(header, code, "Surface water")
    assert (len(get_measurements(read_file(content))), get_exclusions(read_file(content))) == (
        1,
        {kind: ["F2"]},
    )
    assert len(get_measurements(read_file(content, **{option: True}))) == 2


def test_air_temperature_never_becomes_water_temperature():
    content = make_file("Medium", "Air", parameter="Temperature", unit="°C")
    assert get_ambiguity_kinds(read_file(content)) == ["only_other_media"]
    assert get_measurements(read_file(content, include_other_media=True)) == [("AirT", 0.5)]
    assert get_measurements(
        read_file(make_file("Medium", "Air", parameter="Air temperature", unit="°C"))
    ) == [("AirT", 0.5)]


@pytest.mark.parametrize(
    ("parameter", "header", "code", "expected"),
    [
        ("Phosphorus", "Fraction", "Filtered, lab", "TP-dis"),
        ("Phosphorus", "Fraction", "Non-Filterable (Particle)", "TP-sus"),
        ("Phosphorus", "Filtered", "Y", "TP-dis"),
        ("Nitrate", "Fraction", "Suspended", "Nitrate, suspended"),
        ("Nitrogen", "Fraction", "Organic", "Org-N"),
        ("Total solids", "Fraction", "Dissolved", "TDS"),
        ("TSS", "Fraction", "Volatile", "TSS, volatile"),
        ("DO", "Statistic", "Daily Minimum", "DO-min"),
        ("Barium", "Statistic", "max", "Barium, maximum"),
    ],
)
def test_fraction_or_statistic_selects_parameter(parameter, header, code, expected):
    assert get_measurements(read_file(make_file(header, code, parameter=parameter))) == [(expected, 0.5)]


def test_non_central_statistic_is_excluded():
    assert get_exclusions(read_file(make_file("Statistic", "Mean", "Standard Error"))) == {
        "statistic": ["F3"]
    }


def test_inconvertible_basis_is_excluded_until_mapped():
    content = make_file("Speciation", "as SO4")
    assert (get_ambiguity_kinds(read_file(content)), get_exclusions(read_file(content))) == (
        ["unknown_unit"],
        {"unknown_basis": ["D2"]},
    )
    assert get_measurements(read_file(content, columns={"TP [mg/L]": "TP (mg/L)"})) == [("TP", 0.5)]


def test_depth_cells_give_metres_or_layers():
    reading = read_file(make_file("Depth (m)", "2-4", "10 ft", "Bottom", "surface", "mid", "-9999"))
    assert reading.values["depth"].fillna(-1).tolist() == [3, 3.048, -1, -1, -1, -1]
    assert get_column(reading, "layer") == ["", "", "bottom", "surface", "", ""]
    assert get_column(reading, "flag") == ["", "", "", "", "mid", ""]


def test_depth_overrides_layer():
    reading = read_file("Site,Date,Depth,Layer,DO\nA,2024-01-13,3,Midwater,8\nA,2024-01-13,9,Bottom,2")
    assert get_column(reading, "layer") == get_column(reading, "flag") == ["", ""]


def test_unknown_depth_unit_is_asked():
    assert get_ambiguity_kinds(read_file("Site,Date,Depth,Depth unit,DO\nA,2024-01-13,3,fathoms,8")) == [
        "unknown_codes"
    ]
    assert get_ambiguity_kinds(read_file("Site,Date,Depth (fathoms),DO\nA,2024-01-13,3,8")) == [
        "unknown_codes"
    ]


def test_details_beside_value_are_kept():
    reading = read_file("""
        Site,Date,Parameter,Result,Qualifier,Remarks,Analytical method,Lab,Sample ID,Comments,Status
        A,2024-01-13,TP,0.5,J,High flow today,365.1,Central,007,Bottle 2,Final
        A,2024-01-14,TP,0.01 U,,,,,,,
        A,2024-01-15,TP,<0.01,<,,,,,,
    """)
    assert get_column(reading, "raw_qualifier") == ["J", "U", ""]
    assert reading.values[["method", "laboratory", "sample", "comment"]].iloc[0].tolist() == [
        *("365.1", "Central", "007", "High flow today; Bottle 2")
    ]
