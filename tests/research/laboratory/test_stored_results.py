"""Rankings and reservoir studies in their tables, and job arguments and results of version 0.1.0."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone, translation

from core.jobs.models import Job
from forecasting.models import SavedModel
from research.laboratory.models import Ranking, ReservoirStudy
from research.laboratory.studies.ranking import format_exclusions
from research.laboratory.studies.reservoir import RESERVOIR_METRICS
from tests.support.measurements import run_jobs

pytestmark = pytest.mark.usefixtures("river")
RANKING_ROW = {"model": "ar", "verdict": "better", "rmse_by_lead": [0.5]} | dict.fromkeys(
    ("rmse", "ratio", "mae", "nse", "pinball", "coverage"), 0.5
)
RANKING_RESULT = {
    "frequency": "monthly",
    "horizon": 1,
    "origins": 12,
    "periods": 12,
    "first_period": "2020-01-01",
    "last_period": "2020-12-01",
    "models": [RANKING_ROW],
    "absent": {"thesis": "Stored 100% as text."},
    "series": "station=a%2Fb+2&parameter=DO&layer=surface",
    "page": "/laboratory/ranking/a%2Fb%202/?parameter=DO&layer=surface&job=41",
}
RESERVOIR_RESULT = {
    "rows": [
        {"model": model, "k": delay, "rules": None} | dict.fromkeys(RESERVOIR_METRICS, 0.5)
        for model, delay in (("persistence", None), ("regression", 0))
    ],
    "best": 1,
    "subsets": {subset: ["2020-01-01", "2020-01-02"] for subset in ("training", "validation", "test")},
    "latest": {"days": ["2020-01-02"], "observed": [1.0], "estimated": [1.5]},
    "page": "/laboratory/reservoir/42/",
}


def create_finished_job(pk, kind, result, status="succeeded", **arguments):
    return Job.objects.create(
        pk=pk, kind=kind, result=result, status=status, arguments=arguments, finished_at=timezone.now()
    )


def run_data_migration():
    apps = MigrationLoader(connection).project_state().apps
    migration = import_module("research.laboratory.migrations.0003_copy_job_results")
    migration.copy_job_results(apps, SimpleNamespace(connection=connection))


def test_migration_ranking_keeps_address_after_job_is_deleted(viewer, api):
    job = create_finished_job(41, "laboratory.ranking", RANKING_RESULT)
    create_finished_job(42, "laboratory.ranking", {}, status="failed")
    create_finished_job(
        43, "laboratory.ranking", RANKING_RESULT | {"series": "station=X&parameter=DO&layer=surface"}
    )
    run_data_migration()
    assert api().get("/api/v1/jobs/41/").json()["result"] == RANKING_RESULT
    Job.objects.all().delete()
    ranking = Ranking.objects.get()
    assert (ranking.pk, ranking.station.code, ranking.created_at) == (41, "a/b 2", job.finished_at)
    page = viewer.get(ranking.get_absolute_url())
    assert [row["model"] for row in page.context["rows"]] == ["ar"]
    assert "Stored 100% as text." in page.text


@pytest.mark.parametrize("station", ["S1", "deleted"])
def test_migration_reservoir_study_keeps_address_after_job_is_deleted(viewer, station):
    create_finished_job(42, "laboratory.reservoir", RESERVOIR_RESULT, station=station, release="T")
    run_data_migration()
    Job.objects.all().delete()
    page = viewer.get(RESERVOIR_RESULT["page"])
    assert page.context["best"]["model"] == "regression"
    assert f"Reservoir study of {station}" in page.text
    assert ReservoirStudy.objects.get().pk == 42


def test_ranking_exclusion_is_formatted_in_active_language():
    report = {"absent": {"thesis": ["too-few-origins", {"count": 3, "most": 40}]}}
    english = format_exclusions(report)["thesis"]
    with translation.override("tr"):
        turkish = format_exclusions(report)["thesis"]
    assert english != turkish
    assert ("40" in english, "40" in turkish) == (True, True)


def test_training_job_with_0_1_0_arguments_saves_model():
    recipe = {
        "station": "S1",
        "parameter": "DO",
        "layer": "surface",
        "frequency": "quarterly",
        "family": "ar",
        "config": {},
        "name": "Queued",
    }
    Job.objects.create(kind="laboratory.train", arguments={"recipe": recipe}, language="en")
    run_jobs()
    model = SavedModel.objects.get()
    assert (model.name, model.station.code, model.frequency) == ("Queued", "S1", "quarterly")
