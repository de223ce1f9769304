import csv

import pytest

from core.jobs.local_workers import run_next_job
from core.jobs.models import Job
from core.jobs.queue import cancel_job
from forecasting.engine.registry import FAMILIES
from research.laboratory.models import Sweep, Trial
from research.laboratory.saved_models import get_metrics
from research.laboratory.sweep_results import load_results
from research.laboratory.sweeps import build_sweep, build_thesis_study, start_sweep
from research.laboratory.training import TrainingRequest, train_model, validate_training_request
from tests.support.forms import fill_form
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)

NEW_SWEEP_URL = "/laboratory/sweeps/new/"
FAST_CONFIG = {"max_epochs": 3, "restarts": 1}
pytestmark = pytest.mark.usefixtures("river")


def run_sweep(**options):
    sweep = build_sweep(config=FAST_CONFIG, **options)
    start_sweep(sweep, None)
    run_jobs()
    return sweep


@pytest.mark.parametrize("family", FAMILIES)
def test_sweep_form_produces_table_and_heat_maps(analyst, family):
    url = f"{NEW_SWEEP_URL}?family={family}"
    grid = {"inputs": "t\r\n\r\nnone", "delays": "1\n1:2", "hidden": "2", "stations": ["S1"]}
    analyst.post(url, fill_form(analyst, url, **grid, **FAST_CONFIG))
    run_jobs()
    page = analyst.get(Job.objects.get(kind="laboratory.sweep", status="succeeded").result["page"]).context
    assert page["rows"][0]["result"].rank == 1
    assert [len(line) for line in page["backtest_map"]["data"][0]["z"]] == [2, 2]


def test_sweep_results_are_ranked_by_backtest_and_thesis_rule():
    rows = load_results(run_sweep(stations=["S1"], vary={"hidden": [1, 3, 5], "delays": ["1", "1:6"]}), 1)
    errors = [row.metrics.unseen_rmse for row in sorted(rows, key=lambda row: row.rank)]
    ranking = (row.metrics for row in sorted(rows, key=lambda row: row.thesis_rank))
    fits = [min(metrics.r_training, metrics.r_validation, metrics.r_test) for metrics in ranking]
    assert (errors, fits) == (sorted(errors), sorted(fits, reverse=True))


def test_sweep_trial_metrics_equal_trained_model_metrics():
    (row,) = load_results(run_sweep(stations=["S1"], vary={"hidden": [3]}), 1)
    assert row.metrics == get_metrics(
        train_model(
            validate_training_request(
                TrainingRequest.from_fields(station="S1", config=FAST_CONFIG | {"hidden": 3})
            )
        ).model
    )


def test_sweep_unsupported_trial_reports_reason(viewer):
    store_measurements([make_measurement("2020-01-01", 5, station="no oxygen", parameter="T")])
    sweep = run_sweep(stations=["no oxygen", "short", "S1"], vary={"delays": ["1", "1:24"]})
    download = b"".join(viewer.get(f"{sweep.get_absolute_url()}table.csv").streaming_content).decode()
    rows = {(row["station"], row["feedback_delays"]): row for row in csv.DictReader(download.splitlines())}
    assert "no usable values" in rows["no oxygen", "1"]["note"]
    assert "too short for these delays" in rows["short", "1:24"]["note"]
    assert float(rows["S1", "1:24"]["ratio"]) > 0
    assert "too short for these delays" in viewer.get(sweep.get_absolute_url()).text


def test_sweep_cancelled_keeps_completed_trials(analyst):
    sweep = build_sweep(config=FAST_CONFIG, vary={"hidden": [1, 2]})
    job = start_sweep(sweep, None)
    while not Trial.objects.exists():
        assert run_next_job()
    job.refresh_from_db()
    assert (job.parts.count(), job.progress) == (3, pytest.approx(1 / 3))
    assert analyst.post(f"{sweep.get_absolute_url()}delete/").status_code == 400
    cancel_job(job)
    run_jobs()
    assert "Only 2 of the 6 fits" in analyst.get(sweep.get_absolute_url()).text
    analyst.post(f"{sweep.get_absolute_url()}delete/")
    assert not Trial.objects.exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"hidden": "1:999999999"}, "from 1 to 5000 fits"),
        ({"hidden": "1:200", "seed": "1:100"}, "from 1 to 5000 fits"),
        ({"hidden": "10, 500"}, "from 1 to 200"),
        ({"hidden": "ten"}, "whole number"),
        ({"delays": "1:4\n0:2"}, "Feedback delays start at 1"),
        ({"inputs": "T, Temprature"}, "Temprature"),
    ],
)
def test_sweep_invalid_grid_is_rejected(analyst, changes, cause):
    assert (
        cause
        in analyst.post(NEW_SWEEP_URL, fill_form(analyst, NEW_SWEEP_URL, **changes))
        .context["form"]
        .non_field_errors()[0]
    )
    assert not Sweep.objects.exists()


def test_thesis_study_selects_eight_stations_by_quarter_count():
    store_measurements(
        [row for years in range(2, 9) for row in make_seasonal_measurements(f"Y{years}", months=12 * years)]
    )
    store_measurements(
        [
            make_measurement(f"2020-{month:02}-{day:02}", 8, station="logger")
            for month in range(1, 7)
            for day in range(1, 29)
        ]
    )
    study = build_thesis_study()
    assert (study.fits, study.get_station_codes(1)) == (150 + 176, ["S1"])
    assert study.get_station_codes(2) == ["S1", "a/b 2", "Y8", "Y7", "Y6", "Y5", "Y4", "Y3"]


def test_sweep_viewer_gets_403(viewer):
    assert [viewer.post(url).status_code for url in (NEW_SWEEP_URL, "/laboratory/thesis/")] == [403, 403]


def test_sweep_page_query_count_is_bounded(viewer, django_assert_max_num_queries):
    sweep = run_sweep(vary={"hidden": [1, 2, 3, 4]})
    with django_assert_max_num_queries(7):
        assert len(viewer.get(sweep.get_absolute_url()).context["rows"]) == 12
