"""Stored summaries equal the results computed from the series, whatever changed since."""

from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from assessment import jobs
from assessment.summaries import update_further_summaries, update_summaries
from assessment.trends import compute_station_trends, compute_trend
from core.jobs.models import Job
from measurements import store
from measurements.series import load_station_series
from standards import summaries
from standards.classify import classify_latest_year, classify_year, compare_years
from standards.compliance import assess_stations
from standards.grades import compute_grade
from standards.models import Criterion, StationSummary
from standards.network_classes import classify_stations, get_class_changes
from standards.selectors import StandardSet
from standards.services import assign_standards
from stations import selectors
from stations.models import Station
from tests.support.measurements import make_measurement, make_seasonal_measurements, store_measurements

YEAR = 2016
NETWORK_PAGES = ["/", "/classes/", "/compliance/", "/bulletin/", "/trends/", "/api/v1/station-status/"]


@pytest.fixture
def network(db):
    """Seven years at two stations. S2 has only one sample of phosphorus in the last."""
    values = [make_measurement(f"{YEAR}-03-01", 0.2, station="S2", parameter="TP", qualifier="<")]
    for seed, station in enumerate(("S1", "S2")):
        values += make_seasonal_measurements(station, months=84, seed=seed)
        values += make_seasonal_measurements(station, parameter="T", months=84, level=15)
    store_measurements(values + make_seasonal_measurements("S2", parameter="TP", months=72, level=3))


def describe_class(classification):
    fields = ("year", "rank", "sufficient", "missing", "standard")
    return (
        [getattr(classification, name) for name in fields],
        [*classification.grades],
        [*classification.deciding],
    )


def assert_summaries_match_series():
    """Twice: the first read replaces the stale summaries, and the second reads what that stored."""
    for _read in range(2):
        standards, stations = StandardSet(), list(Station.objects.all())
        latest, in_year = (classify_stations(stations, standards, "surface", year) for year in (None, YEAR))
        changes = get_class_changes(stations, dict.fromkeys(latest, YEAR), standards, "surface")
        trends = compute_station_trends(list(latest), "DO", "surface", None)
        for station, entry in zip(
            stations, assess_stations(stations, standards, "surface", YEAR), strict=True
        ):
            records = load_station_series(station.pk, standards.required_codes, "surface")
            inputs = records, station.elevation, standards.get_lineage(station)
            assert describe_class(latest[station.pk]) == describe_class(classify_latest_year(*inputs))
            assert describe_class(in_year[station.pk]) == describe_class(classify_year(*inputs, YEAR))
            assert changes[station.pk] == compare_years(*inputs, YEAR)
            assert trends[station.pk] == compute_trend(records["DO"])
            grades = [compute_grade(rule, records, station.elevation, YEAR) for rule in entry.standard.rules]
            assert [criterion.grade for criterion in entry.criteria] == grades


def forbid_computation(monkeypatch):
    monkeypatch.setattr(summaries, "iterate_stored_series", lambda *_arguments: pytest.fail("not stored"))


@pytest.mark.parametrize("max_listed_ids", [0, 400])
def test_summaries_after_each_kind_of_change_match_series(network, admin, monkeypatch, max_listed_ids):
    monkeypatch.setattr(selectors, "MAX_LISTED_IDS", max_listed_ids)
    assert_summaries_match_series()
    batch = store_measurements([make_measurement(f"{YEAR}-{month:02}-20", 0.5) for month in range(1, 13)])
    assert_summaries_match_series()
    store.undo_batch(batch)
    assert_summaries_match_series()
    store_measurements([make_measurement("2015-06-01", 0.1), make_measurement(f"{YEAR}-01-15", 9, flag="x")])
    assert_summaries_match_series()
    Station.objects.filter(code="S1").update(elevation=900)
    assert_summaries_match_series()
    Criterion.objects.filter(standard__code="tr-2012", parameter__code="DO").update(first="12", second="11")
    assert_summaries_match_series()
    assign_standards({("station", "S2"): "tr-2021"}, admin.user)
    assert_summaries_match_series()


def test_summary_computed_during_delivery_is_not_served_after_undo(network):
    standards, station = StandardSet(), Station.objects.get(code="S1")
    standards.get_revisions([station.pk], "surface")
    batch = store_measurements([make_measurement(f"{YEAR}-06-20", 0.5)])
    classify_stations([station], standards, "surface")
    store.undo_batch(batch)
    assert_summaries_match_series()


def test_network_pages_after_update_compute_nothing(network, viewer, monkeypatch):
    update_summaries()
    update_further_summaries()
    forbid_computation(monkeypatch)
    for url in [*NETWORK_PAGES, "/trends/?parameter=TP", "/ogc/collections/stations/items"]:
        assert viewer.get(url).status_code == 200


def test_update_after_delivery_reads_only_changed_station(network, monkeypatch):
    update_summaries()
    store_measurements([make_measurement(f"{YEAR}-06-20", 0.5, station="S2")])
    read_ids, iterate_series = set(), summaries.iterate_stored_series
    monkeypatch.setattr(
        summaries,
        "iterate_stored_series",
        lambda codes, ids, layer: read_ids.update(ids) or iterate_series(codes, ids, layer),
    )
    update_summaries()
    assert read_ids == {Station.objects.get(code="S2").pk}


def test_update_deletes_summaries_of_deleted_stations(network):
    StationSummary.objects.create(key="surface salt", station=10**9, fingerprint=0, packed=b"")
    update_summaries()
    assert set(StationSummary.objects.values_list("station", flat=True)) == {
        s.pk for s in Station.objects.all()
    }


def test_changes_on_large_network_share_one_update_job(network, admin, monkeypatch):
    queued = Job.objects.filter(kind=jobs.run_summary_job.kind)
    assert not queued.exists()
    monkeypatch.setattr(jobs, "MAX_INLINE_STATIONS", 1)
    for day in (1, 2):
        store_measurements([make_measurement(f"2017-01-0{day}", 7)])
    assert timedelta() < queued.get().start_at - timezone.now() <= jobs.UPDATE_DELAY
    assign_standards({("station", "S2"): "tr-2021"}, admin.user)
    assert queued.get().start_at is None


@pytest.mark.parametrize("table", ["classes", "compliance"])
def test_table_pages_join_into_whole_table(network, api, table):
    client, rows = api(), []
    url = f"/api/v1/{table}/?page_size=2&year=2015"
    while url:
        page = client.get(url).json()
        url, rows = page["next"], rows + page["results"]
    assert len(rows) == page["count"] > 4
    assert rows == client.get(f"/api/v1/{table}/?year=2015").json()["results"]


def test_read_that_cannot_store_returns_computed_summaries(network, monkeypatch):
    def fail_locked(rows):
        raise OperationalError("database is locked")

    monkeypatch.setattr(summaries, "_save_summaries", fail_locked)
    assert_summaries_match_series()
    assert not StationSummary.objects.exists()
