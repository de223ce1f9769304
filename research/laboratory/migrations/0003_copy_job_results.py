"""Copy rankings and reservoir studies from `Job.result` to their tables, keeping the job ids."""

from urllib.parse import parse_qsl

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def copy_job_results(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    alias = schema_editor.connection.alias
    jobs = apps.get_model("jobs", "Job").objects.using(alias).filter(status="succeeded")
    station_ids = dict(apps.get_model("stations", "Station").objects.using(alias).values_list("code", "pk"))
    parameter_ids = dict(
        apps.get_model("measurements", "Parameter").objects.using(alias).values_list("code", "pk")
    )

    rankings = apps.get_model("laboratory", "Ranking").objects.using(alias)
    for job in jobs.filter(kind="laboratory.ranking").iterator():
        series = dict(parse_qsl(job.result["series"]))
        if series["station"] not in station_ids or series["parameter"] not in parameter_ids:
            continue  # no page can show the ranking of a deleted series
        report = {key: value for key, value in job.result.items() if key not in ("series", "page")}
        # A job holds only the translated text of each reason, without its code.
        report["absent"] = {model: ["verbatim", {"text": text}] for model, text in report["absent"].items()}
        rankings.create(
            id=job.pk,
            station_id=station_ids[series["station"]],
            parameter_id=parameter_ids[series["parameter"]],
            layer=series["layer"],
            report=report,
            created_at=job.finished_at,
        )

    studies = apps.get_model("laboratory", "ReservoirStudy").objects.using(alias)
    for job in jobs.filter(kind="laboratory.reservoir").iterator():
        studies.create(
            id=job.pk,
            station_id=station_ids.get(job.arguments["station"]),
            request=job.arguments,
            report={key: value for key, value in job.result.items() if key != "page"},
            created_at=job.finished_at,
        )


class Migration(migrations.Migration):
    dependencies = [("laboratory", "0002_ranking_and_reservoir_study")]
    operations = [migrations.RunPython(copy_job_results, migrations.RunPython.noop)]
