from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from alerts import services
from alerts.evaluation import evaluate_rules
from alerts.models import Delivery, Episode, Rule, Subscription
from core.jobs.models import Job
from core.jobs.runner import run_job
from core.jobs.scheduler import enqueue_periodic_jobs
from forecasting.models import Forecast
from forecasting.models.forecast import pack_table
from measurements import store
from measurements.maintenance.services import apply_operation
from measurements.maintenance.stations import MergeStations
from measurements.models import ImportBatch, Measurement
from sources.models import Source
from stations.models import Basin, Station
from tests.support.alerts import Sensor, create_rule
from tests.support.http_server import Reply
from tests.support.measurements import make_measurement, run_jobs, store_measurements
from tests.support.sources import create_source, make_csv, run_pull


def get_event_names():
    return [[name for _pk, name in row.events] for row in Delivery.objects.order_by("pk")]


def format_days_ago(days):
    return (timezone.now() - timedelta(days)).date().isoformat()


def test_observed_rule_sends_one_start_and_one_end(admin):
    create_rule(admin, threshold=4)
    sensor = Sensor()
    sensor.deliver_normal_values(4.4)
    for value in (3.9, 4.1, 3.7, 4.3):
        sensor.deliver_values(value)
        assert get_event_names() == [["started"]]
    assert "The worst value so far is 3.70 mg/L." in admin.get("/alerts/").text
    sensor.deliver_values(4.6)
    evaluate_rules()
    assert get_event_names() == [["started"], ["ended"]]
    [alert] = admin.get("/api/v1/alerts/").json()["results"]
    assert (alert["station"], alert["value"], alert["worst_value"], alert["state"]) == (
        "S1",
        3.9,
        3.7,
        "ended",
    )


def test_periodic_evaluation_needs_a_rule(db):
    for expected_count in (0, 1):
        enqueue_periodic_jobs()
        assert Job.objects.filter(kind="alerts.evaluate").count() == expected_count
        Rule.objects.create(kind="source")


@pytest.mark.parametrize("other_station_count", [0, services.MAX_SMALL_NETWORK_SIZE])
def test_deliveries_share_one_evaluation_of_their_stations(admin, other_station_count):
    Station.objects.bulk_create(Station(code=f"other-{index}") for index in range(other_station_count))
    store_measurements([make_measurement(format_days_ago(1), 2, station="without-rule")])
    create_rule(admin)
    for code in ("A", "B", "A"):
        store_measurements([make_measurement(format_days_ago(Measurement.objects.count()), 2, station=code)])
    job = Job.objects.get(kind="alerts.evaluate_stations")
    assert (job.arguments["station_codes"], bool(job.start_at)) == (["A", "B"], bool(other_station_count))
    run_job(job.pk)
    assert sorted(Episode.objects.values_list("station__code", flat=True)) == ["A", "B"]


def test_evaluation_of_changed_stations_leaves_nothing_for_a_full_one(admin):
    def list_episodes():
        return list(Episode.objects.order_by("pk").values())

    create_rule(admin)
    create_rule(admin, kind="silence", silence_hours=30)
    Job.objects.all().delete()
    first, second = Sensor("A"), Sensor("B", hours_ago=72)
    first.deliver_normal_values(4.4)
    second.deliver_normal_values(3.5)
    changes = [
        lambda: store_measurements([make_measurement(first.time.isoformat(), 3.9, station="A")]),
        lambda: store.undo_batch(ImportBatch.objects.latest("pk"), None),
        lambda: store_measurements([make_measurement(timezone.now().isoformat(), 3.2, station="B")]),
    ]
    for change in changes:
        previous = list_episodes()
        Job.objects.filter(status="queued").delete()
        change()
        run_job(Job.objects.get(kind="alerts.evaluate_stations", status="queued").pk)
        partial = list_episodes()
        evaluate_rules()
        assert list_episodes() == partial != previous


