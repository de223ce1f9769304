import numpy as np
import pandas as pd
import pytest

from core.jobs.models import Job
from forecasting.engine.registry import MODELS
from forecasting.models import SavedModel
from research.laboratory.training import TrainingRequest, train_model, validate_training_request
from tests.research.laboratory.commands import run_csv_command
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)


@pytest.fixture
def river(db):
    """Oxygen falls two months after the load rises."""
    oxygen, load = (
        make_seasonal_measurements(months=240, start="2000-01-01"),
        np.random.default_rng(5).uniform(1, 5, 240),
    )
    store_measurements(
        [
            row | {"value": row["value"] + 5 - earlier}
            for row, earlier in zip(oxygen, np.roll(load, 2), strict=True)
        ]
        + [row | {"parameter": "BOD5", "value": now} for row, now in zip(oxygen, load, strict=True)]
    )


@pytest.fixture
def dam(db):
    """The daily release is inflow / 2 + start-of-day storage / 50."""
    values, storage, rng = [], 100.0, np.random.default_rng(0)
    for day in pd.date_range("2020-01-01", periods=260):
        inflow = rng.uniform(1, 9)
        release = inflow / 2 + storage / 50
        storage += inflow - release
        readings = {"Inflow": inflow, "Release": release, "Storage": storage}
        values += [
            make_measurement(day.date(), number, station="DAM", parameter=code)
            for code, number in readings.items()
        ]
    store_measurements(values)


@pytest.mark.parametrize(
    ("family", "config", "expected"),
    [
        ("ar", {"moving_average": 1}, ["chosen by FPE", "FPE and AIC by order", "DO(t) ="]),
        (
            "regression",
            {"inputs": ["BOD5"]},
            ["Standard error", "BOD5(t−2)", "&lt; 0.0001", "Dropped in turn"],
        ),
        ("sugeno", {}, ["Membership functions", "DO(t−1) low", "every combination of sets."]),
        ("anfis", {"feedback_delays": "1:6"}, ["best epoch", "DO(t−6) near", "each cluster"]),
    ],
)
def test_model_page_shows_family_details(river, viewer, family, config, expected):
    model = train_model(
        validate_training_request(TrainingRequest.from_fields(station="S1", family=family, config=config))
    ).save()
    page = viewer.get(f"/laboratory/models/{model.pk}/").text
    assert [text for text in expected if text not in page] == []


def test_suggested_delays_match_in_builder_and_api(river, analyst, api):
    assert "/laboratory/delays/S1/" in analyst.get("/laboratory/stations/S1/?family=ar").text
    query = analyst.get("/laboratory/delays/S1/?family=regression").context["builder_query"]
    request = analyst.get(f"/laboratory/stations/S1/?{query}").context["training_request"]
    assert (request.family, request.config["inputs"]) == ("regression", ["BOD5"])
    assert 2 in request.build_model().get_requested_layout("DO").input_delays
    suggestion = api().get("/api/v1/suggested-delays/?station=S1&inputs=bod5&inputs=T").json()
    assert (suggestion["config"]["input_delays"], suggestion["too_few_values"]) == (
        request.config["input_delays"],
        ["T"],
    )


def test_delays_and_ranking_short_series_show_reasons(db, analyst):
    store_measurements(make_seasonal_measurements(months=6))
    assert "the record has 6" in analyst.get("/laboratory/delays/S1/").text
    job = analyst.post("/laboratory/ranking/S1/")["Location"]
    run_jobs()
    assert "no model can be tested" in analyst.get(job).text


def test_ranking_matches_in_page_api_and_command(river, api, viewer):
    client = api("analyst")
    started = client.post(
        "/api/v1/rankings/", {"station": "S1", "frequency": "quarterly"}, "application/json"
    )
    run_jobs()
    ranking = client.get(started["Location"]).json()["result"]
    errors = {row["model"]: row["rmse"] for row in ranking["models"]}
    assert errors.keys() == MODELS.keys()
    assert list(errors.values()) == sorted(errors.values())
    for row in ranking["models"]:
        assert row["ratio"] == pytest.approx(row["rmse"] / errors["seasonal-average"])
    Job.objects.all().delete()
    for path in (ranking["page"], "/laboratory/ranking/S1/"):
        assert [row["model"] for row in viewer.get(path).context["rows"]] == list(errors)
    assert "rows" not in viewer.get("/laboratory/ranking/S1/?parameter=BOD5").context
    rows = run_csv_command("compare_families --station S1 --frequency quarterly")
    assert {row["model"]: float(row["rmse"]) for row in rows} == pytest.approx(errors)
    assert not SavedModel.objects.exists()


def test_studies_viewer_cannot_start(river, viewer):
    for path in ("/laboratory/ranking/S1/", "/laboratory/reservoir/"):
        assert (viewer.get(path).status_code, viewer.post(path).status_code) == (200, 403)


def test_reservoir_study_linear_release_is_recovered_as_estimate(dam, analyst):
    form = analyst.get("/laboratory/reservoir/").context["form"]
    form_data = {field.name: field.value() for field in form} | {"station": "DAM", "storage_at": "end"}
    job = analyst.post("/laboratory/reservoir/", form_data | {"longest_delay": 1})["Location"]
    run_jobs()
    url = analyst.get(job).context["job"].result["page"]
    Job.objects.all().delete()
    assert url in analyst.get("/laboratory/reservoir/").text
    page = analyst.get(url)
    assert "not forecasts" in page.text
    persistence, regression, *others = page.context["rows"]
    assert (regression["k"], len(others)) == (0, 5)
    assert persistence["test_nse"] < 0.5 < 0.999 < regression["test_nse"]
    rows = run_csv_command("reservoir_study --station DAM --longest-delay 1")
    assert float(rows[0]["test_rmse"]) == pytest.approx(persistence["test_rmse"], rel=1e-4)


@pytest.mark.parametrize(
    ("fields", "expected"), [({"inflow": "release"}, "three different"), ({"inflow": "Q"}, "of Q")]
)
def test_reservoir_study_invalid_parameters_return_400(dam, api, fields, expected):
    response = api("analyst").post(
        "/api/v1/reservoir-studies/", {"station": "DAM"} | fields, "application/json"
    )
    assert response.status_code == 400
    assert expected in response.text
