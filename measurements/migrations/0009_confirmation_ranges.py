"""A confirmation becomes a range of measurement ids."""

import django.db.models.deletion
from django.db import migrations, models

# Consecutive ids have the same difference from their rank. 1024 is CONFIRMATION_BLOCK_SIZE.
COPY_RANGES = """
    INSERT INTO measurements_confirmationrange (batch_id, first_id, last_id)
    SELECT batch_id, MIN(measurement_id), MAX(measurement_id)
    FROM (SELECT batch_id, measurement_id,
                 measurement_id - DENSE_RANK() OVER (PARTITION BY batch_id ORDER BY measurement_id) AS run
          FROM measurements_confirmation) AS ranked
    GROUP BY batch_id, run, measurement_id / 1024
"""


class Migration(migrations.Migration):
    dependencies = [("measurements", "0008_batch_indexes")]

    operations = [
        migrations.CreateModel(
            name="ConfirmationRange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("first_id", models.BigIntegerField()),
                ("last_id", models.BigIntegerField()),
                (
                    "batch",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="measurements.importbatch",
                    ),
                ),
                ("chain", models.BigIntegerField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.RunSQL([COPY_RANGES]),
        migrations.DeleteModel("Confirmation"),
        migrations.RenameModel("ConfirmationRange", "Confirmation"),
        migrations.AddIndex("confirmation", models.Index(fields=["first_id"], name="confirmation_start")),
        migrations.AddIndex("confirmation", models.Index(fields=["batch"], name="confirmation_batch")),
        migrations.AddIndex(
            "confirmation", models.Index(fields=["chain", "ended_at"], name="confirmation_chain")
        ),
    ]
