import resource

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from core.jobs import queue
from core.jobs.models import Job
from tests.support.deployment import make_measurement_csv

BACK_LINK = 'class="button primary" href="/imports/?page=2"'
REFERER = {"Referer": "http://testserver/imports/?page=2"}


def build_uploads(file_count):
    return {
        "file": [
            SimpleUploadedFile(f"{index}.csv", make_measurement_csv(["A"], 1) if index == 0 else b"x")
            for index in range(file_count)
        ]
    }


@pytest.mark.parametrize(
    ("url", "status"), [("/missing/", 404), ("/?x=%00", 400), ("/jobs/1/cancel/", 405), ("/users/", 403)]
)
def test_error_page_links_to_the_previous_page(analyst, url, status):
    response = analyst.get(url, headers=REFERER)
    assert (response.status_code, BACK_LINK in response.text) == (status, True)


@pytest.mark.parametrize("referer", ["", "http://other.example/imports/", "http://testserver/missing/"])
def test_error_page_has_no_back_link_without_another_page_of_this_site(analyst, referer):
    assert "Go back" not in analyst.get("/missing/", headers={"Referer": referer}).text


def test_failed_job_links_to_the_page_that_started_it(admin):
    admin.post("/imports/", build_uploads(1), headers=REFERER)
    job = Job.objects.get()
    queue.fail_job(job, Job.objects.all(), "No luck.")
    assert BACK_LINK in admin.get(job.get_absolute_url()).text


def test_post_after_session_expiry_returns_to_the_form_after_sign_in(db, client):
    assert client.post("/jobs/1/cancel/", headers=REFERER).url == "/sign-in/?next=/imports/%3Fpage%3D2"


def test_upload_of_2000_files_is_accepted_with_the_usual_open_file_limit(admin, settings):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0  # as for a large request, whose files go to disk
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
    try:
        response = admin.post("/imports/", build_uploads(2000))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert (response.status_code, Job.objects.count()) == (302, 1)


def test_upload_past_the_file_limit_names_the_limit(admin, api, settings):
    for client, url in ((admin, "/imports/"), (api("admin"), "/api/v1/imports/")):
        response = client.post(url, build_uploads(settings.DATA_UPLOAD_MAX_NUMBER_FILES + 1))
        assert (response.status_code, "more than 2,000 files" in response.text) == (400, True)


def test_unknown_host_names_the_setting(db, client):
    assert "WATERQUALITY_HOSTS" in client.get("/sign-in/", headers={"Host": "other.example"}).text
