from datetime import timedelta

import numpy as np
import pytest
from django.db.models import F
from django.utils import timezone

from core.jobs import registry, scheduler
from measurements import store
from measurements.importing import uploads
from measurements.importing.compaction import compact_deliveries, get_due_deliveries
from measurements.models import ImportBatch, Original
from sources.connectors import url
from tests.support.deliveries import load_state, make_value, post_values, recompute_state
from tests.support.http_server import run_http_server
from tests.support.imports import IMPORTS_API, confirm_preview, list_current_values, post_form
from tests.support.measurements import run_jobs
from tests.support.sources import create_source, run_pull


def age_deliveries(day_count=2):
    """Move the deliveries of today to one earlier UTC day, even if the test runs across midnight."""
    recent = ImportBatch.objects.filter(published_at__gt=timezone.now() - timedelta(hours=1))
    first = recent.earliest("published_at").published_at
    recent.update(published_at=F("published_at") - timedelta(day_count, hours=first.hour))


def list_values():
    return [value for _time, value in list_current_values("time", "value")]


@pytest.fixture
def logger(api):
    client = api("admin")
    post_values(client, [make_value(0, 8), make_value(0, 8, station="S2")])  # creates the stations
    return client


def test_compaction_merges_each_senders_day_and_keeps_values_and_undo(logger, api, admin):
    for hour in (1, 2, 3):
        first_id = post_values(logger, [make_value(hour, 8 + hour)])["batch"]
        post_values(logger, [make_value(hour, 7, station="S2")])
    post_values(api("admin"), [make_value(4, 5)])
    compact_deliveries()
    assert ImportBatch.objects.count() == 8
    before = load_state()
    age_deliveries()
    registry.load_job_types()
    scheduler.enqueue_periodic_jobs()
    run_jobs()
    assert (ImportBatch.objects.count(), get_due_deliveries().count()) == (4, 0)
    assert load_state() == before
    assert admin.get(f"/imports/{first_id}/").status_code == 404

    merged = ImportBatch.objects.get(name="test: S1", report__counts__deliveries=3)
    assert (merged.user.username, merged.report["counts"]["new"]) == ("admin-script", 3)
    assert "Deliveries on this day" in admin.get(merged.get_absolute_url()).text
    assert "Import again" in post_form(admin, f"/imports/{merged.pk}/undo/").text
    assert sorted(list_values()) == [5, 7, 7, 7, 8, 8]
    confirm_preview(admin, post_form(admin, f"/imports/{merged.pk}/again/"))
    assert load_state() == before


def test_compaction_keeps_a_revision_apart(logger):
    post_values(logger, [make_value(1, 7)])
    post_values(logger, [make_value(2, 6)])
    revision_id = post_values(logger, [make_value(1, 7.5), make_value(3, 5)])["batch"]
    post_values(logger, [make_value(4, 4)])
    age_deliveries()
    compact_deliveries()
    assert ImportBatch.objects.count() == 3
    assert load_state() == recompute_state()
    assert list_values() == [8, 8, 7.5, 6, 5, 4]
    store.undo_batch(ImportBatch.objects.get(pk=revision_id))
    assert list_values() == [8, 8, 7, 6, 4]


def test_compaction_of_pulls_keeps_each_days_last_file(db, settings, monkeypatch):
    values = np.random.default_rng(0).uniform(7, 8, 210).round(3)
    lines = [f"S1,{make_value(hour, 0)['date']},{value}\n" for hour, value in enumerate(values)]
    versions = ["station,date,DO (mg/L)\n" + "".join(lines[start : start + 200]) for start in range(6)]
    settings.OUTBOUND_ALLOW = ["127.0.0.1"]
    monkeypatch.setattr(url, "SETTLE_SECONDS", 0)
    with run_http_server() as server:
        source = create_source(url=f"{server.url}/data.csv")
        for index, version in enumerate(versions):
            server.routes["/data.csv"] = version
            run_pull(source)
            if index in (2, 4):
                age_deliveries(6 - index)
    compact_deliveries()
    originals = Original.objects.order_by("pk")
    assert [b"".join(blocks).decode() for _name, blocks in uploads.decompress_files(originals)] == [
        versions[index] for index in (0, 2, 4, 5)
    ]
    assert originals.get(base=None).version_count == 4
    assert source.deliveries.count() == ImportBatch.objects.count() == 4
    assert list_values() == values[:205].tolist()


def test_history_lists_deliveries_apart_from_users_actions(logger, admin, api):
    ImportBatch.objects.bulk_create(
        ImportBatch(name=f"lab-{number}", state="published", published_at=timezone.now())
        for number in range(101)
    )
    assert [len(admin.get("/activity/", {"page": page}).context["page"]) for page in (1, 2, 3)] == [
        100,
        1,
        100,
    ]
    assert [batch.name for batch in admin.get("/imports/?page=4").context["page"]][-1] == "lab-0"
    assert [batch.name for batch in admin.get("/imports/?automatic").context["page"]] == ["test: S1, S2"]
    script = api("admin")
    assert script.get(IMPORTS_API).json()["results"][0]["name"] == "lab-0"
    assert [row["name"] for row in script.get(IMPORTS_API, {"automatic": True}).json()["results"]] == [
        "test: S1, S2"
    ]
