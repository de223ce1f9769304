"""Numbers, dates and labels, as people write them."""

import pytest

from measurements.parsing.columns.labels import parse_label
from measurements.parsing.reference.aliases import ALIASES
from measurements.parsing.reference.catalogue import CATALOGUE
from measurements.parsing.text import split_entries
from measurements.parsing.values.coordinates import convert_british_grid, parse_degrees
from tests.support.files import (
    LONG_HEADER,
    get_ambiguity_kinds,
    get_exclusions,
    get_measurements,
    get_rows,
    read_file,
)


def read_cell(label, cell, **choices):
    return read_file(f'station;date;"{label}"\nA;2024-01-15;{cell}\n', **choices)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[("8.5", 8.5), ("8,5", 8.5), (" +8.5 ", 8.5), (".5", 0.5), ("1e3", 1000), ("2,4x10^3", 2400)],
        *[("1.250,5", 1250.5), ("1,250.5", 1250.5), ("1 250", 1250), ("1.250.000", 1_250_000), ("999", 999)],
        *[
            ("８.５", 8.5),
            ("E8.5", 8.5),
            ("8.5 J", 8.5),
            ("8.5*", 8.5),
            ("8,5 ± 0,2", 8.5),
            ("8.5 µg/L", 0.0085),
        ],
        *[("<0.5", "<0.5"), ("< 0,5", "<0.5"), ("≤2", "<2"), ("0.5 U", "<0.5"), ("ND (0.5)", "<0.5")],
        *[("<LOQ 0.5", "<0.5"), ("ND<0.5", "<0.5"), (">2419.6", ">2419.6"), ("0,125", 0.125)],
    ],
)
def test_number_in_any_notation_is_parsed(cell, value):
    assert get_measurements(read_cell("TS (mg/L)", cell)) == [("TS", value)]


@pytest.mark.parametrize(
    "cell", ["n/a", "NaN", "inf", "#DIV/0!", "-", "about 8", "7-9", "1.2.3", "1_0", "1e999"]
)
def test_non_numeric_cell_is_reported_with_address(cell):
    reading = read_file(f"{LONG_HEADER}A,2024-01-15,DO,8,mg/L\nA,2024-02-15,DO,{cell},mg/L\n")
    assert get_measurements(reading) == [("DO", 8)]
    assert get_exclusions(reading) == {"not_a_number": ["D3"]}


@pytest.mark.parametrize("code", ["-99", "-999.999", "-9999", "-999999", "-9999.00", "-888.88"])
def test_no_data_codes_are_skipped_and_reported(code):
    reading = read_file(f"{LONG_HEADER}A,2024-01-15,EC,999,uS/cm\nA,2024-02-15,EC,{code},uS/cm\n")
    assert (get_measurements(reading), get_exclusions(reading)) == ([("EC", 999)], {"no_data": ["D3"]})


def test_thousands_separator_is_inferred_from_other_numbers():
    head = "station;date;DO (mg/L);EC (µS/cm)\n"
    assert get_measurements(read_file(f"{head}A;2024-01-15;8,5;1.250")) == [("DO", 8.5), ("EC", 1250)]
    assert get_measurements(read_file(f"{head}A;2024-01-15;8.5;1.250")) == [("DO", 8.5), ("EC", 1.25)]
    assert get_measurements(read_file(f"{head}A;2024-01-15;8.5;1,250")) == [("DO", 8.5), ("EC", 1250)]
    assert get_measurements(read_file(f"{head}A;2024-01-15;8.125;12,5")) == [("DO", 8.125), ("EC", 12.5)]


def test_decimal_mark_without_evidence_is_ambiguous():
    assert get_ambiguity_kinds(read_cell("EC (µS/cm)", "1.250")) == ["decimal"]
    assert get_measurements(read_cell("EC (µS/cm)", "1.250", decimal="comma")) == [("EC", 1250)]


