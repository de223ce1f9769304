import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from assessment.models import MapLayer
from measurements.models import Series
from stations.models import Station
from tests.support.measurements import make_measurement, store_measurements


def get_listed_codes(client, **query):
    return [row[0].station.code for row in client.get("/", query).context["rows"]]


def test_overview_ranks_by_risk_at_requested_threshold(river, viewer):
    assert get_listed_codes(viewer) == ["SAG", "LOW", "UP"]
    assert viewer.get("/").context["headline"].likely_count == 1
    assert viewer.get("/", {"threshold": 15}).context["headline"].likely_count == 3


@pytest.mark.parametrize("search_text", ["arapli", "ARAPLI", "araplı der", "ARAPLİ"])
def test_search_ignores_case_and_accents(river, viewer, search_text):
    assert get_listed_codes(viewer, q=search_text) == ["UP"]


def test_overview_applies_filters_and_rejects_invalid_ones(river, viewer):
    Station.objects.filter(code="LOW").update(water_body="Eber")
    assert get_listed_codes(viewer, water_body="Eber", basin="Akarçay") == ["LOW"]
    assert "There is no basin “Nile”" in viewer.get("/", {"basin": "Nile"}).text
    assert viewer.get("/", {"threshold": "nan"}).status_code == 400


@pytest.mark.parametrize("page", ["", "classes/", "trends/", "profile/", "compare/", "bulletin/"])
def test_page_with_empty_database_links_to_import(admin, page):
    assert "Import a file" in admin.get(f"/{page}").text


def test_profile_names_station_with_minimum(river, viewer):
    assert "is lowest at Şeker Fabrikası" in viewer.get("/profile/").context["sentence"]


def test_plausibility_page_shows_season_saturation_and_neighbours(river, viewer):
    day = Series.objects.first().last_day
    store_measurements(
        [make_measurement(day, 1.13, station="UP"), make_measurement(day, 10, station="UP", parameter="T")]
    )
    context = viewer.get("/check/UP/").context
    assert context["range_category"] == "lowest"
    assert context["saturation"]["share"] == pytest.approx(0.1, abs=0.001)
    assert [neighbour.station.code for neighbour in context["neighbours"]] == ["SAG", "LOW"]


def test_comparison_adds_station_by_partial_name(river, viewer):
    response = viewer.get("/compare/", {"stations": "UP", "add": "seker"}, follow=True)
    assert response.redirect_chain == [("/compare/?stations=UP&stations=SAG", 302)]
    assert len(response.context["rows"]) == 2


def test_bulletin_names_stations_with_low_forecast(river, viewer):
    assert "likely to fall below the threshold at: Şeker Fabrikası." in viewer.get("/bulletin/").text
    assert "The oxygen forecast" in viewer.get("/bulletin/", {"station": "SAG"}).text


def test_map_layer_upload_accepts_degrees_and_rejects_metres(admin):
    def add_layer(coordinates):
        file = SimpleUploadedFile("r.geojson", b'{"type":"LineString","coordinates":%s}' % coordinates)
        return admin.post("/admin/assessment/maplayer/add/", {"name": "Rivers", "file": file})

    assert "WGS 84 (EPSG:4326)" in add_layer(b"[[500000,4200000],[500100,4200100]]").text
    add_layer(b"[[30,38],[31,38.5]]")
    shapes = admin.get(MapLayer.objects.get().get_absolute_url()).json()["geometries"]
    assert shapes == [{"type": "LineString", "coordinates": [[30, 38], [31, 38.5]]}]


def test_pages_with_sparse_stations_render_every_variable(admin):
    Station.objects.create(code="EMPTY", latitude=40, longitude=30)
    store_measurements(
        [
            make_measurement("2020-01-01", 5, station="ONE"),
            make_measurement("2020-01-01", 0.1, station="NO-OXYGEN", parameter="TP"),
        ]
    )
    urls = ["/", "/classes/", "/trends/", "/profile/", "/compare/", "/bulletin/", "/bulletin/?year=2020"]
    for code in ("EMPTY", "ONE", "NO-OXYGEN"):
        urls += [f"/{page}/{code}/" for page in ("stations", "check", "classes", "trends")]
        urls += [f"/{page}/?station={code}" for page in ("bulletin", "compare", "classes")]
    for url in urls:
        assert admin.get(url).status_code == 200, url