@pytest.mark.parametrize("fault", [[0], [0, 0, 0, 0, 0], [2.1], [2.1, 2.3, 2.2]])
def test_dropout_or_spike_delivered_reading_by_reading_warns_no_one(admin, fault):
    create_rule(admin)
    sensor = Sensor(hours_ago=72)
    sensor.deliver_normal_values(8, count=96)
    for value in (*fault, 8.05, 8.1):
        sensor.deliver_values(value)
    assert Measurement.objects.current().filter(value__lt=4).exclude(flag="").count() == len(fault)
    assert not Episode.objects.exists()


def test_sudden_fall_that_lasts_warns_from_its_first_reading(admin):
    create_rule(admin)
    sensor = Sensor()
    sensor.deliver_normal_values(8)
    sensor.deliver_values(2.1, 2.3, 2.2)
    assert not Episode.objects.exists()
    sensor.deliver_values(2.0)
    assert Episode.objects.get().value == 2.1


def test_sudden_fall_with_no_later_reading_warns_after_the_timeout(admin):
    create_rule(admin)
    sensor = Sensor()
    sensor.deliver_normal_values(8)
    sensor.deliver_values(2.1)
    ImportBatch.objects.update(published_at=timezone.now() - timedelta(hours=4))
    evaluate_rules()
    assert Episode.objects.get().value == 2.1


def test_undone_values_withdraw_the_episode(admin):
    create_rule(admin)
    sensor = Sensor()
    sensor.deliver_normal_values(4.4)
    store.undo_batch(sensor.deliver_values(3.9), None)
    evaluate_rules()
    assert Episode.objects.get().end_reason == "withdrawn"


def test_old_data_warns_no_one(admin):
    create_rule(admin)
    create_rule(admin, kind="silence")
    Sensor(hours_ago=24 * 365).deliver_normal_values(3)
    assert not Episode.objects.exists()


def test_low_that_is_over_on_arrival_gives_one_message(admin):
    create_rule(admin)
    Rule.objects.update(created_at=timezone.now() - timedelta(days=9))
    Sensor(hours_ago=6).deliver_values(4.4, 4.1, 3.9, 4.2, 4.6)
    assert get_event_names() == [["started", "ended"]]


@pytest.mark.parametrize(
    ("rule", "value", "is_expected"),
    [
        ({"duration_minutes": 120}, {"number": 3}, True),
        ({}, {"number": 4, "qualifier": "<"}, True),
        ({}, {"number": 5, "qualifier": "<"}, False),
        ({}, {"number": 3, "qualifier": ">"}, False),
        ({}, {"number": 3, "flag": "suspect"}, False),
        ({}, {"number": 3, "parameter": "DO-min"}, True),
        ({"layer": "bottom"}, {"number": 3}, False),
        ({"layer": "bottom"}, {"number": 3, "depth": 9}, True),
        ({"parameter": "T", "direction": "above", "threshold": 25}, {"number": 26, "parameter": "T"}, True),
        ({"parameter": "T", "direction": "above", "threshold": 25}, {"number": 24, "parameter": "T"}, False),
    ],
)
def test_observed_rule_with_a_sample_warns_only_if_it_is_past(admin, rule, value, is_expected):
    create_rule(admin, **rule)
    store_measurements([make_measurement(format_days_ago(2), **value)])
    evaluate_rules()
    assert Episode.objects.exists() == is_expected


def test_rule_covers_only_its_stations_or_basin(admin):
    Station.objects.create(code="S1", basin=Basin.objects.create(name="North"))
    Station.objects.bulk_create([Station(code="S2"), Station(code="deleted")])
    ids = [create_rule(admin, **scope)["id"] for scope in ({"basin": "North"}, {"stations": ["S2"]})]
    create_rule(admin, stations=["deleted"])
    Station.objects.get(code="deleted").delete()
    Sensor("S1", "S2", "S3").deliver_values(3)
    assert set(Episode.objects.values_list("rule", "station__code")) == {(ids[0], "S1"), (ids[1], "S2")}
    assert get_event_names() == [["started", "started"]]


