from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from alerts.models import Episode, Rule
from core.jobs.models import Job
from stations.models import Station
from tests.support.alerts import Sensor, create_rule
from tests.support.measurements import make_measurement, run_jobs, store_measurements


def test_one_click_subscription_leads_to_a_message_in_the_app(viewer):
    Station.objects.create(code="S1", latitude=38, longitude=31)
    assert "Alert me" in viewer.get("/stations/S1/alerts/").text
    viewer.post("/alerts/subscription/", {"station": "S1", "action": "subscribe"})
    assert sorted(Rule.objects.values_list("kind", flat=True)) == ["forecast", "observed"]
    Sensor("S1", "S2").deliver_values(3.2)
    episode, overview = Episode.objects.get(), viewer.get("/").text
    assert "1 unread alert message" in overview and "1 open alert" in overview
    inbox = viewer.get("/alerts/messages/")
    assert "was 3.20 mg/L" in inbox.text
    viewer.post("/alerts/messages/read/", {"latest": inbox.context["page"][0].pk})
    viewer.post(f"/alerts/{episode.pk}/acknowledge/")
    page = viewer.get(episode.get_absolute_url()).text
    assert "Acknowledged" in page and "unread" not in page


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"station": "S1"}, "Unknown"),
        ({"stations": ["absent"]}, "no station"),
        ({"parameter": "T"}, "threshold"),
        ({"threshold": -50}, "threshold"),
        ({"hysteresis": 1000}, "never end"),
        ({"webhook_url": "ftp://example"}, "http://"),
        ({"emails": ["duty@example.org"]}, "WATERQUALITY_EMAIL_URL"),
        ({"kind": "forecast", "chance": 50}, "chance"),
    ],
)
def test_invalid_rule_is_refused_with_its_cause(admin, fields, expected):
    response = admin.post("/api/v1/alert-rules/", {"kind": "observed"} | fields, "application/json")
    assert response.status_code == 400 and expected in response.json()["detail"]


def test_analyst_can_neither_add_nor_change_a_webhook(admin, analyst, webhook):
    body = {"kind": "observed", "webhook_url": webhook.hook_url}
    assert analyst.post("/api/v1/alert-rules/", body, "application/json").status_code == 403
    path = f"/api/v1/alert-rules/{create_rule(admin, **body)['id']}/"
    assert analyst.patch(path, {"webhook_url": ""}, "application/json").status_code == 403


def test_rule_form_shows_the_secret_once_and_keeps_the_webhook(admin, webhook):
    fields = {"parameter": admin.get("/alerts/rules/new/").context["rule"].parameter_id, "layer": "surface"}
    fields |= {"direction": "below", "chance": "30", "days": "2", "is_active": "on", "language": "en"}
    response = admin.post("/alerts/rules/new/?kind=forecast", fields | {"webhook_url": webhook.hook_url})
    rule = Rule.objects.get()
    assert rule.webhook_secret in response.text and rule.chance == 0.3
    admin.post(f"/alerts/rules/{rule.pk}/edit/", fields | {"days": "5"})
    assert list(Rule.objects.values_list("days", "webhook_secret")) == [(5, rule.webhook_secret)]


@pytest.mark.parametrize("kind", ["observed", "forecast"])
def test_replay_counts_the_lows_without_saving_the_rule(analyst, kind):
    today, noise = timezone.localdate(), np.random.default_rng(0).normal(0, 0.05, 400)
    values = 6 + 3 * np.cos(np.arange(400) * 2 * np.pi / 100) + noise
    store_measurements([make_measurement(today - timedelta(400 - day), values[day]) for day in range(400)])
    fields = {"parameter": analyst.get("/alerts/rules/new/").context["rule"].parameter_id, "layer": "surface"}
    fields |= {"direction": "below", "threshold": "4", "duration_minutes": "0", "chance": "50", "days": "3"}
    run_jobs()
    analyst.post(f"/alerts/rules/new/?kind={kind}", fields | {"replay": "1"})
    run_jobs()
    result = Job.objects.get(kind="alerts.replay", status="succeeded").result
    if kind == "observed":
        assert (result["score"]["warning_count"], result["score"]["caught_count"]) == (4, 4)
    else:
        assert result["score"]["caught_count"] > result["persistence"]["caught_count"] == 0
    page = analyst.get(result["page"])
    assert "Events caught" in page.text and page.context["form"]["threshold"].value() == 4
    assert not Rule.objects.exists()
