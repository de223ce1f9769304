"""Separate published forecasts from trials. In 0.1.0 the last run of a series was served, whatever it was."""

from typing import Any

from django.db import migrations
from django.db.models import F
from django.db.models.functions import Length

# The defaults of 0.1.0, which later releases may change.
AUTO_CONFIG = {"activation": "tanh", "slope": 1.0, "seed": 0}
DEFAULT_HORIZONS = {"daily": 14, "monthly": 12, "quarterly": 4}
BYTES_PER_LEAD = 64
BATCH_SIZE = 500
SERIES_FIELDS = ("station_id", "parameter_id", "layer")


def classify_forecasts(apps: Any, schema_editor: Any) -> None:
    def get_rows(label: str) -> Any:
        return apps.get_model(label).objects.using(schema_editor.connection.alias)

    def get_series_key(row: Any) -> tuple[Any, ...]:
        return tuple(getattr(row, name) for name in SERIES_FIELDS)

    forecasts = get_rows("forecasting.Forecast")
    forecasts.update(data_read_at=F("issued_at"))
    forecasts.filter(saved_model__isnull=False).update(is_restored=True)
    # 0.1.0 allowed an issuing model for each frequency, and a request with no frequency got the newest.
    issuing_rows = get_rows("forecasting.SavedModel").filter(issuing=True).defer("state").order_by("id")
    saved_models = {get_series_key(saved): saved for saved in issuing_rows}
    record_frequencies = {
        row[:-1]: row[-1] for row in get_rows("measurements.Series").values_list(*SERIES_FIELDS, "frequency")
    }

    rows = forecasts.annotate(size=Length("packed")).only(
        *SERIES_FIELDS, "frequency", "model", "config", "saved_model_id", "latest"
    )
    served_keys = set(forecasts.filter(latest=True).values_list(*SERIES_FIELDS))
    statuses: dict[str, list[int]] = {"current": [], "alternate": [], "superseded": []}  # the rest are trials
    current_keys = set()
    for forecast in rows.order_by("-id").iterator(BATCH_SIZE):
        if forecast.size != DEFAULT_HORIZONS[forecast.frequency] * BYTES_PER_LEAD:
            continue
        key = get_series_key(forecast)
        saved = saved_models.get(key)
        is_auto = (forecast.model, forecast.config, forecast.saved_model_id) == ("auto", AUTO_CONFIG, None)
        has_saved_model = saved and saved.frequency == forecast.frequency
        is_issued = forecast.saved_model_id == saved.pk if has_saved_model else is_auto
        is_default_frequency = forecast.frequency == (
            saved.frequency if saved else record_frequencies.get(key)
        )
        if is_issued and is_default_frequency and key in served_keys and key not in current_keys:
            current_keys.add(key)
            statuses["current"].append(forecast.pk)
        elif is_issued and forecast.latest and not is_default_frequency:
            statuses["alternate"].append(forecast.pk)
        elif is_auto or (forecast.saved_model_id and not forecast.latest):  # it may have been issuing then
            statuses["superseded"].append(forecast.pk)
    for status, ids in statuses.items():
        for start in range(0, len(ids), BATCH_SIZE):
            forecasts.filter(pk__in=ids[start : start + BATCH_SIZE]).update(status=status)

    issuing_class, issuing_models = apps.get_model("forecasting.IssuingModel"), []
    for key in sorted(served_keys | saved_models.keys()):
        issuing = issuing_class(**dict(zip(SERIES_FIELDS, key, strict=True)))
        if saved := saved_models.get(key):
            issuing.saved_model_id, issuing.frequency = saved.pk, saved.frequency
            issuing.model, issuing.config = saved.family, saved.config
        issuing_models.append(issuing)
    get_rows("forecasting.IssuingModel").bulk_create(issuing_models, BATCH_SIZE)


class Migration(migrations.Migration):
    dependencies = [("forecasting", "0002_issuing_models")]

    operations = [migrations.RunPython(classify_forecasts)]
