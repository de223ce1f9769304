import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from core.accounts.models import Token
from core.common import submissions
from core.common.models import Submission
from core.jobs.models import Job
from tests.support.deployment import make_measurement_csv, run_local_stack

TOKEN_FORM = {"name": "script", "days": "30"}


def get_csrf_field(client, url):
    return {"csrfmiddlewaretoken": re.search(r'csrfmiddlewaretoken" value="(\w+)', client.get(url).text)[1]}


def upload_file(client, csrf_field, name="a.csv"):
    return client.post(
        "/imports/", csrf_field | {"file": SimpleUploadedFile(name, make_measurement_csv(["A"], 3))}
    )


def test_duplicate_submission_redirects_to_the_first_outcome(admin):
    csrf_field = get_csrf_field(admin, "/imports/")
    first, duplicate = upload_file(admin, csrf_field), upload_file(admin, csrf_field)
    assert (duplicate.url, Job.objects.count()) == (first.url, 1)
    assert "already been sent" in admin.get(duplicate.url).text


def test_submission_with_other_content_or_from_a_new_page_is_applied(admin):
    csrf_field = get_csrf_field(admin, "/imports/")
    upload_file(admin, csrf_field)
    upload_file(admin, csrf_field, "b.csv")
    upload_file(admin, get_csrf_field(admin, "/imports/"))
    assert Job.objects.count() == 3


@pytest.mark.django_db(transaction=True)
def test_reload_of_a_new_token_creates_no_second_token(viewer):
    fields = get_csrf_field(viewer, "/account/") | TOKEN_FORM
    assert viewer.post("/account/", fields).context["secret"]
    assert (viewer.post("/account/", fields).url, Token.objects.count()) == ("/account/", 1)


def test_invalid_form_shows_its_errors_on_each_reload(viewer):
    fields = get_csrf_field(viewer, "/account/") | TOKEN_FORM | {"days": "0"}
    assert all(viewer.post("/account/", fields).context["token_form"].errors for _ in range(2))


def test_submission_can_be_retried_after_a_server_error(viewer, monkeypatch):
    fields = get_csrf_field(viewer, "/account/") | TOKEN_FORM
    viewer.raise_request_exception = False
    with monkeypatch.context() as patch:
        patch.setattr(Token, "issue", None)
        assert viewer.post("/account/", fields).status_code == 500
    assert viewer.post("/account/", fields).context["secret"]


def test_duplicate_of_an_unfinished_submission_is_refused_after_the_timeout(admin, monkeypatch):
    csrf_field = get_csrf_field(admin, "/imports/")
    upload_file(admin, csrf_field)
    Submission.objects.update(redirect_url="")
    monkeypatch.setattr(submissions, "WAIT_TIMEOUT_SECONDS", 0.2)
    assert (upload_file(admin, csrf_field).status_code, Job.objects.count()) == (409, 1)


def test_concurrent_duplicates_take_effect_once(tmp_path):
    with run_local_stack(tmp_path) as stack, ThreadPoolExecutor(6) as pool:
        browser, url = stack.browser(), f"{stack.address}/account/"
        fields = get_csrf_field(browser, url) | TOKEN_FORM
        responses = pool.map(lambda _: browser.post(url, fields, allow_redirects=False), range(6))
        assert sorted(response.status_code for response in responses) == [200, *[302] * 5]
        assert stack.query_scalar("SELECT count(*) FROM accounts_token WHERE name = 'script'") == 1