@pytest.mark.parametrize(
    ("cell", "stamp"),
    [
        *[
            (day, "2024-01-25")
            for day in ("2024/1/25", "25.01.2024", "1/25/24", "25-Jan-24", "20240125", "45316")
        ],
        *[(day, "2024-01-25") for day in ("January 25th, 2024", "25 Ocak 2024", "25 de enero de 2024")],
        ("2024-01", "2024-01-01"),
        ("25/01/74", "1974-01-25"),
        ("45316.5", "2024-01-25 12:00"),
        ("1/25/2024 12:05:00 AM", "2024-01-25 00:05"),
        ("25.01.2024 9:30 pm", "2024-01-25 21:30"),
        ("25.01.2024 09.30", "2024-01-25 09:30"),
        ("2024-01-25T24:00", "2024-01-26 00:00"),
        ("2024-01-25T09:30:00.000+03:00", "2024-01-25 06:30Z"),
        ("2024-01-25T09:30Z", "2024-01-25 09:30Z"),
        ("2024-01-25 09:30 EST", "2024-01-25 14:30Z"),
        ("1706175000", "2024-01-25 09:30Z"),
    ],
)
def test_date_in_common_formats_is_parsed(cell, stamp):
    assert get_rows(read_file(f"station;date;pH\nA;{cell};7")) == [("A", stamp, "pH", 7)]


@pytest.mark.parametrize(
    "cell", ["9:30", "0930", "09:30:00", "9h30", "09.30", "0.395833333", "1899-12-31 09:30"]
)
def test_time_column_is_added_to_date(cell):
    assert get_rows(read_file(f"station;date;time;pH\nA;2024-01-25;{cell};7"))[0][1] == "2024-01-25 09:30"


def test_invalid_time_keeps_date_and_is_reported():
    reading = read_file("station,date,time,pH\nA,2024-01-25,morning,7")
    assert (get_rows(reading), get_exclusions(reading)) == (
        [("A", "2024-01-25", "pH", 7)],
        {"bad_time": ["C2"]},
    )


def test_date_parts_with_named_zone_give_utc():
    reading = read_file("site,Year,Month,Day,Time,Time zone,pH\nA,2024,7,3,12:00,Europe/Lisbon,7")
    assert get_rows(reading) == [("A", "2024-07-03 11:00Z", "pH", 7)]


def test_date_order_without_evidence_is_ambiguous():
    rows = "A,03/04/2024,8\nA,05/06/2024,7\n"
    assert get_ambiguity_kinds(read_file(f"station,date,DO\n{rows}")) == ["date_order"]
    assert get_ambiguity_kinds(read_file(f"station,date,DO\n{rows}A,25/06/2024,6\nA,06/26/2024,6")) == [
        "date_order"
    ]
    for reading, first in (
        (read_file(f"station,date,DO\n{rows}", date_order="mdy"), "2024-03-04"),
        (read_file(f"station,date,DO\n{rows}A,25/06/2024,6"), "2024-04-03"),
        (read_file(f"station,Date (MM/DD/YYYY),DO\n{rows}"), "2024-03-04"),
        (read_file(f"station,date,DO\n{rows.replace('/', '.')}"), "2024-04-03"),
    ):
        assert get_rows(reading)[0][1] == first


@pytest.mark.parametrize(
    "days", [("09/08/21", "09/09/21"), ("08/09/21", "09/09/21"), ("21/09/08", "21/09/09")]
)
def test_date_order_is_inferred_from_midnight(days):
    reading = read_file(f"Date Time,DO mg/L\n{days[0]} 23:45,8\n{days[1]} 00:00,7", station="A")
    assert [stamp for _, stamp, *_ in get_rows(reading)] == ["2021-09-08 23:45", "2021-09-09 00:00"]


def test_impossible_dates_are_skipped_and_reported():
    days = ["21/03/2022", "25/10/0222", "14/06/2122", "31/02/2022", ""]
    reading = read_file(LONG_HEADER + "".join(f"A,{day},DO,8,mg/L\n" for day in days))
    assert get_rows(reading) == [("A", "2022-03-21", "DO", 8)]
    assert get_exclusions(reading) == {"impossible_date": ["B3", "B4"], "bad_date": ["B5", "B6"]}


