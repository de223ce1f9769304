"""One of everything that an address can name, made through the API."""

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from alerts.models import Episode, Rule
from assessment.models import MapLayer
from core.accounts.models import Token, User
from core.jobs.models import Job
from forecasting.models import Forecast
from measurements.models import ImportBatch, Measurement, Original, Parameter
from sources.models import Source
from standards.models import Standard
from stations.models import Basin, Station
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)

CODE = "A/1 ç."
OWNER = "admin-script"  # the user of the client that makes it all
LAKE = [f"L{number}" for number in range(8)]


def create_sample_objects(admin):
    """`admin` is an API client. Returns the key of each thing, by a name for it."""

    def run_api_job(path, body, content_type="application/json"):
        response = admin.post(
            f"/api/v1/{path}/", body, **({"content_type": content_type} if content_type else {})
        )
        assert response.status_code == 202, response.text
        run_jobs()
        job = Job.objects.get(pk=response.json()["id"])
        assert job.status == "succeeded", job.error
        return job

    _store_values()
    upload = SimpleUploadedFile("visit.csv", f"station,date,parameter,value\n{CODE},2013-01-02,pH,7".encode())
    script = User.objects.create_user("script")
    Token.issue(script, "spare")
    rule = Rule.objects.create(kind="silence", parameter=Parameter.objects.get(code="DO"), is_active=False)
    episode_fields = {"station": Station.objects.get(code=CODE), "started_at": timezone.now()}
    return {
        "station": CODE,
        "rule": rule.pk,
        "alert": Episode.objects.create(rule=rule, **rule.get_condition_fields(), **episode_fields).pk,
        "import": run_api_job("imports", {"file": upload}, None).result["import"],
        "correction": ImportBatch.objects.create(
            name="Remove values",
            kind="correction",
            state="published",
            report={"reason": "A faulty sensor", "value_count": 1},
        ).pk,
        "original": Original.objects.get(is_report=False).pk,
        "value": Measurement.objects.earliest("id").pk,
        "forecast": Forecast.objects.get(station__code=CODE, status="current").pk,
        "model": run_api_job("models", {"station": CODE, "family": "ar"}).result["model"],
        "rival": run_api_job("models", {"station": CODE, "family": "ar", "name": "Rival"}).result["model"],
        "sweep": run_api_job("sweeps", {"stations": [CODE], "vary": {"hidden": [1, 2]}}).result["sweep"],
        "reservoir": run_api_job("reservoir-studies", {"station": "dam", "longest_delay": 0}).pk,
        "round": run_api_job("rounds", {"stations": LAKE}).pk,
        "surface": run_api_job("surfaces", {"stations": LAKE, "parameter": "T"}).pk,
        "job": Job.objects.create(title="Waiting", user=script).pk,
        "layer": MapLayer.objects.create(
            name="Rivers", geojson='{"type":"FeatureCollection","features":[]}'
        ).pk,
        "source": Source.objects.create(kind="folder", name="Loggers", interval_minutes=15).pk,
        "standard": Standard.objects.create(code="own", name="Own", valid_from="2020-01-01").code,
        "user": script.pk,
        "token": script.tokens.get().pk,
    }


def _store_values():
    random, basin = np.random.default_rng(0), Basin.objects.create(name="Akarçay")
    values = make_seasonal_measurements(CODE, months=72) + make_seasonal_measurements(
        CODE, parameter="T", months=72, seed=1
    )
    for code, (east, north) in zip([CODE, *LAKE], random.random((9, 2)), strict=True):
        Station.objects.create(code=code, longitude=31 + east, latitude=38 + north, basin=basin)
        values.append(make_measurement("2015-06-01", 4 + 5 * east, station=code, parameter="T"))
    for day in np.datetime64("2015-01-01") + np.arange(220).astype("timedelta64[D]"):
        for parameter in ("release", "inflow", "storage"):
            values.append(make_measurement(day, random.uniform(5, 9), station="dam", parameter=parameter))
    store_measurements(values)
