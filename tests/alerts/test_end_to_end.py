"""From a source's new reading to an email and a webhook, in real processes."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.support.deployment import run_agency_stack, run_local_stack
from tests.support.http_server import Reply
from tests.support.services import wait_until

TIMEOUT_SECONDS = 300
HISTORY_HOURS = 24 * 30


@pytest.mark.parametrize("run_stack", [run_local_stack, run_agency_stack])
def test_new_reading_warns_once_and_clears_despite_a_killed_worker(
    tmp_path, monkeypatch, webhook, mailbox, run_stack
):
    monkeypatch.setenv("WATERQUALITY_OUTBOUND_ALLOW", "127.0.0.1")
    monkeypatch.setenv("WATERQUALITY_EMAIL_URL", mailbox.url)
    start = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(hours=HISTORY_HOURS + 6)
    noise = np.random.default_rng(0).normal(0, 0.05, HISTORY_HOURS)
    values = list(4.9 + 0.2 * np.sin(np.arange(HISTORY_HOURS) * np.pi / 12) + noise)
    values[-30] = 0  # a dropout

    def serve_readings(request):
        rows = (
            f"S1,{(start + timedelta(hours=i)).isoformat()},DO,{v:.2f},mg/L\n" for i, v in enumerate(values)
        )
        return "station,date,parameter,value,unit\n" + "".join(rows)

    def get_webhook_requests():
        return [request for request in webhook.requests if request.path == "/hook/token"]

    webhook.routes["/readings.csv"] = serve_readings
    with run_stack(tmp_path) as stack:

        def post_json(path, **body):
            response = stack.api.post(f"{stack.address}/api/v1/{path}", json=body)
            assert response.ok, response.text
            return response.json()

        def count_rows(table, condition):
            return stack.query_scalar(f"SELECT count(*) FROM {table} WHERE {condition}")

        recipients = {"webhook_url": webhook.hook_url, "emails": ["duty@example.org"]}
        post_json("alert-rules/", kind="observed", threshold=4, **recipients)
        post_json("alert-rules/", kind="forecast", threshold=5)
        source = post_json("sources/", kind="url", url=f"{webhook.url}/readings.csv", interval_minutes=15)
        wait_until(lambda: stack.get("alerts/?kind=forecast")["results"], TIMEOUT_SECONDS)
        stack.wait_for_jobs(TIMEOUT_SECONDS)
        assert count_rows("measurements_measurement", "value = 0 AND flag_source = 'qc'") == 1
        assert not get_webhook_requests() and not mailbox.messages

        webhook.routes["/hook/token"] = Reply(fault="hang")
        values += [4.3, 3.8]
        post_json(f"sources/{source['id']}/pull/")
        wait_until(get_webhook_requests, TIMEOUT_SECONDS)
        wait_until(lambda: count_rows("alerts_delivery", "channel = 'email' AND status = 'sent'"))
        stack.kill_job_processes()  # while the webhook's request is in flight
        webhook.routes["/hook/token"] = Reply()
        wait_until(lambda: not count_rows("alerts_delivery", "status != 'sent'"), TIMEOUT_SECONDS)
        assert count_rows("jobs_job", "kind = 'alerts.deliver' AND attempt > 1")

        values += [4.2, 4.7]
        post_json(f"sources/{source['id']}/pull/")
        wait_until(lambda: len(mailbox.messages) > 1 and len(get_webhook_requests()) > 2, TIMEOUT_SECONDS)
        assert [alert["end_reason"] for alert in stack.get("alerts/?kind=observed")["results"]] == [
            "recovered"
        ]

    interrupted, *accepted = get_webhook_requests()
    assert interrupted.headers["webhook-id"] == accepted[0].headers["webhook-id"]
    assert [json.loads(request.body)["alerts"][0]["event"] for request in accepted] == ["started", "ended"]
    assert [message["Subject"].partition(":")[0] for message in mailbox.messages] == ["Alert", "All clear"]
    assert "3.80 mg/L" in mailbox.messages[0].get_content()
