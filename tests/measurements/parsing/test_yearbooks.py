"""Tables with a column for each month."""

import pytest

from tests.support.files import get_ambiguity_kinds, get_exclusions, get_rows, make_workbook, read_file

TWO_YEARS = [
    ("A", "2022-01-01", "DO", 9.1),
    ("A", "2022-02-01", "DO", 8),
    ("A", "2023-01-01", "DO", 7.5),
    ("A", "2023-03-01", "DO", 6),
]


@pytest.mark.parametrize(
    "content",
    [
        "Site,Parameter,Unit,Year,Jan,Feb,Mar\nA,DO,mg/L,2022,9.1,8,\nA,DO,mg/L,2023,7.5,,6",
        "Site,Parameter,Year,Feb,Jan,Mar\nA,DO,2022,8,9.1,\nA,DO,2023,,7.5,6",
        "Dissolved oxygen (mg/L)\nStation: A\n"
        "Year,January,February,March,Mean\n2022,9.1,8,,8.55\n2023,7.5,,6,6.75",
        "Çözünmüş Oksijen (mg/L)\n"
        "İSTASYON;YIL;OCAK;ŞUBAT;MART\nA;2022;9,1;8;\nA;2023;7,5;;6\nA;Ortalama;8,3;8;6",
        "Station: A\nYear: 2022\nParameter,Jan,Feb,Mar\nDO,9.1,8,\n\n"
        "Station: A\nYear: 2023\nParameter,Jan,Feb,Mar\nDO,7.5,,6",
        make_workbook(
            {"DO": [["Site", "Year", "Jan", "Feb", "Mar"], ["A", 2022, 9.1, 8], ["A", 2023, 7.5, "", 6]]}
        ),
    ],
)
def test_yearbook_in_any_layout_gives_same_values(content):
    assert get_rows(read_file(content)) == TWO_YEARS


def test_yearbook_with_day_rows_gives_daily_values():
    reading = read_file(
        "Discharge (m3/s)\nStation: A\nYear: 2023\nDay,Jan,Feb\n28,1.5,2.5\n29,3.5,\n30,4.5,9"
    )
    assert [(day, value) for _station, day, _parameter, value in get_rows(reading)] == [
        *[("2023-01-28", 1.5), ("2023-01-29", 3.5), ("2023-01-30", 4.5), ("2023-02-28", 2.5)]
    ]
    assert get_exclusions(reading) == {"bad_date": ["C7"]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Site,Parameter,Year,Dec,Jan\nA,DO,2023,9,8", {"months_of_two_years": ["D1", "E1"]}),
        ("Year: 2023\nSite,Parameter,Dec,Jan\nA,DO,9,8", {"months_of_two_years": ["C2", "D2"]}),
        ("Site,Parameter,Year,Jan,Feb\nA,DO,2010/11,9,8", {"bad_date": ["D2", "E2"]}),
        ("Site,Year,Jan,Feb\nA,2023,9,8", {"months_of_what": ["C1", "D1"]}),
    ],
)
def test_yearbook_without_year_or_parameter_is_refused(content, expected):
    reading = read_file(content)
    assert (get_ambiguity_kinds(reading), get_exclusions(reading)) == (["all_left_out"], expected)


def test_stations_named_like_months_are_stations():
    reading = read_file("Dissolved oxygen (mg/L)\nYear: 2023\nDate,Mar,Set\n2023-05-20,9,8")
    assert get_rows(reading) == [("Mar", "2023-05-20", "DO", 9), ("Set", "2023-05-20", "DO", 8)]