def test_merged_station_passes_on_its_rules_and_subscribers_until_undone(admin, viewer):
    def list_links():
        rule_links = Rule.stations.through.objects.values_list("rule", "station__code")
        return sorted(rule_links), list(viewer_subscriptions.values_list("station__code", flat=True))

    Sensor("old", "new").deliver_values(8)
    own, shared = (create_rule(admin, stations=codes)["id"] for codes in (["old"], ["old", "new"]))
    viewer_subscriptions = Subscription.objects.filter(user=viewer.user)
    Subscription.objects.create(user=viewer.user, station=Station.objects.get(code="old"))
    original_links = list_links()
    batch = apply_operation(MergeStations("old", "new"), "One site", None)
    assert list_links() == ([(own, "new"), (shared, "new")], ["new"])
    store.undo_batch(batch, None)
    assert list_links() == original_links


def test_changed_condition_cancels_the_episode_and_keeps_its_threshold(admin):
    rule = create_rule(admin, threshold=4)
    Sensor().deliver_values(3.5)
    admin.patch(f"/api/v1/alert-rules/{rule['id']}/", {"threshold": 3}, "application/json")
    evaluate_rules()
    assert list(Episode.objects.values_list("end_reason", "threshold")) == [("cancelled", 4)]


def test_silence_rule_warns_of_a_sensor_and_not_of_samples(admin):
    create_rule(admin, kind="silence", silence_hours=6)
    store_measurements([make_measurement(format_days_ago(3), 8, station="sampled")])
    sensor = Sensor(hours_ago=32)
    sensor.deliver_normal_values(8, count=48)
    assert Episode.objects.get(ended_at=None).station.code == "S1"
    Sensor(hours_ago=1).deliver_values(8)
    assert get_event_names() == [["started"], ["ended"]]


def test_source_rule_warns_after_its_duration_and_clears(admin, webhook):
    create_rule(admin, kind="source", duration_minutes=60)
    source = create_source(url=f"{webhook.url}/readings.csv")
    webhook.routes["/readings.csv"] = Reply(status=503)
    run_pull(source)
    evaluate_rules()
    assert get_event_names() == []
    Source.objects.update(failing_since=timezone.now() - timedelta(minutes=90))
    run_pull(source)
    evaluate_rules()
    assert get_event_names() == [["started"]]
    webhook.routes["/readings.csv"] = make_csv(8)
    run_pull(source)
    evaluate_rules()
    assert get_event_names() == [["started"], ["ended"]]


def test_forecast_rule_uses_only_a_current_published_forecast(admin):
    random = np.random.default_rng(0)
    store_measurements(
        [make_measurement(format_days_ago(days), 8 + random.normal(0, 0.2)) for days in range(1, 60)]
    )
    create_rule(admin, kind="forecast", chance=0.5, days=3)
    run_jobs()
    forecasts = Forecast.objects.filter(status="current")
    forecast_id = forecasts.get().pk
    assert Job.objects.filter(deduplication_key="forecast").first().arguments["station_codes"] == ["S1"]

    def publish_means(*means, **fields):
        mean = np.array([*means, *[8.0] * (14 - len(means))])
        quantiles = mean[:, None] + np.array([-1.64, -1.28, -0.67, 0, 0.67, 1.28, 1.64])
        Forecast.objects.filter(pk=forecast_id).update(packed=pack_table(mean, quantiles), **fields)
        evaluate_rules()
        return get_event_names()

    assert publish_means(8, 8, 8, 2) == []  # beyond the rule's days
    assert publish_means(2, status="trial") == []
    assert publish_means(2, status="current", data_until=format_days_ago(30)) == []
    assert publish_means(8, 8, 3, data_until=format_days_ago(1)) == [["started"]]
    assert Episode.objects.get().forecast_chance == pytest.approx(0.84, abs=0.01)
    assert publish_means(4.3) == [["started"]]  # 38%, which is over half of the level
    assert publish_means(6) == [["started"], ["ended"]]
