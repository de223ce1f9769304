"""What `store_release` puts in a database: a little of everything that users store, made through the API."""

from datetime import timedelta
from unittest.mock import patch

import numpy as np
import pandas as pd
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from core.accounts.models import Token, User
from core.jobs.models import Job
from measurements.importing.compaction import compact_deliveries
from tests.support.deployment import make_measurement_csv
from tests.support.measurements import run_jobs

__all__ = ["create_content", "queue_jobs"]

STATION, SONDE = "Ş/1", "Sonde"
LAKE = [f"L{number}" for number in range(8)]
SONDE_HOURS, DELIVERED_HOURS = 12 * 24, 6


def create_client():
    user = User.objects.get_or_create(username="admin", role="admin")[0]
    return Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {Token.issue(user, 'logger')}"})


def post_json(client, route, body):
    response = client.post(f"/api/v1/{route}/", body, "application/json")
    assert response.status_code in (201, 202), response.text
    return response.json()


def upload_file(client, text, **fields):
    file = SimpleUploadedFile("values.csv", text.encode())
    response = client.post("/api/v1/imports/", {"file": file, **fields})
    assert response.status_code == 202, response.text
    return response.json()["id"]


def run_job(job_id):
    run_jobs()
    assert not (failed := Job.objects.filter(status="failed")), failed.values("kind", "error")
    return Job.objects.get(pk=job_id).result


def create_content():
    client = create_client()
    positions = np.random.default_rng(0).random((len(LAKE), 2)).round(3) + np.array([38, 31])
    stations = pd.DataFrame(positions, pd.Index(LAKE, name="code"), ["latitude", "longitude"])
    run_job(upload_file(client, stations.to_csv(), kind="stations"))
    for text in (
        make_measurement_csv([STATION], 72).decode(),
        make_measurement_csv([STATION], 73).decode(),  # revises values
        make_measurement_csv(LAKE, 1, parameters=["T"]).decode(),
        f"station,date,parameter,value\n{STATION},2020-01-02,NO2-N,<0.01\n{STATION},2020-01-02,pH,77",
    ):
        run_job(upload_file(client, text))
    batch_id = run_job(upload_file(client, f"station,date,parameter,value\n{STATION},2020-02-02,pH,7"))[
        "import"
    ]
    run_job(post_json(client, f"imports/{batch_id}/undo", {})["id"])
    create_sonde(client)
    for family in ("narx", "ar", "anfis"):
        run_job(post_json(client, "models", {"station": STATION, "family": family})["id"])
    run_job(start_analyses(client))


def create_sonde(client):
    """A record with a dropout, weather forecasts, and deliveries that start an alert and are compacted."""
    times = pd.date_range(end=timezone.now(), periods=SONDE_HOURS, freq="h").floor("h")
    noise = np.random.default_rng(1).normal(0, 0.05, len(times))
    values = (
        (np.linspace(8, 3, len(times)) + 0.8 * np.sin(times.hour * np.pi / 12) + noise).to_numpy().round(2)
    )
    values[100] = 0
    dates = times.map(pd.Timestamp.isoformat)
    readings = pd.DataFrame({"station": SONDE, "date": dates, "parameter": "DO", "value": values})
    run_job(upload_file(client, readings[:-DELIVERED_HOURS].to_csv(index=False)))
    today = timezone.now().date()
    weather = f"station,issued,date,parameter,value,unit\n{SONDE},{today},{today + timedelta(1)},AirT,30,degC"
    run_job(upload_file(client, weather, kind="forecasts"))
    for kind in ("observed", "forecast"):
        post_json(client, "alert-rules", {"kind": kind, "threshold": 4.5, "stations": [SONDE]})
    post_json(client, "sources", {"kind": "url", "url": "https://logger.example/a.csv", "is_enabled": False})
    for index, reading in enumerate(readings[-DELIVERED_HOURS:].to_dict("records")):
        post_json(client, "measurements", [reading | {"unit": "mg/L"}])
        run_jobs()
        if index == DELIVERED_HOURS // 2:
            with patch("django.utils.timezone.now", return_value=timezone.now() + timedelta(days=3)):
                compact_deliveries()
    run_job(start_correction(client))


def start_correction(client):
    body = {"kind": "rescale_values", "station": SONDE, "parameter": "DO", "factor": 1, "offset": 0.1}
    day = (timezone.now() - timedelta(hours=SONDE_HOURS - 24)).date()
    return post_json(client, "corrections", body | {"since": day, "until": day, "reason": "Calibration"})[
        "id"
    ]


def start_analyses(client):
    """Return the id of the last job."""
    for route, body in (
        ("forecasts", {"station": STATION, "model": "ar"}),
        ("sweeps", {"stations": [STATION], "vary": {"hidden": [1, 2]}}),
        ("rankings", {"station": STATION}),
        ("rounds", {"stations": LAKE}),
        ("surfaces", {"stations": LAKE, "parameter": "T"}),
        ("alert-rules/replay", {"kind": "observed", "threshold": 4}),
    ):
        job_id = post_json(client, route, body)["id"]
    return job_id


def queue_jobs():
    client = create_client()
    post_json(
        client, "measurements", [{"station": STATION, "date": "2021-01-01", "parameter": "DO", "value": 9}]
    )
    start_analyses(client)
    start_correction(client)
    post_json(client, "models", {"station": STATION, "family": "ar"})
    upload_file(client, "station,date,parameter,value\nQueued,2020-01-01,DO,7")
    upload_file(client, "station,date,parameter,value\nPreviewed,2020-01-01,DO,7", dry_run="true")
    upload_file(client, "code,name\nL0,Shore", kind="stations")
