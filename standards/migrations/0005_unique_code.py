from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("quality", "0004_convert_schemes"),
    ]

    operations = [
        migrations.AlterField(
            model_name="standard",
            name="code",
            field=models.SlugField(
                help_text="Names the standard in station lists and the API.",
                max_length=60,
                unique=True,
                verbose_name="code",
            ),
        ),
        migrations.AlterField(
            model_name="standard",
            name="source",
            field=models.TextField(help_text="The report cites it.", verbose_name="source of the limits"),
        ),
    ]
