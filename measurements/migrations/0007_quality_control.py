import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def exempt_stored_measurements(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    alias = schema_editor.connection.alias
    measurements = apps.get_model("measurements", "Measurement").objects.using(alias)
    if last_id := measurements.aggregate(last_id=models.Max("pk"))["last_id"]:
        apps.get_model("measurements", "QcExemption").objects.using(alias).create(last_measurement_id=last_id)


class Migration(migrations.Migration):
    dependencies = [
        ("measurements", "0006_input_forecasts"),
        ("stations", "0002_station_alias"),
    ]

    operations = [
        migrations.CreateModel(
            name="QcExemption",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("last_measurement_id", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="QcEnrollment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="measurements.importbatch",
                    ),
                ),
                (
                    "station",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="stations.station"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="QcOverride",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("minimum", models.FloatField(null=True)),
                ("maximum", models.FloatField(null=True)),
                ("spike_threshold", models.FloatField(null=True)),
                ("rate_of_change_threshold", models.FloatField(null=True)),
                ("flat_line_hours", models.FloatField(null=True)),
                ("tests", models.JSONField(default=dict)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="measurements.importbatch",
                    ),
                ),
                (
                    "parameter",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="measurements.parameter",
                    ),
                ),
                (
                    "station",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stations.station",
                    ),
                ),
            ],
        ),
        migrations.RunPython(exempt_stored_measurements, migrations.RunPython.noop),
    ]
