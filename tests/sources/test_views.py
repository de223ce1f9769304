import pytest

from measurements.models import ImportBatch
from sources.models import Source, SourceKind
from tests.support.http_server import Reply, run_http_server
from tests.support.imports import list_current_values, submit_preview
from tests.support.sources import make_csv, run_pull

API = "/api/v1/sources/"
JSON = "application/json"


def test_form_preview_stores_nothing_and_keeps_answers(server, admin):
    server.routes["/a.csv"] = "Date,DO (mg/L)\n2024-05-01,8\n"
    fields = {"url": f"{server.url}/a.csv", "interval_minutes": 15, "preview": ""}
    page_url = admin.post("/sources/new/url/", fields).url
    assert "Reading the source" in admin.get(page_url).text
    draft = run_pull(Source.objects.get())
    assert "does not say which station" in admin.get(page_url).text
    assert not admin.get("/sources/").context["rows"]
    submit_preview(admin, admin.get(f"/imports/{draft.waiting_import}/"), station="AK2")
    assert list_current_values() == []

    admin.post(page_url, {"action": "start"})
    run_pull(draft)
    assert list_current_values("station__code", "value") == [("AK2", 8)]
    assert ImportBatch.objects.count() == 1
    assert "Up to date" in admin.get("/sources/").text
    assert "a.csv" in admin.get(page_url).text

    admin.post(page_url, {"action": "pause"})
    server.requests.clear()
    assert (run_pull(draft).status, server.requests) == ("paused", [])
    admin.post(page_url, {"action": "delete"})
    assert not Source.objects.exists() and list_current_values() == [("DO", 8)]


@pytest.mark.parametrize("kind", SourceKind.values)
def test_form_empty_submission_shows_errors(admin, kind):
    assert admin.post(f"/sources/new/{kind}/", {"interval_minutes": 15}).context["form"].errors
    assert not Source.objects.exists()


def test_api_dry_run_previews_then_starts(server, api):
    server.routes["/a.csv"], client = make_csv(8, 7), api("admin")
    created = client.post(API, {"kind": "url", "url": f"{server.url}/a.csv", "dry_run": True}, JSON)
    assert created.status_code == 201
    run_pull(Source.objects.get())
    assert client.get(created["Location"]).json()["preview"]["counts"]["new"] == 2
    assert list_current_values() == []
    assert client.patch(created["Location"], {"dry_run": False}, JSON).json()["status"] == "pulling"
    run_pull(Source.objects.get())
    assert [(row["status"], row["interval_minutes"]) for row in client.get(API).json()["results"]] == [
        ("ok", 15)
    ]
    assert len(list_current_values()) == 2


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"kind": "url", "url": "http://127.0.0.1/a.csv"}, "url"),
        ({"kind": "url", "url": "file:///a.csv"}, "url"),
        ({"kind": "url"}, "url"),
        ({"kind": "folder", "directory": "loggers"}, "directory"),
        ({"kind": "folder", "site": "01234500"}, "site"),
        ({"kind": "usgs", "site": "../x"}, "site"),
        ({"kind": "usgs", "site": "01234500", "interval_minutes": 0}, "interval_minutes"),
        ({"kind": "usgs", "site": "01234500", "options": {"decimal": "x"}}, "options.decimal"),
        ({"kind": "usgs", "site": "01234500", "sight": 1}, "sight"),
        ({"kind": "open-meteo"}, "terms_accepted"),
    ],
)
def test_api_invalid_source_is_refused(api, body, field):
    response = api("admin").post(API, body, JSON)
    assert (response.status_code, list(response.json()["fields"])) == (400, [field])


def test_secrets_are_never_shown_and_stay_with_their_host(server, admin, api, caplog):
    caplog.set_level("DEBUG")
    server.routes["/a.csv"], client = Reply("hush-body", status=500), api("admin")
    url = f"{server.url}/a.csv?key=hush-query".replace("//", "//me:hush-password@")
    created = client.post(API, {"kind": "url", "url": url, "secret": "hush-token"}, JSON)
    source = run_pull(Source.objects.get())
    edit_url = f"/sources/{source.pk}/edit/"
    fields = {"url": source.redacted_url, "interval_minutes": 5}
    responses = [
        created,
        client.get(API),
        client.get(API, {"format": "csv"}),
        admin.post(edit_url, {"url": url}),
    ]
    responses += map(admin.get, ["/sources/", source.get_absolute_url(), edit_url, "/activity/"])
    assert "HTTP status 500" in responses[1].text
    assert "hush" not in caplog.text + b"".join(response.getvalue() for response in responses).decode()

    admin.post(edit_url, fields)
    assert list(Source.objects.values_list("url", "secret", "interval_minutes")) == [(url, "hush-token", 5)]
    with run_http_server() as other:
        admin.post(edit_url, fields | {"url": other.url})
        run_pull(source)
        assert "Authorization" not in other.requests[0].headers
