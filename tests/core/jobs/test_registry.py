from datetime import timedelta

import pytest
from django.utils import timezone

from core.common.exceptions import DomainError
from core.jobs import health, registry, scheduler
from core.jobs.models import Job, JobQueue, SchedulerHeartbeat, Status
from core.jobs.runner import run_next_job

HOUR = timedelta(hours=1)


def do_nothing(context):
    pass


def test_enqueue_uses_registered_queue_unless_overridden(register):
    job_type = register(do_nothing, queue=JobQueue.BULK)
    assert job_type.enqueue({}, "A job").lane == JobQueue.BULK
    assert job_type.enqueue({}, "A job", queue=JobQueue.QUICK).lane == JobQueue.QUICK


def test_register_job_rejects_duplicate_kind(register):
    with pytest.raises(ValueError, match="already registered"):
        registry.register_job(register(do_nothing).kind)(do_nothing)


def test_job_with_start_time_is_neither_run_nor_stalled_until_due(start):
    start(do_nothing, start_at=timezone.now() + HOUR)
    Job.objects.update(created_at=timezone.now() - HOUR)
    assert (run_next_job(), health.get_problems()) == (False, [])
    Job.objects.update(start_at=timezone.now())
    assert run_next_job()


def test_deduplication_returns_queued_job_with_earliest_start_time(register):
    job_type = register(do_nothing)
    first = job_type.enqueue({}, "A job", deduplication_key="a", start_at=timezone.now() + HOUR)
    assert job_type.enqueue({}, "A job", deduplication_key="a") == first
    assert Job.objects.get().start_at is None
    assert job_type.enqueue({}, "A job", deduplication_key="b") != first


def test_deduplication_ignores_started_job(register):
    job_type = register(do_nothing)
    first = job_type.enqueue({}, "A job", deduplication_key="a")
    Job.objects.update(status=Status.RUNNING, attempt=1)
    assert job_type.enqueue({}, "A job", deduplication_key="a") != first


def test_retry_delay_doubles_until_max_attempts(register):
    def raise_error(context):
        raise DomainError("Unavailable.")

    job = register(raise_error, retry_on=(DomainError,), max_attempts=4, retry_delay=HOUR).enqueue(
        {}, "A job"
    )
    for expected_hours in (1, 2, 4):
        assert (run_next_job(), run_next_job()) == (True, False)
        job.refresh_from_db()
        assert round((job.start_at - timezone.now()) / HOUR) == expected_hours
        Job.objects.update(start_at=timezone.now())
    run_next_job()
    job.refresh_from_db()
    assert (job.status, job.attempt, job.error) == (Status.FAILED, 4, "Unavailable.")


def test_periodic_job_is_enqueued_once_per_interval(register):
    jobs = Job.objects.filter(kind=register(do_nothing, interval=HOUR).kind)
    for _iteration in range(2):
        scheduler.enqueue_periodic_jobs()
        run_next_job()
    assert jobs.count() == 1
    jobs.update(created_at=timezone.now() - HOUR)
    scheduler.enqueue_periodic_jobs()
    assert jobs.count() == 2


def test_health_ignores_time_before_server_start(start):
    start(do_nothing)
    Job.objects.update(created_at=timezone.now() - HOUR)
    SchedulerHeartbeat.objects.create(pk=1, recorded_at=timezone.now() - HOUR)
    health.record_server_start()
    assert health.get_problems() == []
    SchedulerHeartbeat.objects.update(server_started_at=timezone.now() - health.QUEUE_TIMEOUT)
    assert health.get_problems() == [health.Problem.NO_WORKER]
