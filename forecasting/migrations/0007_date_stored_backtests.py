"""Date each stored forecast's backtest. 0.1.0 fitted and tested the model for every forecast."""

from typing import Any

from django.db import migrations
from django.db.models import F


def date_backtests(apps: Any, schema_editor: Any) -> None:
    forecasts = apps.get_model("forecasting.Forecast").objects.using(schema_editor.connection.alias)
    forecasts.update(tested_at=F("issued_at"), tested_until=F("data_until"))


class Migration(migrations.Migration):
    dependencies = [("forecasting", "0006_stored_fits")]

    operations = [migrations.RunPython(date_backtests)]
