from contextlib import closing
from datetime import timedelta

import pytest
from django.conf import settings as django_settings
from django.db import transaction
from django.utils import timezone

from core.common.exceptions import DomainError
from core.jobs import broker, queue, registry, retention, scheduler, wakeup
from core.jobs.models import Job, JobQueue, Status
from core.jobs.selectors import describe_delay
from tests.support.measurements import run_jobs
from tests.support.services import Redis


def create_running_job(heartbeat_age, **fields):
    beat = timezone.now() - timedelta(seconds=heartbeat_age)
    return Job.objects.create(**{"status": Status.RUNNING, "heartbeat_at": beat, "attempt": 1} | fields)


def get_status(job):
    job.refresh_from_db()
    return job.status


def test_job_stale_in_two_iterations_is_requeued(db):
    dead, alive, parent = (
        create_running_job(60),
        create_running_job(0),
        create_running_job(0, heartbeat_at=None),
    )
    stale_ids = scheduler.requeue_stale_jobs(set())
    assert get_status(dead) == Status.RUNNING
    assert "stopped answering" in describe_delay(dead)
    scheduler.requeue_stale_jobs(stale_ids)
    assert [get_status(job) for job in (dead, alive, parent)] == ["queued", "running", "running"]
    assert "starts again" in describe_delay(dead)


def test_job_with_resumed_heartbeat_is_not_requeued(db):
    job = create_running_job(60)
    stale_ids = scheduler.requeue_stale_jobs(set())
    Job.objects.update(heartbeat_at=timezone.now())
    scheduler.requeue_stale_jobs(stale_ids)
    assert get_status(job) == Status.RUNNING


def test_stale_part_at_max_attempts_fails_with_its_parent(db):
    parent = create_running_job(0, heartbeat_at=None)
    create_running_job(60, attempt=queue.MAX_ATTEMPTS, parent=parent, language="en")
    scheduler.requeue_stale_jobs(scheduler.requeue_stale_jobs(set()))
    assert get_status(parent) == Status.FAILED
    assert "The worker stopped 3 times" in parent.error


def test_cleanup_deletes_only_expired_jobs(db):
    old, recent = (Job.objects.create(finished_at=timezone.now() - timedelta(days)) for days in (31, 1))
    Job.objects.create(parent=old)
    recent_part = Job.objects.create(parent=recent)
    unfinished = Job.objects.create()
    finished_part = Job.objects.create(parent=unfinished, finished_at=old.finished_at)
    scheduler.delete_expired_rows()
    assert set(Job.objects.all()) == {recent, recent_part, unfinished, finished_part}


def test_delay_reports_missing_worker_only_when_no_job_runs(db):
    job = Job.objects.create()
    assert describe_delay(job) == ""
    job.created_at -= timedelta(minutes=1)
    job.save()
    assert "No worker is taking jobs" in describe_delay(job)
    create_running_job(0)
    assert describe_delay(job) == ""


@pytest.fixture
def redis(settings):
    with Redis() as server:
        settings.REDIS_URL = server.url
        broker.get_celery_app.cache_clear()
        yield server
    broker.get_celery_app.cache_clear()


def test_notification_is_sent_only_on_commit(db, redis, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        queue.create_job("kind", {}, "Kept")
        with transaction.atomic():
            queue.create_job("kind", {}, "Rolled back")
            transaction.set_rollback(True)
        assert broker.count_pending_messages(JobQueue.QUICK) == 0
    assert [broker.count_pending_messages(lane) for lane in JobQueue] == [1, 0]


def test_lost_notifications_are_resent_once(db, redis, django_capture_on_commit_callbacks):
    redis.crash()
    with django_capture_on_commit_callbacks(execute=True):
        jobs = [
            queue.create_job("kind", {}, "A job", queue=lane)
            for lane in (JobQueue.QUICK, JobQueue.BULK, JobQueue.BULK)
        ]
    scheduler.resend_notifications()
    assert "Redis does not answer" in describe_delay(jobs[0])
    redis.start()
    scheduler.resend_notifications()
    scheduler.resend_notifications()
    assert [broker.count_pending_messages(lane) for lane in JobQueue] == [1, 2]
    assert describe_delay(jobs[0]) == ""


def test_cleanup_keeps_the_newest_job_so_that_its_id_is_not_reused(db):
    _, newest = (Job.objects.create(finished_at=timezone.now() - timedelta(31)) for _ in range(2))
    scheduler.delete_expired_rows()
    assert list(Job.objects.all()) == [newest]


def test_automatic_jobs_are_limited_by_count_and_failures_outlast_successes(register, viewer):
    def fail_if_requested(context, is_failing=False):
        if is_failing:
            raise DomainError("It failed.")

    job_type = register(fail_if_requested, is_automatic=True)
    register(fail_if_requested).enqueue({}, "A user's job")
    job_type.enqueue({"is_failing": True}, "Failed refresh")
    for _index in range(3 * retention.KEPT_AUTOMATIC_JOB_COUNT):
        newest = job_type.enqueue({}, "Routine refresh")
    run_jobs()
    assert Job.objects.filter(title="Routine refresh").count() == retention.KEPT_AUTOMATIC_JOB_COUNT
    assert get_status(newest) == Status.SUCCEEDED
    assert [job.title for job in viewer.get("/jobs/").context["page"]] == ["Failed refresh", "A user's job"]
    assert len(viewer.get("/jobs/?automatic=1").context["page"]) == retention.KEPT_AUTOMATIC_JOB_COUNT + 1


def test_idle_round_takes_two_queries(db, django_assert_num_queries):
    registry.load_job_types()
    instance = scheduler.Scheduler()
    instance.run_round()
    Job.objects.all().delete()
    with django_assert_num_queries(2):  # unfinished jobs, and due sources
        instance.run_round()


@pytest.fixture
def listener(db):
    with closing(wakeup.Listener([JobQueue.QUICK])) as listener:
        listener.register()
        yield listener
    wakeup.delete_stale_registrations()
    assert not list((django_settings.DATA_DIR / "workers").iterdir())


def test_local_worker_is_notified_on_commit_for_its_queue(listener, django_capture_on_commit_callbacks):
    wakeup.delete_stale_registrations()
    with django_capture_on_commit_callbacks(execute=True):
        queue.create_job("kind", {}, "Bulk", queue=JobQueue.BULK)
    with django_capture_on_commit_callbacks(execute=True):
        queue.create_job("kind", {}, "First")
        queue.create_job("kind", {}, "Second")
        assert not listener.wait(0)
    assert [listener.wait(5), listener.wait(0)] == [True, False]


def test_local_worker_is_notified_when_a_delayed_job_is_due(listener):
    queue.create_job("kind", {}, "Delayed", start_at=timezone.now() + timedelta(hours=1))
    scheduler.resend_notifications()
    assert not listener.wait(0)
    Job.objects.update(start_at=timezone.now())
    scheduler.resend_notifications()
    assert listener.wait(5)


def test_duplicate_job_merges_list_arguments(db):
    for codes in (["A", "B"], ["B", "C"]):
        queue.create_job("kind", {"codes": codes}, "A job", deduplication_key="key")
    assert Job.objects.get().arguments == {"codes": ["A", "B", "C"]}
