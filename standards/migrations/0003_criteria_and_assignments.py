import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("quality", "0002_rename_scheme_and_limit"),
        ("stations", "0003_station_standard"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="criterion",
            options={"ordering": ["id"], "verbose_name": "criterion", "verbose_name_plural": "criteria"},
        ),
        migrations.AlterModelOptions(
            name="standard",
            options={"ordering": ["code"], "verbose_name": "standard", "verbose_name_plural": "standards"},
        ),
        migrations.AddField(
            model_name="criterion",
            name="argument",
            field=models.FloatField(blank=True, null=True, verbose_name="n"),
        ),
        migrations.AddField(
            model_name="criterion",
            name="min_samples",
            field=models.PositiveSmallIntegerField(
                default=1,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(366),
                ],
                verbose_name="least samples",
            ),
        ),
        migrations.AddField(
            model_name="criterion",
            name="season_end",
            field=models.CharField(blank=True, max_length=5, verbose_name="season until"),
        ),
        migrations.AddField(
            model_name="criterion",
            name="season_start",
            field=models.CharField(blank=True, max_length=5, verbose_name="season from"),
        ),
        migrations.AddField(
            model_name="criterion",
            name="statistic",
            field=models.CharField(
                choices=[
                    ("mean", "Mean"),
                    ("minimum", "Minimum"),
                    ("maximum", "Maximum"),
                    ("percentile", "Percentile n"),
                    ("geometric_mean", "Geometric mean"),
                    ("exceedance_share", "At most n percent outside the limit"),
                    ("rolling_mean", "n-day mean"),
                    ("rolling_minimum", "n-day mean of daily minima"),
                    ("rolling_maximum", "n-day mean of daily maxima"),
                ],
                default="mean",
                max_length=20,
                verbose_name="statistic",
            ),
        ),
        migrations.AddField(
            model_name="standard",
            name="code",
            field=models.SlugField(
                db_index=False,
                default="",
                help_text="Names the standard in station lists and the API.",
                max_length=60,
                verbose_name="code",
            ),
        ),
        migrations.AddField(
            model_name="standard",
            name="oxygen_threshold",
            field=models.FloatField(
                blank=True,
                help_text="For the map, forecasts and alerts. Leave empty to take it from the oxygen criteria.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(100),
                ],
                verbose_name="oxygen threshold (mg/L)",
            ),
        ),
        migrations.AddField(
            model_name="standard",
            name="replaces",
            field=models.ForeignKey(
                blank=True,
                help_text="It judges the years that ended before this one came into force.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="successors",
                to="quality.standard",
                verbose_name="replaces",
            ),
        ),
        migrations.AddField(
            model_name="standard",
            name="source",
            field=models.TextField(
                default="", help_text="The report cites it.", verbose_name="source of the limits"
            ),
        ),
        migrations.AddField(
            model_name="standard",
            name="source_tr",
            field=models.TextField(blank=True, verbose_name="source, in Turkish"),
        ),
        migrations.AddField(
            model_name="standard",
            name="target_class",
            field=models.PositiveSmallIntegerField(
                choices=[(1, "I"), (2, "II"), (3, "III"), (4, "IV")],
                default=2,
                verbose_name="worst class that passes",
            ),
        ),
        migrations.AddField(
            model_name="standard",
            name="water",
            field=models.CharField(
                choices=[("fresh", "Fresh water"), ("salt", "Salt water"), ("any", "Fresh and salt water")],
                default="fresh",
                max_length=10,
                verbose_name="applies to",
            ),
        ),
        migrations.AlterField(
            model_name="criterion",
            name="group",
            field=models.CharField(
                choices=[
                    ("general", "General"),
                    ("oxygen", "Oxygen"),
                    ("nutrients", "Nutrients"),
                    ("metals", "Metals"),
                    ("bacteria", "Bacteria"),
                    ("other", "Other"),
                ],
                default="general",
                max_length=10,
                verbose_name="group",
            ),
        ),
        migrations.AlterField(
            model_name="criterion",
            name="standard",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="criteria", to="quality.standard"
            ),
        ),
        migrations.AlterField(
            model_name="standard",
            name="classes",
            field=models.TextField(
                blank=True,
                help_text="One on each line, from the best to the worst. Leave empty for pass-or-fail criteria.",
                verbose_name="class names",
            ),
        ),
        migrations.AlterField(
            model_name="standard",
            name="name",
            field=models.CharField(max_length=200, verbose_name="name"),
        ),
        migrations.AlterField(
            model_name="standard",
            name="valid_from",
            field=models.DateField(verbose_name="in force from"),
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("water_body", "Water body"),
                            ("basin", "Basin"),
                            ("water_body_type", "Type of water body"),
                            ("default", "Default"),
                        ],
                        max_length=20,
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                (
                    "basin",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="stations.basin",
                    ),
                ),
                (
                    "standard",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="assignments",
                        to="quality.standard",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("basin", None)),
                        fields=("scope", "name"),
                        name="assignment_unique_target",
                    )
                ],
            },
        ),
    ]
