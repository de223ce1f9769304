"""Rules and recent readings for the tests of alerts."""

import math
from datetime import timedelta

from django.utils import timezone

from alerts.evaluation import evaluate_rules
from tests.support.measurements import make_measurement, store_measurements


def create_rule(client, **fields):
    response = client.post("/api/v1/alert-rules/", {"kind": "observed"} | fields, "application/json")
    assert response.status_code == 201, response.text
    return response.json()


class Sensor:
    """Delivers consecutive half-hourly readings, from `hours_ago` on, and evaluates the rules."""

    def __init__(self, *stations, hours_ago=48):
        self.stations = stations or ["S1"]
        self.time = timezone.now().replace(minute=0, second=0, microsecond=0) - timedelta(hours=hours_ago)

    def deliver_values(self, *values):
        rows = []
        for value in values:
            self.time += timedelta(minutes=30)
            rows += [make_measurement(self.time.isoformat(), value, station=code) for code in self.stations]
        batch = store_measurements(rows)
        evaluate_rules(self.stations)
        return batch

    def deliver_normal_values(self, level, count=48):
        return self.deliver_values(*(round(level + 0.1 * math.sin(index), 2) for index in range(count)))
