import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("measurements", "0004_flags_and_amendments"),
    ]

    operations = [
        migrations.AddField(
            model_name="series",
            name="has_hours",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="series",
            name="hourly_revision",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="series",
            name="last_hour",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="series",
            name="last_sensor_day",
            field=models.DateField(null=True),
        ),
        # Series are derived, and are rebuilt after migrating. Adding `packed` again keeps it the last column.
        migrations.RemoveField(model_name="series", name="packed"),
        migrations.AddField(
            model_name="series", name="packed", field=models.BinaryField(default=b""), preserve_default=False
        ),
        migrations.CreateModel(
            name="HourlyBlock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField()),
                ("packed", models.BinaryField()),
                (
                    "series",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hourly_blocks",
                        to="measurements.series",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("series", "number"), name="one_hourly_block")
                ],
            },
        ),
    ]
