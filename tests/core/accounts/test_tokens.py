import re
from datetime import timedelta

import pytest
from django.core.cache import cache
from django.test import Client
from django.utils import timezone

from core.accounts import authentication as token_api
from core.accounts.models import Token, User

STATIONS = "/api/v1/stations/"


def get_stations(secret):
    return Client().get(STATIONS, headers={"Authorization": f"Bearer {secret}"})


def create_token(client, page="/account/", **fields):
    response = client.post(page, {"name": "dashboard", "days": 30} | fields)
    assert "no-store" in response["Cache-Control"]
    return re.search(r'id="secret"[^>]*>(\w+)', response.text)[1]


def test_new_token_is_shown_once_and_stored_as_hash(viewer):
    secret = create_token(viewer)
    assert get_stations(secret).status_code == 200
    assert secret not in viewer.get("/account/").text
    assert secret not in str(Token.objects.values().get())
    assert get_stations(Token.objects.get().digest).status_code == 401


def test_token_use_is_recorded_without_a_write_per_read(viewer):
    secret = create_token(viewer)
    assert Token.objects.get().last_used_at is None
    get_stations(secret)
    first = Token.objects.get().last_used_at
    get_stations(secret)
    assert first is not None
    assert Token.objects.get().last_used_at == first


def test_token_is_rejected_when_expired_or_user_inactive(viewer):
    old, new = create_token(viewer, name="old"), create_token(viewer)
    Token.objects.filter(name="old").update(expires_at=timezone.now() - timedelta(seconds=1))
    assert [get_stations(old).status_code, get_stations(new).status_code] == [401, 200]
    assert "Expired" in viewer.get("/account/").text
    User.objects.update(is_active=False)
    assert get_stations(new).status_code == 401


def test_token_revocation_is_limited_to_owner_and_admin(viewer, analyst, admin):
    for revoker in (viewer, admin):
        secret = create_token(viewer)
        address = f"/tokens/{Token.objects.get().pk}/revoke/"
        assert analyst.post(address).status_code == 404
        assert "dashboard" not in analyst.get("/account/").text
        assert get_stations(secret).status_code == 200
        revoker.post(address)
        assert get_stations(secret).status_code == 401


def test_token_created_by_admin_has_the_role_of_its_user(admin):
    script = User.objects.create_user("script")
    headers = {"Authorization": f"Bearer {create_token(admin, f'/users/{script.pk}/')}"}
    assert Client().get(STATIONS, headers=headers).status_code == 200
    assert Client().post("/api/v1/forecasts/", headers=headers).status_code == 403


@pytest.mark.parametrize("fields", [{"days": 0}, {"days": 10**20}, {"name": ""}, {"name": "x" * 101}])
def test_token_form_with_invalid_fields_shows_errors(viewer, fields):
    assert "errorlist" in viewer.post("/account/", {"name": "a", "days": 1} | fields).text
    assert not Token.objects.exists()


def test_token_is_rejected_in_query_string_and_on_pages(viewer):
    secret = create_token(viewer)
    assert Client().get(STATIONS, {"token": secret}).status_code == 401
    assert Client().get("/account/", headers={"Authorization": f"Bearer {secret}"}).status_code == 302


def test_rate_limit_applies_per_token_and_minute(viewer, settings, monkeypatch):
    assert settings.RATE_LIMIT >= 1200
    settings.RATE_LIMIT = 3
    cache.clear()
    busy, other = create_token(viewer), create_token(viewer)
    monkeypatch.setattr(token_api.time, "time", lambda: 6045)
    responses = [get_stations(busy) for _ in range(4)]
    assert [response.status_code for response in responses] == [200, 200, 200, 429]
    assert (responses[-1].json()["code"], responses[-1]["Retry-After"]) == ("throttled", "15")
    assert get_stations(other).status_code == 200
    monkeypatch.setattr(token_api.time, "time", lambda: 6060)
    assert get_stations(busy).status_code == 200
