import django.db.models.deletion
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import ProjectState


class AddColumn(migrations.AddField):
    """On SQLite, `AddField` would copy the whole table once for each column that is not nullable."""

    def database_forwards(
        self,
        app_label: str,
        schema_editor: BaseDatabaseSchemaEditor,
        from_state: ProjectState,
        to_state: ProjectState,
    ) -> None:
        model = to_state.apps.get_model(app_label, self.model_name)
        BaseDatabaseSchemaEditor.add_field(schema_editor, model, model._meta.get_field(self.name))


class Migration(migrations.Migration):
    dependencies = [
        ("measurements", "0001_initial"),
        ("stations", "0002_station_alias"),
    ]

    operations = [
        migrations.CreateModel(
            name="Conflict",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ParameterAlias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=200, unique=True)),
                ("unit", models.CharField(blank=True, max_length=100)),
                ("factor", models.FloatField(default=1)),
                ("offset", models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Relocation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("value", models.FloatField()),
            ],
        ),
        AddColumn(
            model_name="measurement",
            name="action",
            field=models.SmallIntegerField(db_default=0, default=0),
        ),
        AddColumn(
            model_name="measurement",
            name="comment",
            field=models.TextField(blank=True, db_default="", default="", verbose_name="comment"),
        ),
        AddColumn(
            model_name="measurement",
            name="flag_code",
            field=models.TextField(blank=True, db_default="", default="", verbose_name="flag code"),
        ),
        AddColumn(
            model_name="measurement",
            name="flag_source",
            field=models.TextField(blank=True, db_default="", default="", verbose_name="flag source"),
        ),
        AddColumn(
            model_name="measurement",
            name="laboratory",
            field=models.TextField(blank=True, db_default="", default="", verbose_name="laboratory"),
        ),
        AddColumn(
            model_name="measurement",
            name="layer",
            field=models.TextField(blank=True, db_default="", default="", verbose_name="layer"),
        ),
        AddColumn(
            model_name="measurement",
            name="method",
            field=models.TextField(blank=True, db_default="", default="", verbose_name="method"),
        ),
        AddColumn(
            model_name="measurement",
            name="origin",
            field=models.BigIntegerField(null=True),
        ),
        AddColumn(
            model_name="measurement",
            name="raw_qualifier",
            field=models.TextField(blank=True, db_default="", default="", verbose_name="reported qualifier"),
        ),
        AddColumn(
            model_name="measurement",
            name="sample",
            field=models.TextField(blank=True, db_default="", default="", verbose_name="sample"),
        ),
        AddColumn(
            model_name="measurement",
            name="time_anomaly",
            field=models.SmallIntegerField(db_default=0, default=0),
        ),
        migrations.AlterField(
            model_name="importbatch",
            name="kind",
            field=models.CharField(
                choices=[
                    ("file", "File"),
                    ("edit", "Typed in"),
                    ("stations", "List of stations"),
                    ("correction", "Correction"),
                ],
                default="file",
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="measurement",
            index=models.Index(
                condition=models.Q(("origin__isnull", False)),
                fields=["origin"],
                name="measurement_amendments",
            ),
        ),
        migrations.AddField(
            model_name="conflict",
            name="batch",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.CASCADE,
                to="measurements.importbatch",
            ),
        ),
        migrations.AddField(
            model_name="conflict",
            name="measurement",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="measurements.measurement",
            ),
        ),
        migrations.AddField(
            model_name="parameteralias",
            name="parameter",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="aliases",
                to="measurements.parameter",
            ),
        ),
        migrations.AddField(
            model_name="relocation",
            name="batch",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.CASCADE,
                to="measurements.importbatch",
            ),
        ),
        migrations.AddField(
            model_name="relocation",
            name="measurement",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="measurements.measurement",
            ),
        ),
    ]
