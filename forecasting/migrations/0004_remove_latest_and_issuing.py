from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("forecasting", "0003_classify_forecasts")]

    operations = [
        migrations.RemoveField(model_name="forecast", name="latest"),
        migrations.RemoveField(model_name="savedmodel", name="issuing"),
    ]
