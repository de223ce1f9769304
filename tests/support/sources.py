"""Drivers of sources."""

from sources.models import Source
from sources.pulls import pull_source
from sources.selectors import get_sources, get_status
from tests.support.measurements import run_jobs


def make_csv(*values, station="A", first_day=1):
    rows = (f"{station},2024-05-{day:02},DO,{value},mg/L\n" for day, value in enumerate(values, first_day))
    return "station,date,parameter,value,unit\n" + "".join(rows)


def create_source(kind="url", **fields):
    return Source.objects.create(kind=kind, **{"name": "Test", "interval_minutes": 15} | fields)


def run_pull(source):
    """Pull and import. Return the source as the pages see it, with its `status`."""
    pull_source(source)
    run_jobs()
    source = get_sources().get(pk=source.pk)
    source.status = get_status(source)
    return source
