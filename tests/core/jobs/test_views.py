import pytest

from core.jobs import queue
from core.jobs.models import Job, Status

POLL = {"HX-Request": "true"}


def test_job_page_polls_and_then_redirects_to_result(viewer):
    job = Job.objects.create(title="<b>Train</b>", status=Status.RUNNING, stage="Training", progress=0.4)
    text = viewer.get(job.get_absolute_url()).text
    assert all(words in text for words in ("&lt;b&gt;Train", "Training", "40%", "hx-get"))
    Job.objects.update(status=Status.SUCCEEDED, result={"page": "/done/"})
    assert viewer.get(job.get_absolute_url(), headers=POLL)["HX-Redirect"] == "/done/"


def test_failed_job_page_shows_reason_and_stops_polling(viewer):
    job = Job.objects.create(status=Status.FAILED, error="The record is too short.")
    text = viewer.get(job.get_absolute_url(), headers=POLL).text
    assert "The record is too short." in text
    assert "hx-get" not in text


def test_cancel_is_limited_to_job_owner_and_admin(analyst, admin, api):
    analyst_job, admin_job = (
        queue.create_job("kind", {}, "A job", user=client.user) for client in (analyst, admin)
    )
    assert analyst.post(f"/jobs/{admin_job.pk}/cancel/").status_code == 403
    assert api("analyst").delete(f"/api/v1/jobs/{admin_job.pk}/").status_code == 403
    assert analyst.post(f"/jobs/{analyst_job.pk}/cancel/").status_code == 302
    assert api("admin").delete(f"/api/v1/jobs/{admin_job.pk}/").json()["status"] == "cancelled"
    assert {job.status for job in Job.objects.all()} == {"cancelled"}


@pytest.mark.parametrize("jobs", [1, 120])
def test_job_list_query_count_is_constant(viewer, jobs, django_assert_max_num_queries):
    Job.objects.bulk_create(Job(title=f"Job {number}", user=viewer.user) for number in range(jobs))
    with django_assert_max_num_queries(5):  # one counts the unread alert messages
        assert f"Job {jobs - 1}<" in viewer.get("/jobs/").text
