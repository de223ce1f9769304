from datetime import timedelta
from time import gmtime

import pytest
from django.apps import apps

from core.jobs.models import Job
from measurements.importing import uploads
from measurements.importing.services import undo_batch
from measurements.models import Confirmation, ImportBatch, Original
from sources import pulls
from sources.connectors import base
from sources.models import Source
from sources.polling import enqueue_answered_imports
from sources.selectors import get_failing_sources
from stations.models import Station
from tests.support.http_server import Reply
from tests.support.imports import confirm_preview, import_text, list_current_values, submit_preview
from tests.support.measurements import run_jobs
from tests.support.sources import create_source, make_csv, run_pull


@pytest.fixture
def source(server):
    return create_source(url=f"{server.url}/data.csv")


@pytest.fixture
def pull(server, source):
    def pull_reply(reply):
        server.routes["/data.csv"] = reply
        return run_pull(source)

    return pull_reply


def list_values():
    return [value for _time, value in list_current_values("time", "value")]


def count_rows(*excluded):
    return {model: model.objects.count() for model in apps.get_models() if model not in excluded}


def test_pull_growing_file_stores_only_new_and_revised_values(pull):
    pull(make_csv(8, 7))
    pull(make_csv(8, 7, 6))
    files = uploads.decompress_files(Original.objects.filter(is_report=False).order_by("pk"))
    assert [b"".join(blocks).decode() for _name, blocks in files] == [make_csv(8, 7), make_csv(8, 7, 6)]
    source = pull(make_csv(8, 7.5, 6, 5))
    batch = ImportBatch.objects.latest("pk")
    assert list_values() == [8, 7.5, 6, 5]
    assert [batch.report["counts"][name] for name in ("new", "changed", "unchanged")] == [1, 1, 2]
    assert not Confirmation.objects.exists()
    assert source.status == "ok" and source.last_success_at

    undo_batch(batch, None, lambda _progress: None)
    pull(make_csv(8, 7.5, 6, 5))
    assert list_values() == [8, 7, 6]


def test_pull_nothing_new_adds_no_rows(pull, server):
    pull(Reply(make_csv(8, 7), headers={"ETag": '"1"'}))
    before = count_rows()
    pull(Reply(status=304))
    assert server.requests[-1].headers["If-None-Match"] == '"1"'
    pull(make_csv(8, 7))
    assert count_rows() == before
    del before[Job]
    for content in (make_csv("8.0", 7), make_csv(), make_csv(-9999)):
        assert pull(content).status == "ok"
    assert count_rows(Job) == before


def test_pull_return_to_earlier_content_is_applied(pull):
    for value in (8, 3, 8):
        pull(make_csv(value))
    assert list_values() == [8]


def test_pull_repeated_autumn_hour_keeps_both_readings(pull):
    Station.objects.create(code="A", time_zone="America/New_York")
    lines = ["station,date,DO (mg/L)\n"]
    for value, time in enumerate(("00:30", "01:30", "01:30", "02:30"), 5):
        lines.append(f"A,2024-11-03T{time},{value}\n")
        pull("".join(lines))
    assert list_values() == [5, 6, 7, 8]
    assert len(set(list_current_values("time"))) == 4


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Reply(status=503), "http_status"),
        (Reply(fault="hang"), "timeout"),
        (Reply(make_csv(8, 7), fault="cut"), "incomplete_response"),
        (
            Reply("station,date,DO (mg/L)\nA,2024-05-01,8\nA,2024-05-02,1", fault="no_length"),
            "unterminated_response",
        ),
    ],
)
def test_pull_outage_stores_nothing_then_recovers(pull, monkeypatch, reply, code):
    with monkeypatch.context() as patch:
        patch.setattr(base, "REQUEST_TIMEOUT_SECONDS", 0.3 if code == "timeout" else 20)
        source = pull(reply)
    assert (source.status, source.error_code, list_values()) == ("failing", code, [])
    assert [failing.reason for failing in get_failing_sources()] == [source.last_error]
    assert pull(make_csv(8, 7)).status == "ok"
    assert (list_values(), get_failing_sources()) == ([8, 7], [])


def test_pull_failures_back_off_and_honour_retry_after(pull):
    replies = [Reply(status=500)] * 3 + [Reply(status=429, headers={"Retry-After": "7200"})]
    delays = [(source := pull(reply)).next_run_at - source.last_error_at for reply in replies]
    assert delays == [timedelta(minutes=minutes) for minutes in (1, 2, 4, 120)]


def test_pull_last_line_counts_only_if_stable(pull):
    header = "station,date,DO (mg/L)\nA,2024-05-01,8\nA,2024-05-02,"
    versions = iter([f"{header}1", f"{header}10."])
    pull(lambda request: next(versions))
    assert list_values() == [8]
    pull(f"{header}10.5")
    assert list_values() == [8, 10.5]


def test_pull_error_page_is_replaced_by_next_file(pull):
    for number in range(2):
        assert pull(f"<html><body>Maintenance {number}</body></html>\n").status == "waiting"
    assert ImportBatch.objects.count() == 1
    assert pull(make_csv(8)).status == "ok"
    assert [batch.state for batch in ImportBatch.objects.all()] == ["published"]


def test_pull_question_waits_and_answer_is_kept(pull, admin):
    source = pull("Site,Date,DO (mg/L)\nA,01/02/2024,8\n")
    pull("Site,Date,DO (mg/L)\nA,02/02/2024,7\nA,03/02/2024,6\n")
    assert (source.status, list_values()) == ("waiting", [])
    assert "day or the month" in get_failing_sources()[0].reason

    page = admin.get(f"/imports/{source.waiting_import}/")
    confirm_preview(admin, submit_preview(admin, page, date_order="dmy"))
    enqueue_answered_imports()
    run_jobs()
    assert pull("Site,Date,DO (mg/L)\nA,04/02/2024,5\n").status == "ok"
    assert list_values() == [8, 7, 6, 5]
    assert {gmtime(time).tm_mon for (time,) in list_current_values("time")} == {2}
    assert pull("Station,Day,Date,pH\nB,Mon,05/02/2024,7\n").status == "waiting"


def test_pull_uses_mapping_remembered_from_upload(pull, tmp_path):
    import_text(tmp_path, "Site,Date,Xq\nA,2024-05-01,8\n", "--map", "Xq=DO (mg/L)")
    pull("Site,Date,Xq\nA,2024-05-02,7\n")
    assert list_current_values() == [("DO", 7), ("DO", 8)]


def test_pull_lost_lease_stores_nothing(pull, source):
    def take_over():
        Source.objects.update(lease=None)
        return base.FetchResult({"digest": "x"}, [("data.csv", make_csv(8).encode())])

    pulls.run_fetch(pulls.claim_source(pulls.get_claimable_sources(), source.pk), take_over)
    assert not ImportBatch.objects.exists() and Source.objects.get().cursor == {}


def test_pull_cancelled_import_is_queued_again(server, source):
    server.routes["/data.csv"] = make_csv(8)
    pulls.pull_source(source)
    Job.objects.update(status="cancelled")
    run_pull(source)
    assert list_values() == [8]
