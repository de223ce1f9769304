import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("laboratory", "0001_initial"),
        ("measurements", "0004_flags_and_amendments"),
        ("stations", "0002_station_alias"),
    ]

    operations = [
        migrations.CreateModel(
            name="Ranking",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "layer",
                    models.CharField(choices=[("surface", "Surface"), ("bottom", "Bottom")], max_length=10),
                ),
                ("report", models.JSONField()),
                ("created_at", models.DateTimeField()),
                (
                    "parameter",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="measurements.parameter"
                    ),
                ),
                (
                    "station",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="stations.station"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReservoirStudy",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("request", models.JSONField()),
                ("report", models.JSONField()),
                ("created_at", models.DateTimeField()),
                (
                    "station",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, to="stations.station"
                    ),
                ),
            ],
        ),
    ]
