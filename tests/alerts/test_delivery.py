import base64
import hashlib
import hmac
import json
from datetime import timedelta

import pytest
from django.utils import timezone

from alerts import channels, outbox
from alerts.models import Delivery
from core.jobs.models import Job
from core.jobs.runner import run_job
from stations.models import Station
from tests.support.alerts import Sensor, create_rule
from tests.support.http_server import Reply


def run_delivery_jobs(*, skip_delays=False):
    if skip_delays:
        Delivery.objects.update(next_attempt_at=timezone.now())
    for pk in Job.objects.filter(kind="alerts.deliver", status="queued").values_list("pk", flat=True):
        run_job(pk)
    assert not Job.objects.filter(status="failed").exists()


def configure_mailer(settings, **options):
    settings.MAILERS = {"default": {"OPTIONS": settings.MAILERS["default"]["OPTIONS"] | options}}


def get_webhook_events(webhook):
    return [[alert["event"] for alert in json.loads(request.body)["alerts"]] for request in webhook.requests]


def test_webhook_is_signed_and_its_text_is_escaped(admin, webhook):
    Station.objects.create(code="S1", name="<!channel> @all")
    rule = create_rule(admin, webhook_url=webhook.hook_url)
    Sensor().deliver_values(3.2)
    run_delivery_jobs()
    [request] = webhook.requests
    signed = (
        f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
    )
    digest = hmac.new(base64.b64decode(rule["webhook_secret"][6:]), signed, hashlib.sha256).digest()
    assert request.headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()
    text = json.loads(request.body)["text"]
    assert "3.20 mg/L" in text and "http://testserver/alerts/" in text
    assert "<!channel>" not in text and "@all" not in text


def test_webhook_url_and_secret_are_never_shown_again(admin, webhook):
    rule = create_rule(admin, webhook_url=webhook.hook_url)
    webhook.routes["/hook/token"] = Reply(status=500)
    admin.post(f"/alerts/rules/{rule['id']}/test/")
    run_delivery_jobs()
    paths = [f"/alerts/rules/{rule['id']}/{suffix}" for suffix in ("", "edit/")]
    text = "".join(admin.get(path).text for path in [*paths, "/api/v1/alert-rules/", "/alerts/deliveries/"])
    assert "HTTP status 500" in text
    assert "hook/token" not in text and rule["webhook_secret"] not in text


@pytest.mark.parametrize("reply", [Reply(status=503), Reply(fault="hang"), Reply("accepted", fault="cut")])
def test_failed_webhook_is_retried_before_the_all_clear(admin, webhook, monkeypatch, reply):
    monkeypatch.setattr(channels, "WEBHOOK_TIMEOUT_SECONDS", 1)
    create_rule(admin, webhook_url=webhook.hook_url)
    webhook.routes["/hook/token"], sensor = reply, Sensor()
    sensor.deliver_values(3.9)
    run_delivery_jobs()
    monkeypatch.undo()
    webhook.routes["/hook/token"] = Reply()
    sensor.deliver_values(4.6)
    run_delivery_jobs()
    assert get_webhook_events(webhook) == [["started"]]
    run_delivery_jobs(skip_delays=True)
    assert get_webhook_events(webhook) == [["started"], ["started"], ["ended"]]
    assert len({request.headers["webhook-id"] for request in webhook.requests}) == 2


def test_webhook_honours_retry_after_and_stops_at_the_attempt_limit(admin, webhook, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_ATTEMPTS", 2)
    create_rule(admin, webhook_url=webhook.hook_url)
    webhook.routes["/hook/token"] = Reply(status=429, headers={"Retry-After": "600"})
    Sensor().deliver_values(3)
    run_delivery_jobs()
    assert Delivery.objects.get(channel="webhook").next_attempt_at > timezone.now() + timedelta(minutes=9)
    run_delivery_jobs(skip_delays=True)
    assert Delivery.objects.get(channel="webhook").status == "failed"


def test_stations_that_fall_one_by_one_gather_into_a_digest(admin, webhook):
    create_rule(admin, webhook_url=webhook.hook_url)
    for number in range(9):
        Sensor(f"S{number}").deliver_values(3)
        run_delivery_jobs()
    run_delivery_jobs(skip_delays=True)
    assert [len(events) for events in get_webhook_events(webhook)] == [1, 1, 1, 1, 1, 4]


@pytest.mark.parametrize("reply", ["451 Try again", "cut"])
def test_email_is_retried_and_in_each_readers_language(admin, viewer, mailbox, reply):
    Station.objects.create(code="S1", name="Weir\r\nBcc: x@example.org", time_zone="+03:00")
    create_rule(admin, emails=["duty@example.org"])
    viewer.post("/alerts/messages/", {"email": "reader@example.org", "language": "tr"})
    viewer.post("/alerts/subscription/", {"station": "S1", "action": "subscribe"})
    mailbox.replies.append(reply)
    Sensor().deliver_values(3.2)
    run_delivery_jobs()
    assert len(mailbox.messages) == 1
    run_delivery_jobs(skip_delays=True)
    messages = {message["To"]: message for message in mailbox.messages}
    assert len(mailbox.messages) == 2
    assert messages["duty@example.org"]["Subject"].startswith("Alert: Weir Bcc: x@example.org (S1)")
    assert "3.20 mg/L" in messages["duty@example.org"].get_content()
    turkish = messages["reader@example.org"].get_content()
    assert "3,20 mg/L" in turkish and "UTC+03:00" in turkish and "http://testserver/alerts/" in turkish


def test_email_to_a_hanging_server_times_out_and_is_retried(admin, mailbox, settings):
    configure_mailer(settings, timeout=0.5)
    create_rule(admin, emails=["duty@example.org"])
    mailbox.replies.append("hang")
    Sensor().deliver_values(3.2)
    run_delivery_jobs()
    assert (Delivery.objects.get(channel="email").error_code, mailbox.messages) == ("smtp_failed", [])
    configure_mailer(settings, timeout=10)
    run_delivery_jobs(skip_delays=True)
    assert len(mailbox.messages) == 1


def test_email_with_a_wrong_password_is_sent_once_it_is_corrected(admin, mailbox, settings):
    mailbox.login = ("alerts@example.org", "right")
    configure_mailer(settings, username="alerts@example.org", password="mistyped")
    create_rule(admin, emails=["duty@example.org"])
    Sensor().deliver_values(3.2)
    run_delivery_jobs()
    page = admin.get("/alerts/deliveries/").text
    assert ("status 535" in page, "mistyped" in page, mailbox.messages) == (True, False, [])
    configure_mailer(settings, password="right")
    run_delivery_jobs(skip_delays=True)
    assert len(mailbox.messages) == 1
