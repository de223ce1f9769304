"""A logger's requests, and the stored state to compare with a computation from scratch."""

from datetime import UTC, datetime, timedelta

from measurements import store
from measurements.models import HourlyBlock, Measurement, Series

START = datetime(2024, 1, 1, tzinfo=UTC)
UNITS = {"DO": "mg/L", "EC": "µS/cm"}


def make_value(hour, value, parameter="DO", station="S1"):
    date = (START + timedelta(hours=hour)).isoformat()
    return {
        "station": station,
        "date": date,
        "parameter": parameter,
        "value": value,
        "unit": UNITS[parameter],
    }


def post_values(client, values):
    response = client.post("/api/v1/measurements/", values, "application/json")
    assert response.status_code == 201, response.content
    return response.json()


def load_state():
    fields = [field.name for field in Series._meta.fields if field.name != "id"]
    return (
        sorted(Measurement.objects.current().values_list("station", "parameter", "time", "value", "flag")),
        sorted(Series.objects.values_list(*fields)),
        sorted(HourlyBlock.objects.values_list("series__station", "series__parameter", "number", "packed")),
    )


def recompute_state():
    Series.objects.all().delete()
    Measurement.objects.filter(flag_source="qc").update(flag="", flag_code="", flag_source="")
    store.rebuild_series(Measurement.objects.all())
    return load_state()
