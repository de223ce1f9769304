import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from core.common.locks import acquire_lock
from core.jobs import health, registry, runner, scheduler
from core.jobs.models import Job, SchedulerHeartbeat, Status


def get_past_time():
    return timezone.now() - timedelta(minutes=2)


def get_health(client):
    response = client.get("/healthz")
    return response.status_code, response.json()["status"]


def test_health_fails_while_no_worker_takes_a_waiting_job(start, admin, analyst):
    start(lambda context: None)
    assert get_health(admin) == (200, "ok")
    Job.objects.update(created_at=get_past_time())
    assert get_health(admin) == (503, "no worker is taking jobs")
    assert ["no worker is taking them" in client.get("/").text for client in (admin, analyst)] == [
        True,
        False,
    ]
    runner.run_next_job()
    assert get_health(admin) == (200, "ok")


def test_health_passes_while_a_job_waits_behind_a_running_one(start, client):
    running_job, _waiting_job = start(print), start(print)
    Job.objects.update(created_at=get_past_time())
    Job.objects.filter(pk=running_job.pk).update(status=Status.RUNNING, heartbeat_at=timezone.now())
    assert get_health(client) == (200, "ok")


def test_health_fails_while_the_scheduler_heartbeat_is_stale(admin):
    SchedulerHeartbeat.objects.create(pk=1, recorded_at=get_past_time())
    assert get_health(admin) == (503, "the scheduler is not running")
    assert "The scheduler has stopped" in admin.get("/jobs/").text
    health.record_scheduler_heartbeat()
    assert get_health(admin) == (200, "ok")


def test_health_fails_when_no_scheduler_ever_requeues_a_dead_job(start, client):
    start(print)
    Job.objects.update(status=Status.RUNNING, heartbeat_at=get_past_time())
    assert get_health(client) == (503, "the scheduler is not running")


def test_scheduler_continues_after_an_exception_and_records_only_completed_rounds(db, monkeypatch):
    registry.load_job_types()
    stopping, heartbeat_counts = threading.Event(), []

    def fail_first_round():
        heartbeat_counts.append(SchedulerHeartbeat.objects.count())
        if len(heartbeat_counts) == 1:
            raise ValueError
        stopping.set()

    monkeypatch.setattr(registry, "SCHEDULER_TASKS", {fail_first_round: timedelta()})
    monkeypatch.setattr(scheduler, "ROUND_SECONDS", 0)
    scheduler.run_scheduler(stopping)
    assert (heartbeat_counts, SchedulerHeartbeat.objects.count()) == ([0, 0], 1)


@pytest.mark.parametrize("change", [{"lease": None}, {"status": Status.CANCELLED}])
def test_job_that_lost_its_lease_stops_at_the_next_lock(start, change):
    steps = []

    def write_under_lock(context):
        with acquire_lock("test"):
            steps.append("before")
        Job.objects.update(**change)
        with acquire_lock("test"):
            steps.append("after")

    runner.run_job(start(write_under_lock).pk)
    assert steps == ["before"]
