"""The stations as GIS clients read them."""

import json
import subprocess

import pytest
from owslib.ogcapi.features import Features

from stations.models import Station
from tests.support.servers import Installation
from tests.support.services import require_executable

ITEMS = "/ogc/collections/stations/items"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("ogc"), WATERQUALITY_DEMO="1")
    with installation.serve("--demo") as server:
        yield f"{server.address}/ogc/", f"Bearer {installation.run('create_token', 'demo').stdout.strip()}"


def test_owslib_reads_the_collection_a_box_and_one_station(service):
    client = Features(service[0], headers={"Authorization": service[1]})
    assert client.feature_collections() == ["stations"]
    assert any(name.endswith("/conf/core") for name in client.conformance()["conformsTo"])
    assert "/collections/stations/items" in client.api()["paths"]
    inside = client.collection_items("stations", bbox=[30.55, 38, 30.8, 39])["features"]
    assert [feature["id"] for feature in inside] == ["AK2", "AK3"]
    station = client.collection_item("stations", "AK2")["properties"]
    assert station["class"] == "IV" and station["do"] > 0 and 0.5 < station["risk"] <= 1


def test_gdal_reads_every_station_page_by_page(service):
    options = ["--config", "GDAL_HTTP_HEADERS", f"Authorization: {service[1]}", "-oo", "PAGE_SIZE=3"]
    command = [require_executable("ogrinfo"), "-al", *options, f"OAPIF:{service[0]}"]
    text = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert text.count("POINT (") == 10
    assert "risk: Real" in text and "name (String) = Araplı Deresi" in text


def test_items_without_token_return_401(river, client, api):
    assert client.get(ITEMS).status_code == 401
    assert json.loads(api().get(ITEMS).content)["numberMatched"] == 3


@pytest.mark.parametrize(
    "query",
    [
        "bbox=1,2,3",
        "bbox=0,0,10,200",
        "bbox=-181,0,0,1",
        "bbox=0,0,nan,1",
        "limit=0",
        "datetime=soon",
        "colour=red",
    ],
)
def test_items_with_invalid_query_return_400_naming_parameter(api, query):
    response = api().get(f"{ITEMS}?{query}")
    assert response.status_code == 400 and query.split("=")[0] in response.text


def test_bbox_keeps_stations_without_a_position(api):
    for code, position in {"inside": 1, "outside": 5, "unlocated": None}.items():
        Station.objects.create(code=code, latitude=position, longitude=position)
    features = json.loads(api().get(ITEMS, {"bbox": "0,0,2,2"}).content)["features"]
    assert [feature["id"] for feature in features] == ["inside", "unlocated"]
