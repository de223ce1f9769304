import time
from datetime import timedelta

import pytest
from django.utils import timezone

from core.jobs.models import Job
from sources import polling, pulls
from sources.connectors.base import FetchResult
from sources.models import Source
from sources.services import delete_expired_drafts
from tests.support.http_server import Reply
from tests.support.sources import create_source, make_csv


@pytest.fixture
def outcomes(monkeypatch):
    """What the fetch threads would store: they cannot see the test's transaction."""
    outcomes = []
    monkeypatch.setattr(
        pulls, "store_result", lambda source, result, *_rest: outcomes.append((source.name, result))
    )
    return outcomes


def test_run_round_hanging_sources_hold_up_nothing(server, outcomes, monkeypatch):
    server.routes |= {"/slow": Reply(fault="hang"), "/fast": make_csv(8)}
    for _index in range(10):
        create_source(url=f"{server.url}/slow", name="slow")
    create_source(url=f"{server.url}/fast", name="fast")
    create_source(url=f"{server.url}/fast", next_run_at=timezone.now() + timedelta(minutes=1))
    poller = polling.Poller()
    poller.run_round()
    threads = [pull.thread for pull in poller.running]
    threads[-1].join(20)
    assert [(name, len(result.files)) for name, result in outcomes] == [("fast", 1)]
    assert not Job.objects.exists()

    Source.objects.filter(name="slow").update(lease_expires_at=timezone.now() - timedelta(seconds=1))
    poller.run_round()
    assert [pull.thread for pull in poller.running] == threads[:-1]  # renewed, not started again

    monkeypatch.setattr(polling, "MAX_PULL_DURATION", timedelta())
    poller.run_round()
    assert [result.error.code for _name, result in outcomes[1:]] == ["pull_timeout"] * 10
    deadline = time.monotonic() + 20
    while len(server.requests) < len(threads) and time.monotonic() < deadline:
        time.sleep(0.01)
    server.stopping.set()
    for thread in threads:
        thread.join(20)


def test_run_round_expired_lease_is_taken_over(server, outcomes):
    source = create_source(url=server.url)
    pulls.claim_source(pulls.get_claimable_sources(), source.pk)
    poller = polling.Poller()
    poller.run_round()
    assert not poller.running
    Source.objects.update(lease_expires_at=timezone.now() - timedelta(seconds=1))
    poller.run_round()
    poller.running[0].thread.join(20)
    assert isinstance(outcomes[0][1], FetchResult)


def test_delete_expired_drafts_keeps_sources(db):
    create_source(is_draft=True)
    source = create_source()
    Source.objects.update(created_at=timezone.now() - timedelta(days=2))
    delete_expired_drafts()
    assert list(Source.objects.all()) == [source]