@pytest.mark.parametrize(
    ("label", "code", "value"),
    [
        *[
            (label, "DO", 10)
            for label in ("ÇÖZÜNMÜŞ OKSİJEN (mg/ L)", "ÇO", "Oxígeno disuelto", "DO_mgL", "od")
        ],
        *[(label, "DO", 10) for label in ("DissolvedOxygen", "DO.mg.L", "Oksijen mg O2/L", "O2-Dis [mg/l]")],
        *[(label, "DOsat", 10) for label in ("DO %", "O2 (%)", "ODO % sat", "DO Percent Sat, %", "DO_pct")],
        ("Oxygen saturation (mg/L)", "DOsat (mg/L)", 10),
        ("Conductivity at 20 °C (µS/cm)", "EC", 11.16),
        ("Conductivité (µS/cm à 25°C)", "EC", 10),
        ("Actual Conductivity (µS/cm)", "EC-uncompensated", 10),
        ("TSS (mg/cm3)", "SS", 10_000),
        ("Calcium (mM)", "Ca", 400.78),
        ("Dureté (°f)", "TH", 100),
        ("Temp (°f)", "T", -12.2222222222),
        ("Discharge (ML/d)", "Q", 10 / 86.4),
        ("Hardness as Ca (mg/L)", "TH", 10 * 50.04 / 20.039),
        ("Phosphorus as P2O5 (mg/L)", "TP", 10 * 2 * 30.97376 / 141.9445),
        ("Sauerstoffsättigung [%]", "DOsat", 10),
        ("Nitrat-N (mg/l)", "NO3-N", 10),
        ("Phosphore total mg(P)/L", "TP", 10),
        ("Température de l'eau (°C)", "T", 10),
        ("Temperature, lab (°C)", "Temperature, lab", 10),
        ("DO max (mg/L)", "DO-max", 10),
        ("Co (µg/L)", "Co", 10),
        ("Temp, °F (LGR S/N: 123456, SEN S/N: 123456)", "T", -12.2222222222),
        ("Sıcaklık (0C)", "T", 10),
        ("water_temp_c", "T", 10),
        ("Temperatura do ar C°", "AirT", 10),
        ("Conductivity at 25 °C (mS/m)", "EC", 100),
        ("SPC-mS/cm", "EC", 10_000),
        ("Nitrate (mg/L as NO3)", "NO3-N", 2.25896663006),
        ("Nitrato mg NO3/L", "NO3-N", 2.25896663006),
        ("Nitrate as NO3 (mg/L)", "NO3-N", 2.25896663006),
        ("Nitrate + Nitrite as N, µg/L", "NOx-N", 0.01),
        ("NO3 (µmol/L)", "NO3-N", 0.140067),
        ("Nitrito mg/L", "NO2-N", 10),
        ("Ferro dissolvido mg/l", "Fe-dis", 10_000),
        ("Toplam Demir (mg/L)", "Fe", 10_000),
        ("Mg (mg/L)", "Mg", 10),
        ("Alkalinity (meq/L)", "M-Al", 500.4),
        ("Secchi depth (cm)", "Secchi", 0.1),
        ("Flow (cfs)", "Q", 0.28316846592),
        ("E. coli (MPN/100 mL)", "E-Coli", 10),
        ("NITRATOS (mg N-NO3/l)", "NO3-N", 10),
        ("Nitrate (mg/L as nitrate)", "NO3-N", 2.25896663006),
        ("COBRE TOTAL (mg Cu/l)", "Cu", 10_000),
        ("Mercury - Hg (ng/L)", "Hg", 0.01),
        ("Conductivity (ÂµS/cm)", "EC", 10),
        ("Lead (\ufffdg/L)", "Pb", 10),
        ("Conductivity (millisiemens per centimetre)", "EC", 10_000),
        ("WaterTempF", "T", -12.2222222222),
        ("Toplam Sertlik (°Fr)", "TH", 100),
        ("Chlorophyll RFU", "Chla (RFU)", 10),
        ("Microplastics (items/L)", "Microplastics", 10),
    ],
)
def test_label_name_and_unit_determine_parameter(label, code, value):
    assert get_measurements(read_cell(label, 10)) == [(code, pytest.approx(value, rel=1e-9))]


