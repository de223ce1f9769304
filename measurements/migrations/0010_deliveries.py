import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0004_automatic_jobs"),
        ("measurements", "0009_confirmation_ranges"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="importbatch",
            name="is_compacted",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="importbatch",
            name="options_digest",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="importbatch",
            name="resend_chain",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="importbatch",
            name="sender",
            field=models.TextField(db_default="", default=""),
        ),
        migrations.AddField(
            model_name="original",
            name="base",
            field=models.ForeignKey(
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="measurements.original",
            ),
        ),
        migrations.AddField(
            model_name="original",
            name="version_count",
            field=models.IntegerField(db_default=1, default=1),
        ),
        migrations.AlterField(
            model_name="importbatch",
            name="job",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="jobs.job",
            ),
        ),
        migrations.AlterField(
            model_name="importbatch",
            name="undone_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AlterField(
            model_name="importbatch",
            name="user",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddIndex(
            model_name="importbatch",
            index=models.Index(condition=models.Q(("sender", "")), fields=["id"], name="batch_manual"),
        ),
        migrations.AddIndex(
            model_name="importbatch",
            index=models.Index(
                condition=models.Q(("sender", "")), fields=["published_at"], name="batch_manual_publication"
            ),
        ),
        migrations.AddIndex(
            model_name="importbatch",
            index=models.Index(
                condition=models.Q(("sender", "")), fields=["user", "published_at"], name="batch_manual_user"
            ),
        ),
        migrations.AddIndex(
            model_name="importbatch",
            index=models.Index(
                condition=models.Q(("sender", ""), _negated=True),
                fields=["created_at"],
                name="batch_automatic",
            ),
        ),
        migrations.AddIndex(
            model_name="importbatch",
            index=models.Index(
                condition=models.Q(models.Q(("sender", ""), _negated=True), ("is_compacted", False)),
                fields=["published_at"],
                name="batch_uncompacted",
            ),
        ),
        migrations.AddIndex(
            model_name="importbatch",
            index=models.Index(condition=models.Q(("job__isnull", False)), fields=["job"], name="batch_job"),
        ),
        migrations.AddIndex(
            model_name="importbatch",
            index=models.Index(
                condition=models.Q(("undone_at__isnull", False)), fields=["undone_at"], name="batch_undo"
            ),
        ),
        migrations.AddIndex(
            model_name="importbatch",
            index=models.Index(
                condition=models.Q(("resend_chain__isnull", False)),
                fields=["resend_chain", "published_at"],
                name="batch_resend",
            ),
        ),
        migrations.AddIndex(
            model_name="importbatch",
            index=models.Index(
                condition=models.Q(("options_digest__isnull", False)),
                fields=["kind", "state", "options_digest", "id"],
                name="batch_options",
            ),
        ),
    ]
