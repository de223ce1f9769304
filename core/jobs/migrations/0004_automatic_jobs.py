from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_refresh_jobs(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """The refresh of forecasts was the only automatic job of 0.1.0."""
    jobs = apps.get_model("jobs", "Job").objects.using(schema_editor.connection.alias)
    jobs.filter(kind="forecasting.refresh").update(is_automatic=True)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_start_time_and_deduplication")]

    operations = [
        migrations.AddField("job", "is_automatic", models.BooleanField(default=False)),
        migrations.AddIndex("job", models.Index(fields=["kind", "deduplication_key"], name="job_kind")),
        migrations.RunPython(mark_refresh_jobs, migrations.RunPython.noop),
    ]