def test_aliases_resolve_to_their_own_parameter():
    for spec in CATALOGUE:
        for alias in (spec.code, spec.name, spec.name_tr, *split_entries(ALIASES.get(spec.code, ""))):
            actual = parse_label(alias.lstrip("~"))
            assert (actual.code, actual.variant) == (spec.code, ""), alias


def test_assumed_unit_with_many_outliers_is_ambiguous():
    def read_oxygen(*cells, **choices):
        return read_file(
            "station,date,DO\n" + "".join(f"A,2024-01-{d + 1},{c}\n" for d, c in enumerate(cells)), **choices
        )

    assert get_ambiguity_kinds(read_oxygen(96, 114, 12)) == ["unit"]
    assert get_measurements(read_oxygen(96, 114, columns={"DO": "DO (%)"})) == [("DOsat", 96), ("DOsat", 114)]
    assert get_measurements(outlier := read_oxygen(8, 83, 9)) == [("DO", 8), ("DO", 83), ("DO", 9)]
    assert [note.kind for note in outlier.notes] == ["unit_assumed"]


def test_conductivity_inconsistent_with_salinity_is_ambiguous():
    def read_sonde(conductivity, salinity, **choices):
        return read_file(f"station,date,SpCond,Sal\nA,2024-01-20,{conductivity},{salinity}\n", **choices)

    assert get_ambiguity_kinds(read_sonde(45.2, 29.3)) == ["unit"]
    assert get_measurements(read_sonde(45.2, 29.3, columns={"SpCond": "EC (mS/cm)"})) == [
        ("EC", 45200),
        ("Sal", 29.3),
    ]
    assert get_measurements(read_sonde(45200, 29.3)) == [("EC", 45200), ("Sal", 29.3)]
    assert get_measurements(read_sonde(45.2, 0.02)) == [("EC", 45.2), ("Sal", 0.02)]


def test_unknown_unit_of_known_parameter_is_excluded():
    reading = read_file(f"{LONG_HEADER}A,2024-01-15,DO,8,furlongs\nA,2024-01-15,pH,7,\n")
    assert (get_measurements(reading), get_exclusions(reading)) == ([("pH", 7)], {"unknown_unit": ["D2"]})


def test_custom_parameter_keeps_first_unit():
    reading = read_file(
        f"{LONG_HEADER}A,2024-01-15,Barium,8,ug/L\nA,2024-02-15,barium,0.5,mg/L\nA,2024-03-15,Inflow,2,TAF/day"
    )
    assert get_measurements(reading) == [("Barium", 8), ("Barium", 500), ("Inflow", 2)]
    assert [spec.unit for spec in reading.parameters] == ["ug/L", "TAF/day"]


def test_coordinates_in_any_notation_give_degrees():
    assert [parse_degrees(text, 90) for text in ("38,75", "38°45'00\"N", "-23 46 30", "23°46'30'' S")] == [
        *(38.75, 38.75, -23.775, -23.775)
    ]
    assert [parse_degrees(text, 90) for text in ("23 46 30", "91", "4291234")] == [None] * 3
    # The Ordnance Survey's worked example, Caister water tower.
    assert convert_british_grid(651409.903, 313177.270) == pytest.approx((52.65798, 1.71605), abs=2e-4)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("clock_times", "interval"),
    [("00:30 01:00 01:30 01:00 01:30 02:00", 1800), ("00:00 01:00 01:00 02:00", 3600)],
)
def test_named_zone_keeps_both_hours_of_the_autumn_clock_change(clock_times, interval, step):
    rows = [f"A,2024-11-03 {time},America/New_York,{n + 5}" for n, time in enumerate(clock_times.split())]
    values = read_file("\n".join(["site,Date,Time zone,DO (mg/L)", *rows[::step]])).values
    assert set(values.sort_values("value")["time"].diff().dropna()) == {interval}
