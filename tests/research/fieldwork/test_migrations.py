"""The rounds and surfaces that 0.1.0 stored in `Job.result`, after an upgrade."""

import json

from django.db.migrations.executor import MigrationExecutor

from waterquality.database import sqlite

RELEASE_STATE = [("jobs", "0001_initial"), ("measurements", "0001_initial"), ("stations", "0001_initial")]
STATION = {"code": "A", "name": "Eber", "latitude": 38.6, "longitude": 31.1}
START = {"code": None, "name": "Başlangıç", "latitude": 38.7, "longitude": 31.1}
BANDS = {"type": "FeatureCollection", "features": []}
ROUND_RESULT = {
    "stops": [stop | {"straight_km_to_next": 11.12} for stop in (START, STATION)],
    "straight_km": 22.24,
    "network": "elastic",
    "polished": True,
    "unpolished_straight_km": {"elastic": 22.24},
}
SURFACE_RESULT = {
    "parameter": "DO",
    "layer": "surface",
    "first_day": "2019-07-03",
    "last_day": "2020-07-01",
    "omitted": ["B"],
    "stations": [STATION | {"value": 7.5, "days": 2, "left_out": {"perceptron": 7.25, "polynomial": 7.75}}],
    "places": 1,
    "mean_rmse": 1.5,
    "levels": [7.0, 8.0],
    "surfaces": [
        {"method": "perceptron", "size": 4, "rmse": 1.6, "bands": None},
        {"method": "polynomial", "size": 1, "rmse": 0.25, "bands": BANDS},
    ],
    "withheld": None,
}
WITHHELD_RESULT = SURFACE_RESULT | {"surfaces": SURFACE_RESULT["surfaces"][:1], "withheld": "Yüzey çizilmedi"}
FETCH_SCRIPT = """
import json, sys
from django.test import Client
client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.create(username="reader", role="viewer"))
responses = [client.get(path) for path in json.load(sys.stdin)]
print(json.dumps([[response.status_code, response.text] for response in responses]))
"""


def write_release_database(database):
    apps = MigrationExecutor(database).migrate(RELEASE_STATE).apps
    apps.get_model("measurements", "Parameter").objects.using(database.alias).create(code="DO", unit="mg/L")
    for pk, kind, status, result in [
        (7, "round", "succeeded", ROUND_RESULT),
        (8, "round", "failed", {}),
        (12, "surface", "succeeded", SURFACE_RESULT),
        (13, "surface", "succeeded", WITHHELD_RESULT),
    ]:
        apps.get_model("jobs", "Job").objects.using(database.alias).create(
            pk=pk,
            kind=f"fieldwork.{kind}",
            arguments={"method": "elastic"} if kind == "round" else {},
            title="Türkçe başlık",
            language="tr",
            status=status,
            result=result,
            finished_at="2026-01-02T03:04Z",
        )


def test_migration_serves_job_results_under_the_same_ids(installation, tmp_path, django_db_blocker):
    backup = tmp_path / "backup.sqlite3"
    with django_db_blocker.unblock(), sqlite.create_database_atomically(backup) as database:
        write_release_database(database)
    installation.run("restore", backup)
    expected = {
        "/fieldwork/rounds/7/": (200, "22.2 km", "Sampling round of 2 stops", "Elastic net", "2 Jan 2026"),
        "/fieldwork/rounds/7.gpx": (200, "<name>Start</name>", "<desc>Eber</desc>"),
        "/fieldwork/rounds/8/": (404,),
        "/fieldwork/surfaces/12/": (200, "2019-07-03 to 2020-07-01", "7.25", "in this period: B."),
        "/fieldwork/surfaces/12/polynomial.geojson": (200, json.dumps(BANDS)),
        "/fieldwork/surfaces/13/": (200, "No surface is drawn"),
        "/api/v1/jobs/7/": (200, '"network":"elastic"', "Başlangıç"),
    }
    output = installation.run("shell", "-v", "0", "-c", FETCH_SCRIPT, input=json.dumps(list(expected))).stdout
    for (path, (expected_status, *fragments)), (status, text) in zip(
        expected.items(), json.loads(output), strict=True
    ):
        assert status == expected_status, path
        assert [fragment for fragment in fragments if fragment not in text] == [], path
