import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("forecasting", "0001_initial"),
        ("measurements", "0003_series_completeness"),
        ("stations", "0002_station_alias"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="IssuingModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "layer",
                    models.CharField(
                        choices=[("surface", "Surface"), ("bottom", "Bottom")],
                        default="surface",
                        max_length=10,
                    ),
                ),
                ("statistic", models.CharField(default="mean", max_length=10)),
                (
                    "frequency",
                    models.CharField(
                        blank=True,
                        choices=[("daily", "Daily"), ("monthly", "Monthly"), ("quarterly", "Quarterly")],
                        max_length=10,
                    ),
                ),
                ("horizon", models.IntegerField(null=True)),
                ("model", models.CharField(default="auto", max_length=30)),
                ("config", models.JSONField(default=dict)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="forecast",
            name="one_latest_forecast",
        ),
        migrations.RemoveConstraint(
            model_name="savedmodel",
            name="one_issuing_model",
        ),
        migrations.AddField(
            model_name="forecast",
            name="data_read_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="forecast",
            name="is_reissue",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="forecast",
            name="is_restored",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="forecast",
            name="low_event_count",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="forecast",
            name="missed_event_count",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="forecast",
            name="revision",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="forecast",
            name="statistic",
            field=models.CharField(default="mean", max_length=10),
        ),
        migrations.AddField(
            model_name="forecast",
            name="status",
            field=models.CharField(
                choices=[
                    ("current", "Current"),
                    ("alternate", "Alternate"),
                    ("superseded", "Superseded"),
                    ("trial", "Trial"),
                ],
                default="trial",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="forecast",
            name="unsampled_leads",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="forecast",
            name="verdict_leads",
            field=models.JSONField(default=list),
        ),
        migrations.AddIndex(
            model_name="forecast",
            index=models.Index(fields=["status", "layer", "parameter", "station"], name="forecast_status"),
        ),
        migrations.AddConstraint(
            model_name="forecast",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "current")),
                fields=("station", "parameter", "layer", "statistic"),
                name="one_current_forecast",
            ),
        ),
        migrations.AddConstraint(
            model_name="forecast",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ("current", "alternate"))),
                fields=("station", "parameter", "layer", "statistic", "frequency"),
                name="one_served_forecast_per_frequency",
            ),
        ),
        migrations.AddField(
            model_name="issuingmodel",
            name="parameter",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="measurements.parameter"),
        ),
        migrations.AddField(
            model_name="issuingmodel",
            name="saved_model",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="issuing_model",
                to="forecasting.savedmodel",
            ),
        ),
        migrations.AddField(
            model_name="issuingmodel",
            name="station",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="stations.station"),
        ),
        migrations.AddConstraint(
            model_name="issuingmodel",
            constraint=models.UniqueConstraint(
                fields=("station", "parameter", "layer", "statistic"), name="one_issuing_model_per_series"
            ),
        ),
    ]
