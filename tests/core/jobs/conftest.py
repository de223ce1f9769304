import pytest

from core.jobs import queue, registry


@pytest.fixture
def register(db, monkeypatch):
    """`register(handler, **options)` returns a job type that exists only during the test."""
    existing_kinds = set(registry.load_job_types())
    monkeypatch.setattr(queue, "HEARTBEAT_SECONDS", 3600)  # another thread cannot see the test's rows
    yield lambda handler, **options: registry.register_job(f"test-{len(registry.JOB_TYPES)}", **options)(
        handler
    )
    for kind in set(registry.JOB_TYPES) - existing_kinds:
        del registry.JOB_TYPES[kind]


@pytest.fixture
def start(register):
    """`start(handler)` queues a job that calls `handler`."""
    return lambda handler, **options: register(handler).enqueue({}, "A job", **options)
