import io
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from core.accounts.models import User
from core.accounts.services import get_welcome_path
from core.common.exceptions import DomainError

PASSWORD = "a long enough password"


def sign_in(name, password=PASSWORD, address="127.0.0.1", **fields):
    return Client().post("/sign-in/", {"username": name, "password": password} | fields, REMOTE_ADDR=address)


@pytest.fixture
def ayse(db):
    return User.objects.create_user("ayşe", password=PASSWORD)


def test_welcome_link_creates_exactly_one_admin(db, client):
    link = get_welcome_path()
    form = {"username": "first", "password1": PASSWORD, "password2": PASSWORD}
    assert client.post("/welcome/guess/", form).status_code == 404
    assert client.post(link, form).status_code == 302
    assert client.get("/users/").status_code == 200
    assert Client().post(link, form | {"username": "second"}).status_code == 404
    assert get_welcome_path() is None


def test_sign_in_after_five_failures_is_locked_by_username_and_address(ayse):
    User.objects.create_user("colleague", password=PASSWORD)
    assert [sign_in("ayşe", "mistyped").status_code for _ in range(5)] == [200] * 4 + [429]
    locked = sign_in("ayşe")
    assert (locked.status_code, "15 minutes" in locked.text) == (429, True)
    assert "mistyped" not in str(list(AccessAttempt.objects.values()))
    assert sign_in("colleague").status_code == 302
    assert sign_in("ayşe", address="127.0.0.2").status_code == 302
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert sign_in("ayşe").status_code == 302


def test_password_reset_by_admin_clears_lockout(ayse, admin):
    for _ in range(5):
        sign_in("ayşe", "mistyped")
    admin.post(
        f"/users/{ayse.pk}/", {"role": "viewer", "is_active": "on", "new_password": "another long one"}
    )
    assert sign_in("ayşe", "another long one").status_code == 302


def test_sign_in_with_external_next_url_redirects_to_root(ayse):
    assert sign_in("ayşe", next="https://example.org/")["Location"] == "/"
    assert sign_in("ayşe", next="/jobs/")["Location"] == "/jobs/"


def test_user_role_and_active_state_set_by_admin_take_effect(admin):
    admin.post("/users/", {"username": "deniz", "role": "admin", "new_password": PASSWORD})
    deniz, browser = User.objects.get(username="deniz"), sign_in("deniz").client
    assert browser.get("/admin/").status_code == 200
    admin.user.set_password(PASSWORD)
    admin.user.save()
    admin.force_login(admin.user)
    admin.post(f"/users/{deniz.pk}/", {"role": "analyst", "is_active": "on"})
    assert [browser.get(path).status_code for path in ("/admin/", "/jobs/")] == [403, 200]
    admin.post(f"/users/{deniz.pk}/", {"role": "analyst"})
    assert browser.get("/jobs/").status_code == 302


@pytest.mark.parametrize(
    "fields", [{"new_password": "password"}, {"username": "ADMIN"}, {"username": "a b"}, {"role": "root"}]
)
def test_user_form_with_weak_password_or_invalid_name_creates_no_user(admin, fields):
    assert "errorlist" in admin.post("/users/", {"username": "new", "role": "viewer"} | fields).text
    assert User.objects.count() == 1


@pytest.mark.parametrize("page", ["/users/{}/", "/admin/accounts/user/{}/change/"])
@pytest.mark.parametrize("fields", [{"role": "viewer", "is_active": "on"}, {"role": "admin"}])
def test_last_admin_cannot_be_demoted_or_deactivated(db, client, page, fields):
    only = User.objects.create_superuser("only", password=PASSWORD)
    client.force_login(only)
    assert "the only admin" in client.post(page.format(only.pk), fields | {"username": "only"}).text
    assert client.get("/users/").status_code == 200


def test_password_change_ends_other_sessions(ayse):
    here, there = sign_in("ayşe").client, sign_in("ayşe").client
    new = dict.fromkeys(["new_password1", "new_password2"], "another long one")
    assert here.post("/account/password/", new | {"old_password": "wrong"}).status_code == 200
    assert here.post("/account/password/", new | {"old_password": PASSWORD}).status_code == 302
    assert [browser.get("/account/").status_code for browser in (here, there)] == [200, 302]


def test_form_without_csrf_token_is_rejected_with_advice(ayse):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(ayse)
    response = browser.post("/account/", {"name": "forged", "days": 1})
    assert (response.status_code, "reload the page" in response.text) == (403, True)


def test_polling_request_with_expired_session_triggers_reload(db, client):
    assert client.get("/jobs/1/", headers={"HX-Request": "true"})["HX-Refresh"] == "true"


def test_add_user_and_create_token_commands_produce_working_credentials(db, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PASSWORD}\n"))
    call_command("add_user", "deniz", "--role", "analyst")
    call_command("create_token", "deniz", stdout=(printed := io.StringIO()))
    assert sign_in("deniz").status_code == 302
    headers = {"Authorization": f"Bearer {printed.getvalue().removesuffix(chr(10))}"}
    assert Client().get("/api/v1/stations/", headers=headers).status_code == 200
    with pytest.raises(DomainError, match="already exists"):
        call_command("add_user", "deniz", "--role", "admin", "--no-password")
    with pytest.raises(DomainError, match="no user 'nobody'"):
        call_command("create_token", "nobody")
