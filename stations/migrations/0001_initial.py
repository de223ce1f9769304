import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

import stations.models
import stations.zones


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Basin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200, unique=True, verbose_name="name")),
            ],
            options={
                "verbose_name": "basin",
                "verbose_name_plural": "basins",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Station",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=200, unique=True, verbose_name="code")),
                ("name", models.CharField(blank=True, max_length=300, verbose_name="name")),
                (
                    "latitude",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(-90),
                            django.core.validators.MaxValueValidator(90),
                        ],
                        verbose_name="latitude",
                    ),
                ),
                (
                    "longitude",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(-180),
                            django.core.validators.MaxValueValidator(180),
                        ],
                        verbose_name="longitude",
                    ),
                ),
                (
                    "elevation",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(-500),
                            django.core.validators.MaxValueValidator(7000),
                        ],
                        verbose_name="elevation (m)",
                    ),
                ),
                (
                    "water_body_type",
                    models.CharField(blank=True, max_length=100, verbose_name="type of water body"),
                ),
                ("water_body", models.CharField(blank=True, max_length=200, verbose_name="water body")),
                (
                    "order",
                    models.FloatField(
                        blank=True,
                        help_text="Rises from upstream to downstream.",
                        null=True,
                        verbose_name="order along the river",
                    ),
                ),
                (
                    "time_zone",
                    models.CharField(
                        default=stations.models.get_default_zone,
                        help_text="Days are cut in this zone: a name such as Europe/Istanbul, or +03:00.",
                        max_length=64,
                        validators=[stations.zones.validate_zone],
                        verbose_name="time zone",
                    ),
                ),
                (
                    "basin",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="stations",
                        to="stations.basin",
                        verbose_name="basin",
                    ),
                ),
            ],
            options={
                "verbose_name": "station",
                "verbose_name_plural": "stations",
            },
        ),
    ]
