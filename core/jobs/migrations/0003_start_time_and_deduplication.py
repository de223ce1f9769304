from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_lease_return_url_and_heartbeat")]

    operations = [
        migrations.AddField("job", "start_at", models.DateTimeField(null=True)),
        migrations.AddField("job", "deduplication_key", models.CharField(blank=True, max_length=200)),
        migrations.AddField("schedulerheartbeat", "server_started_at", models.DateTimeField(null=True)),
        migrations.AddConstraint(
            "job",
            models.UniqueConstraint(
                fields=("kind", "deduplication_key"),
                condition=models.Q(attempt=0, status="queued") & ~models.Q(deduplication_key=""),
                name="job_deduplication",
            ),
        ),
    ]
