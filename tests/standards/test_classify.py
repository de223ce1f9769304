from datetime import date

import pytest

from measurements.models import Parameter
from standards.models import Assignment, Criterion, Standard
from standards.network_classes import classify_stations, get_class_changes
from standards.rules import Bound
from standards.selectors import StandardSet
from stations.models import Station
from tests.support.measurements import make_measurement, store_measurements

pytestmark = pytest.mark.usefixtures("db")


def make_year_samples(year, number, months=(2, 5, 8, 11), **fields):
    return [make_measurement(f"{year}-{month:02}-15", number, **fields) for month in months]


def classify_station(year=None):
    station = Station.objects.get()
    return classify_stations([station], StandardSet(), "surface", year)[station.pk]


@pytest.mark.parametrize(
    ("parameter", "numbers", "numeral"),
    [
        ("DO", [8], "I"),
        ("DO", [7.99], "II"),
        ("DO", [1, 5], "III"),
        ("DO", [2.99], "IV"),
        ("TP", [0.16], "II"),
        ("TP", [0.161], "III"),
        ("pH", [6.5], "I"),
        ("pH", [8.7], "III"),
        ("pH", [5.9], "IV"),
    ],
)
def test_class_uses_annual_mean_with_inclusive_bounds(parameter, numbers, numeral):
    store_measurements([v for n in numbers for v in make_year_samples(2020, n, parameter=parameter)])
    assert (classify_station().numeral, classify_station().sample_count) == (numeral, 4)


def test_station_class_equals_worst_group_class():
    numbers = {"DO": 9, "BOD5": 5, "TP": 0.5}
    store_measurements([v for code, n in numbers.items() for v in make_year_samples(2020, n, parameter=code)])
    assert (classify_station().numeral, classify_station().codes) == ("III", ["TP"])
    assert {name: group.numeral for name, group in classify_station().groups.items()} == {
        "oxygen": "II",
        "nutrients": "III",
    }


def test_class_ignores_non_detect_whose_limit_spans_classes():
    store_measurements(
        make_year_samples(2020, 9) + make_year_samples(2020, 0.1, parameter="NO2-N", qualifier="<")
    )
    assert (classify_station().numeral, classify_station().codes) == ("I", ["DO"])


def test_class_after_correction_is_recomputed():
    store_measurements(make_year_samples(2020, 9))
    assert classify_station().numeral == "I"
    store_measurements(make_year_samples(2020, 2))
    assert classify_station().numeral == "IV"


def test_class_uses_edition_in_force_that_year():
    store_measurements(make_year_samples(2020, 7) + make_year_samples(2021, 7))
    assert classify_station(2021).numeral == "II"
    amended = Standard.objects.create(
        code="amended",
        valid_from=date(2021, 6, 16),
        classes="Good\nPoor",
        replaces=Standard.objects.get(code="tr-2012"),
    )
    oxygen = Parameter.objects.get(code="DO")
    Criterion.objects.create(standard=amended, parameter=oxygen, group="oxygen", side="lower", first="6,5")
    Assignment.objects.create(standard=amended, scope="default")
    assert (classify_station(2020).numeral, classify_station(2021).numeral) == ("II", "I")


@pytest.mark.parametrize("text", ["", "high", "1,000", "3-2", "6.5-8.5"])
def test_bound_parse_with_invalid_text_raises(text):
    with pytest.raises(ValueError):
        Bound.parse(text, "upper")


def get_change(year):
    pk = Station.objects.get().pk
    return get_class_changes(Station.objects.all(), {pk: year}, StandardSet(), "surface")[pk]


def test_class_after_one_january_visit_stays_that_of_last_year():
    store_measurements(
        make_year_samples(2020, 7)
        + make_year_samples(2020, 1, parameter="TP")
        + make_year_samples(2021, 7, months=[1])
    )
    assert (classify_station().year, classify_station().numeral) == (2020, "IV")
    assert (classify_station(2021).numeral, classify_station(2021).missing) == ("", ("DO", "TP"))
    assert get_change(2021) == 0


def test_class_without_deciding_parameter_is_withheld_for_two_years():
    store_measurements(
        make_year_samples(2020, 1, parameter="TP")
        + [v for y in range(2020, 2024) for v in make_year_samples(y, 7)]
    )
    assert [classify_station(year).numeral for year in range(2020, 2024)] == ["IV", "", "", "II"]


def test_class_without_a_better_parameter_is_given():
    store_measurements(
        make_year_samples(2020, 0.01, parameter="TP")
        + make_year_samples(2020, 7)
        + make_year_samples(2021, 7)
    )
    assert classify_station(2021).numeral == "II"


def test_class_without_most_parameters_is_withheld():
    numbers = {"DO": 9, "TP": 0.01, "T": 10}
    store_measurements([v for code, n in numbers.items() for v in make_year_samples(2020, n, parameter=code)])
    store_measurements(make_year_samples(2021, 10, parameter="T"))
    assert (classify_station(2020).numeral, classify_station(2021).numeral) == ("I", "")


def test_class_of_seasonal_programme_needs_its_usual_season():
    store_measurements([v for year in range(2018, 2021) for v in make_year_samples(year, 5, months=[6, 8])])
    store_measurements(make_year_samples(2021, 9, months=[6]))
    assert [classify_station(year).numeral for year in (2020, 2021)] == ["III", ""]


def test_class_with_one_bad_sample_of_another_parameter_is_worse():
    store_measurements(make_year_samples(2020, 9) + make_year_samples(2020, 5, months=[5], parameter="Hg"))
    assert (classify_station().numeral, classify_station().codes, classify_station().sample_count) == (
        "IV",
        ["Hg"],
        1,
    )


def test_class_change_from_a_missed_summer_is_not_reported():
    store_measurements(
        make_year_samples(2020, 8.5, months=[2, 5, 11]) + make_year_samples(2020, 1, months=[8])
    )
    store_measurements(make_year_samples(2021, 8.5, months=[2, 5, 11]))
    assert (classify_station(2020).numeral, classify_station(2021).numeral, get_change(2021)) == (
        "II",
        "I",
        0,
    )


def test_class_change_from_a_new_parameter_is_not_reported():
    store_measurements(
        make_year_samples(2020, 9) + make_year_samples(2021, 9) + make_year_samples(2021, 1, parameter="TP")
    )
    assert (classify_station(2021).numeral, get_change(2021)) == ("IV", 0)


def test_class_change_in_other_months_of_the_same_quarters_is_reported():
    store_measurements(
        make_year_samples(2020, 9)
        + make_year_samples(2021, 5, months=[1, 4, 7, 10])
        + make_year_samples(2022, 9)
    )
    assert (get_change(2021), get_change(2022)) == (1, -1)
