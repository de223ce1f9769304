import errno

import pytest
from django.db import OperationalError
from django.utils import translation

from core.common.exceptions import DomainError
from core.jobs import queue, runner
from core.jobs.models import JobQueue, Status
from core.jobs.runner import run_job, run_next_job
from stations.models import Basin
from tests.support.measurements import run_jobs


def run_and_reload(job):
    run_jobs()
    job.refresh_from_db()
    return job


def store_basin(context):
    with context.complete_job() as result:
        result["basin"] = Basin.objects.create(name=f"attempt {context.job.attempt}").name


def make_failing_handler(error):
    def raise_error(context):
        raise error

    return raise_error


def test_job_claimed_twice_runs_once(start):
    job = start(store_basin)
    assert [run_job(job.pk), run_job(job.pk)] == [True, False]
    assert (run_and_reload(job).status, job.progress, job.result) == (
        Status.SUCCEEDED,
        1,
        {"basin": "attempt 1"},
    )


def test_superseded_attempt_stores_nothing(start):
    def supersede_first_attempt(context):
        if context.job.attempt == 1:
            queue.requeue_job(context.job, context.row, "")
            run_job(context.job.pk)
        store_basin(context)

    assert run_and_reload(start(supersede_first_attempt)).status == Status.SUCCEEDED
    assert [basin.name for basin in Basin.objects.all()] == ["attempt 2"]


def test_job_cancelled_while_running_stores_nothing(start):
    def cancel_then_store(context):
        queue.cancel_job(context.job)
        store_basin(context)

    assert run_and_reload(start(cancel_then_store)).status == Status.CANCELLED
    assert not Basin.objects.exists()


def test_cancel_of_finished_job_has_no_effect(start):
    job = run_and_reload(start(store_basin))
    queue.cancel_job(job)
    assert run_and_reload(job).status == Status.SUCCEEDED


def test_exception_during_completion_rolls_back_writes(start):
    def store_then_raise(context):
        with context.complete_job():
            Basin.objects.create(name="half")
            raise KeyError

    assert run_and_reload(start(store_then_raise)).status == Status.FAILED
    assert not Basin.objects.exists()


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (DomainError("The record\0 is too short."), "The record is too short."),
        (ZeroDivisionError("a secret"), "unexpected error (ZeroDivisionError)"),
        (MemoryError(), "ran out of memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "disk is full"),
    ],
)
def test_failed_job_has_user_facing_reason(start, error, expected):
    job = run_and_reload(start(make_failing_handler(error)))
    assert (job.status, job.attempt) == (Status.FAILED, 1)
    assert expected in job.error
    assert "secret" not in job.error


def test_job_with_repeated_connection_errors_fails_after_three_attempts(start, monkeypatch):
    monkeypatch.setattr(runner.connection, "close", lambda: None)
    job = run_and_reload(start(make_failing_handler(OperationalError("the connection is lost"))))
    assert (job.status, job.attempt) == (Status.FAILED, 3)
    assert "The database failed 3 times" in job.error


def test_job_runs_in_the_language_of_its_request(start):
    languages = []
    with translation.override("tr"):
        job = start(lambda context: languages.append(translation.get_language()))
    run_and_reload(job)
    assert languages == ["tr"]


def test_error_curve_excludes_non_finite_values(start):
    def report_errors(context):
        for error in (2.0, float("nan"), float("inf"), 1.0):
            context.report("Training", 0.5, {"training": error})

    assert run_and_reload(start(report_errors)).curves == {"training": [2.0, 1.0]}


@pytest.fixture
def start_parent(register, start):
    def start_parent(names, **options):
        parts = [{"name": name} for name in names]
        return start(
            lambda context: context.split(register(store_part), parts, "Working", page="/"), **options
        )

    return start_parent


def store_part(context, name):
    if name == "bad":
        raise DomainError("A bad part.")
    with context.complete_job() as result:
        result["names"] = [Basin.objects.create(name=name).name]


def test_parent_finishes_with_last_part_and_merges_results(start_parent):
    job = start_parent("ab")
    run_next_job(), run_next_job()
    job.refresh_from_db()
    assert (job.status, job.progress) == (Status.RUNNING, 0.5)
    assert (run_and_reload(job).status, job.result) == (Status.SUCCEEDED, {"page": "/", "names": ["a", "b"]})


def test_job_with_no_parts_succeeds(start_parent):
    assert run_and_reload(start_parent("")).status == Status.SUCCEEDED


def test_failed_part_fails_parent_after_other_parts_finish(start_parent):
    job = run_and_reload(start_parent(["bad", "good"]))
    assert (job.status, job.error, job.result["names"]) == (Status.FAILED, "A bad part.", ["good"])


def test_cancel_of_parent_cancels_queued_parts(start_parent):
    job = start_parent("abc")
    run_next_job(), run_next_job()
    queue.cancel_job(job)
    assert (run_and_reload(job).status, Basin.objects.count()) == (Status.CANCELLED, 1)


def test_quick_and_short_jobs_overtake_a_long_job(start, start_parent):
    start_parent("abcdef")
    run_next_job(), run_next_job(), run_next_job()
    start_parent("xy", queue=JobQueue.BULK)
    start(lambda context: store_part(context, "!"))
    run_jobs()
    assert "".join(Basin.objects.order_by("id").values_list("name", flat=True)) == "ab!xycdef"


def test_quick_worker_skips_bulk_jobs(start):
    start(store_basin, queue=JobQueue.BULK)
    assert not run_next_job([JobQueue.QUICK])
