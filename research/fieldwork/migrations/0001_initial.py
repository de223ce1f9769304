from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Round",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("finished_at", models.DateTimeField()),
                ("method", models.CharField(max_length=20)),
                ("network", models.CharField(max_length=20)),
                ("polished", models.BooleanField()),
                ("straight_km", models.FloatField()),
                ("unpolished_straight_km", models.JSONField()),
                ("stops", models.JSONField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Surface",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("finished_at", models.DateTimeField()),
                ("parameter_code", models.TextField()),
                (
                    "layer",
                    models.CharField(choices=[("surface", "Surface"), ("bottom", "Bottom")], max_length=10),
                ),
                ("first_day", models.DateField()),
                ("last_day", models.DateField()),
                ("omitted", models.JSONField()),
                ("stations", models.JSONField()),
                ("site_count", models.PositiveIntegerField()),
                ("mean_rmse", models.FloatField()),
                ("levels", models.JSONField()),
                ("fits", models.JSONField()),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
