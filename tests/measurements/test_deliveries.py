import pytest
from django.test import Client

from core.accounts.models import User
from measurements.importing.services import undo_batch
from measurements.models import ImportBatch, Measurement
from tests.support.imports import list_current_values, run_command

API = "/api/v1/measurements/"
VALUE = {
    "station": "A",
    "date": "2024-05-01T09:30:00+03:00",
    "parameter": "DO",
    "value": 8.125,
    "unit": "mg/L",
}


@pytest.fixture
def logger(db):
    User.objects.create_user("logger", role="admin")
    secret = run_command("create_token", "logger", "--deliver-only").strip()
    return Client(headers={"Authorization": f"Bearer {secret}"})


def deliver_values(client, body):
    return client.post(API, body, "application/json")


def test_delivery_is_converted_checked_and_undoable(logger):
    values = [
        VALUE,
        VALUE | {"parameter": "T", "value": 50, "unit": "°F"},
        VALUE | {"station": "-B", "value": 83},
    ]
    response = deliver_values(logger, [*values, VALUE | {"parameter": "pH", "value": None, "unit": ""}])
    assert (response.status_code, response.json()["counts"]["new"]) == (201, 3)
    assert list_current_values("station__code", "value") == [("-B", 83), ("A", 8.125), ("A", 10)]
    assert Measurement.objects.get(value=83).flag
    undo_batch(ImportBatch.objects.get(pk=response.json()["batch"]), None, lambda _progress: None)
    assert list_current_values() == []


def test_delivery_sent_again_adds_nothing(logger):
    deliver_values(logger, [VALUE])
    response = deliver_values(logger, [VALUE | {"date": "2024-05-01T06:30Z"}])
    assert (response.status_code, response.json()["batch"], response.json()["counts"]["unchanged"]) == (
        201,
        None,
        1,
    )
    assert ImportBatch.objects.count() == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"date": "01/05/2024"},
        {"date": "2999-01-01"},
        {"value": "x"},
        {"value": True},
        {"unit": "furlong"},
        {"site": "A"},
    ],
)
def test_delivery_with_one_bad_value_stores_nothing(logger, fields):
    assert deliver_values(logger, [VALUE, VALUE | {"station": "B"} | fields]).status_code == 400
    assert not ImportBatch.objects.exists()


def test_delivery_needs_list_and_admin(logger, api):
    assert [deliver_values(logger, body).status_code for body in ([], VALUE, [7])] == [400] * 3
    assert deliver_values(api("analyst"), [VALUE]).status_code == 403


def test_delivery_token_can_do_nothing_else(logger):
    for path in (API, "/api/v1/stations/", "/api/v1/imports/", "/api/v1/sources/", "/api/schema/"):
        assert logger.get(path).status_code == 403
    for path in ("/api/v1/imports/", "/api/v1/sources/", "/api/v1/forecasts/"):
        assert logger.post(path).status_code == 403


def test_token_form_offers_delivery_only_to_admins(admin, analyst):
    admin.post("/account/", {"name": "Buoy", "days": 9, "is_delivery_only": "on"})
    assert admin.user.tokens.get().is_delivery_only
    assert "is_delivery_only" not in analyst.get("/account/").text
