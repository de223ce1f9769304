import pytest

from core.accounts.models import User
from measurements import store
from measurements.models import BatchKind
from tests.support.measurements import make_measurement, store_measurements


def get_events(client, **query):
    return [(e.who, e.action, e.subject) for e in client.get("/activity/", query).context["events"]]


def test_activity_lists_imports_edits_and_undos_by_user(admin):
    deniz = User.objects.create_user("deniz")
    store_measurements([make_measurement("2020-01-01", 8)])
    edit = store_measurements([make_measurement("2020-01-01", 9)], user=deniz, kind=BatchKind.EDIT)
    store.undo_batch(edit, admin.user)
    admin.post("/admin/stations/basin/add/", {"name": "Gediz"})
    admin.post(f"/users/{deniz.pk}/", {"role": "analyst", "is_active": "on"})
    assert get_events(admin) == [
        ("admin", "Edited", "User: deniz"),
        ("admin", "Added", "Basin: Gediz"),
        ("admin", "Undid", "test"),
        ("deniz", "Edited", "test"),
        (None, "Imported", "test"),
    ]
    assert get_events(admin, user="deniz") == [("deniz", "Edited", "test")]
    assert "Changed Role." in admin.get("/activity/").text


@pytest.mark.parametrize("tokens", [1, 20])
def test_activity_query_count_is_constant(admin, tokens, django_assert_max_num_queries):
    for _ in range(tokens):
        admin.post("/account/", {"name": "script", "days": 1})
    with django_assert_max_num_queries(9):  # one counts the unread alert messages
        assert get_events(admin) == [("admin", "Added", "Token: script (admin)")] * tokens
