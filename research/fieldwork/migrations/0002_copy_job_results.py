"""Copy the rounds and surfaces that 0.1.0 stored in `Job.result`, each under its job's id."""

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

CHUNK_SIZE = 20  # a surface's GeoJSON can be large


def copy_job_results(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    database = schema_editor.connection.alias
    jobs = apps.get_model("jobs", "Job").objects.using(database).filter(status="succeeded").defer("curves")
    rounds = apps.get_model("fieldwork", "Round").objects.using(database)
    surfaces = apps.get_model("fieldwork", "Surface").objects.using(database)
    for job in jobs.filter(kind="fieldwork.round").iterator(CHUNK_SIZE):
        rounds.create(
            pk=job.pk,
            finished_at=job.finished_at,
            method=job.arguments["method"],
            network=job.result["network"],
            polished=job.result["polished"],
            straight_km=job.result["straight_km"],
            unpolished_straight_km=job.result["unpolished_straight_km"],
            # The name of a starting position is translated text.
            stops=[stop if stop["code"] else stop | {"name": ""} for stop in job.result["stops"]],
        )
    for job in jobs.filter(kind="fieldwork.surface").iterator(CHUNK_SIZE):
        surfaces.create(
            pk=job.pk,
            finished_at=job.finished_at,
            parameter_code=job.result["parameter"],
            layer=job.result["layer"],
            first_day=job.result["first_day"],
            last_day=job.result["last_day"],
            omitted=job.result["omitted"],
            stations=job.result["stations"],
            site_count=job.result["places"],
            mean_rmse=job.result["mean_rmse"],
            levels=job.result["levels"],
            fits=job.result["surfaces"],
        )


class Migration(migrations.Migration):
    dependencies = [("fieldwork", "0001_initial"), ("jobs", "0001_initial")]
    operations = [migrations.RunPython(copy_job_results)]
