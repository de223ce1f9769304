from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("measurements", "0002_details_and_amendments"),
    ]

    operations = [
        migrations.AddField(
            model_name="series",
            name="format_version",
            field=models.SmallIntegerField(db_index=True, default=1),
        ),
        migrations.AddField(
            model_name="series",
            name="has_daily_record",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="series",
            name="last_kind",
            field=models.CharField(
                choices=[
                    ("sample", "single result"),
                    ("daily-mean", "daily mean"),
                    ("partial-day", "mean of part of the day"),
                ],
                default="sample",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="series",
            name="last_qualifier",
            field=models.CharField(blank=True, max_length=1),
        ),
        # Series are derived, and are rebuilt after migrating. Adding `packed` again keeps it the last column.
        migrations.RemoveField(model_name="series", name="packed"),
        migrations.AddField(
            model_name="series", name="packed", field=models.BinaryField(default=b""), preserve_default=False
        ),
    ]
