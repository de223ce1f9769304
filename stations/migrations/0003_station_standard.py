from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("stations", "0002_station_alias"),
    ]

    operations = [
        migrations.AddField(
            model_name="station",
            name="standard",
            field=models.CharField(
                blank=True, db_default="", default="", editable=False, max_length=60, verbose_name="standard"
            ),
        ),
    ]
