"""The bulletin's classes, the span of years, the river profile and the comparison."""

import io

import pandas as pd

from stations.models import Basin, Station
from tests.support.measurements import make_measurement, make_seasonal_measurements, store_measurements


def make_year_samples(station, year, number, parameter="DO"):
    days = (f"{year}-{month:02}-15" for month in range(1, 13))
    return [make_measurement(day, number, station=station, parameter=parameter) for day in days]


def get_class_counts(response):
    return {numeral: count for _style, numeral, _name, count in response.context["counts"] if count}


def test_bulletin_after_a_january_visit_counts_the_classes_on_its_map(viewer):
    for index, code in enumerate("AB"):
        Station.objects.create(code=code, latitude=40 + index, longitude=30)
        store_measurements(
            make_year_samples(code, 2020, 7)
            + make_year_samples(code, 2021, 7)
            + make_year_samples(code, 2021, 1, "TP")
        )
    store_measurements([make_measurement("2022-01-10", 7, station="A")])
    bulletin = viewer.get("/bulletin/")
    assert get_class_counts(bulletin) == get_class_counts(viewer.get("/classes/")) == {"IV": 2}
    assert [point[5] for point in bulletin.context["map"]["points"]] == ["IV", "IV"]
    assert "than the year before" not in bulletin.text and '<td class="num">12</td>' in bulletin.text

    earlier = viewer.get("/bulletin/", {"year": 2020})
    assert get_class_counts(earlier) == {"II": 2}
    assert [point[5] for point in earlier.context["map"]["points"]] == ["II", "II"]
    assert "Too few samples for a class" in viewer.get("/bulletin/", {"year": 2022, "station": "A"}).text


def test_bulletin_names_a_real_change_of_class(viewer):
    store_measurements([row for code in "AB" for row in make_year_samples(code, 2020, 7)])
    store_measurements(make_year_samples("A", 2021, 9) + make_year_samples("B", 2021, 5))
    assert viewer.get("/bulletin/").context["points"] == [
        "The class is worse than the year before at: B.",
        "The class is better than the year before at: A.",
    ]
    assert "In 2021, the class was worse" in viewer.get("/bulletin/", {"year": 2021}).text


def test_trends_over_a_span_omit_a_closed_station(viewer):
    store_measurements(
        [row for year in range(1990, 1999) for row in make_year_samples("CLOSED", year, 1999 - year)]
    )
    store_measurements(make_seasonal_measurements("OPEN", start="2011-01-01"))
    [(station, trend_summary)] = viewer.get("/trends/", {"span": 5}).context["page"]
    assert (station.code, trend_summary.trend.first_year, trend_summary.trend.last_year) == (
        "OPEN",
        2016,
        2020,
    )
    assert [station.code for station, _summary in viewer.get("/trends/").context["page"]] == [
        "OPEN",
        "CLOSED",
    ]
    assert "Nothing was measured in these years" in viewer.get("/trends/CLOSED/", {"span": 5}).text


def test_trends_over_five_years_survive_a_new_years_first_value(viewer):
    store_measurements(
        [*make_seasonal_measurements("A", start="2011-01-01"), make_measurement("2021-01-05", 8, station="B")]
    )
    assert viewer.get("/trends/", {"span": 5}).context["page"][0][1].trend.periods == 59


def test_profile_keeps_water_bodies_apart_and_opens_on_the_linked_station(viewer):
    basin = Basin.objects.create(name="Basin")
    for order, code in enumerate(("A1", "A2", "B1", "B2"), 1):
        Station.objects.create(code=code, basin=basin, water_body=f"River {code[0]}", order=order)
        store_measurements(make_year_samples(code, 2020, 8))

    def get_codes(**query):
        return [station.code for station in viewer.get("/profile/", query).context["profile"].stations]

    assert get_codes() == ["A1", "A2"]
    assert get_codes(station="B2") == get_codes(q="B1") == get_codes(course="Basin · River B") == ["B1", "B2"]


def test_profile_does_not_join_unnamed_rivers_with_repeated_orders(viewer):
    for code, order in {"A1": 1, "A2": 2, "B1": 1, "B2": 2}.items():
        Station.objects.create(code=code, order=order)
    assert viewer.get("/profile/").context["courses"] == []


def test_comparison_has_an_axis_per_parameter_and_downloads_its_years(viewer):
    store_measurements(make_seasonal_measurements() + make_seasonal_measurements(parameter="TP"))
    query = {"stations": "S1", "parameters": ["DO", "TP"], "span": 5}
    response = viewer.get("/compare/", query)
    assert [trace["yaxis"] for trace in response.context["figure"]["data"]] == ["y", "y2"]
    assert "/compare.csv?" in response.text
    rows = pd.read_csv(io.BytesIO(b"".join(viewer.get("/compare.csv", query).streaming_content)))
    assert (len(rows), rows["date"].min()) == (120, "2015-01-15")
