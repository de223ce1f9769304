from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("quality", "0001_initial")]

    operations = [
        migrations.AlterUniqueTogether("Limit", set()),
        migrations.RenameModel("Scheme", "Standard"),
        migrations.RenameModel("Limit", "Criterion"),
        migrations.RenameField("Criterion", "scheme", "standard"),
    ]
