import csv

import pytest
from django.core.management import call_command

from forecasting.engine.models.lagged.narx import Narx
from forecasting.models import Forecast, SavedModel
from measurements.selectors import find_parameter
from measurements.store.archive import collect_unit_dependents
from research.laboratory.training import TrainingRequest, train_model, validate_training_request
from tests.support.measurements import make_seasonal_measurements, run_jobs, store_measurements

pytestmark = pytest.mark.usefixtures("river")


def create_saved_model(station="S1", name="", **config):
    return train_model(
        validate_training_request(
            TrainingRequest.from_fields(
                station=station, name=name, config={"max_epochs": 5, "restarts": 1} | config
            )
        )
    ).save()


def get_published_forecast(station="S1"):
    return Forecast.objects.get(station__code=station, status="current")


def append_three_months():
    store_measurements(make_seasonal_measurements("S1", months=3, start="2022-01-01"))


def test_saved_model_new_data_forecasts_without_training(analyst, monkeypatch):
    model = create_saved_model()
    append_three_months()
    monkeypatch.delattr(Narx, "train_regressor")
    analyst.post(f"/laboratory/models/{model.pk}/forecast/", {"horizon": 24})
    run_jobs()
    forecast = Forecast.objects.get(status="trial")
    assert get_published_forecast().model == "auto"
    assert (forecast.saved_model, forecast.horizon, str(forecast.dates[0])) == (model, 24, "2022-04-01")


def test_one_step_values_after_training_are_scored_as_new(viewer):
    model = create_saved_model()
    assert viewer.get(f"/laboratory/models/{model.pk}/").context["since_training"] is None
    append_three_months()
    download = b"".join(viewer.get(f"/laboratory/models/{model.pk}/one-step.csv").streaming_content)
    new = [row for row in csv.DictReader(download.decode().splitlines()) if row["subset"] == "new"]
    squares = [(float(row["observed"]) - float(row["predicted"])) ** 2 for row in new]
    since = viewer.get(f"/laboratory/models/{model.pk}/").context["since_training"]
    assert since == {"periods": 3, "rmse": pytest.approx((sum(squares) / 3) ** 0.5, rel=1e-4)}


def test_issuing_model_is_unique_and_reverts_to_auto(analyst):
    first, second = create_saved_model(), create_saved_model(hidden=2)
    for model in (first, second):
        analyst.post(f"/laboratory/models/{model.pk}/issuing/", {"start": ""})
        run_jobs()
        assert (
            get_published_forecast().saved_model
            == SavedModel.objects.get(issuing_model__isnull=False)
            == model
        )
    assert analyst.post(f"/laboratory/models/{second.pk}/delete/").status_code == 400
    analyst.post(f"/laboratory/models/{second.pk}/issuing/", {"stop": ""})
    run_jobs()
    assert get_published_forecast().model == "auto"
    analyst.post(f"/laboratory/models/{second.pk}/delete/")
    assert list(SavedModel.objects.all()) == [first]
    assert Forecast.objects.filter(model="narx").count() == 2


def test_model_with_delay_zero_has_diagnostics_but_cannot_forecast(analyst):
    url = f"/laboratory/models/{create_saved_model(input_delays='0:1').pk}/"
    page = analyst.get(url).text
    assert "estimates the present period" in page
    assert "Backtest" not in page
    for action in ("forecast/", "issuing/"):
        assert "cannot forecast" in analyst.post(url + action, {"start": ""}).context["reason"]


@pytest.mark.parametrize("action", ["forecast", "issuing", "delete"])
def test_model_actions_viewer_gets_403(viewer, action):
    assert viewer.post(f"/laboratory/models/{create_saved_model().pk}/{action}/").status_code == 403


def test_comparison_lists_differing_options(viewer):
    ids = [create_saved_model().pk, create_saved_model(hidden=2).pk]
    page = viewer.get("/laboratory/compare/", {"model": ids})
    assert page.context["differences"] == [("Hidden units", ["4", "2"])]
    assert "not tested on the same record" not in page.text
    other = viewer.get("/laboratory/compare/", {"model": [*ids, create_saved_model("a/b 2").pk]})
    assert "not tested on the same record" in other.text
    assert viewer.get("/laboratory/compare/", {"model": ids[:1]}).status_code == 400


def test_model_name_with_html_is_escaped(viewer):
    ids = [create_saved_model(name="<b>bold</b>").pk, create_saved_model().pk]
    for url in ("/laboratory/", f"/laboratory/models/{ids[0]}/", "/laboratory/compare/"):
        assert "<b>" not in viewer.get(url, {"model": ids}).text


def test_model_page_one_year_series_renders(viewer):
    assert "Not judged" in viewer.get(f"/laboratory/models/{create_saved_model('short').pk}/").text


@pytest.mark.parametrize("url", ["/laboratory/", "/laboratory/stations/S1/", "/api/v1/models/"])
def test_model_list_query_count_is_bounded(viewer, django_assert_max_num_queries, url):
    model = create_saved_model()
    for _ in range(20):
        model.pk = None
        model.save()
    with django_assert_max_num_queries(9):
        assert viewer.get(url).status_code == 200


def test_trial_of_deleted_model_is_neither_served_nor_publishable(analyst):
    model = create_saved_model()
    analyst.post(f"/laboratory/models/{model.pk}/forecast/", {"horizon": 12})
    run_jobs()
    analyst.post(f"/laboratory/models/{model.pk}/delete/")
    append_three_months()
    run_jobs()
    trial = Forecast.objects.get(model="narx")
    assert (get_published_forecast().model, trial.status) == ("auto", "trial")
    assert "has been deleted" in analyst.post(f"/forecasts/{trial.pk}/publish/").text


def test_issuing_quarterly_model_sets_frequency_until_stopped(analyst):
    model = train_model(
        validate_training_request(
            TrainingRequest.from_fields(station="S1", family="ar", frequency="quarterly")
        )
    ).save()
    run_jobs()
    analyst.post(f"/laboratory/models/{model.pk}/issuing/", {"start": ""})
    analyst.post("/stations/S1/", {"parameter": "DO", "frequency": "monthly"})
    append_three_months()
    run_jobs()
    assert (get_published_forecast().saved_model, get_published_forecast().frequency) == (model, "quarterly")
    analyst.post(f"/laboratory/models/{model.pk}/issuing/", {"stop": ""})
    run_jobs()
    assert (get_published_forecast().model, get_published_forecast().frequency) == ("auto", "monthly")


def test_stop_on_model_that_no_longer_issues_keeps_its_successor(analyst):
    first, second = create_saved_model(), create_saved_model(hidden=2)
    for model, action in ((first, "start"), (second, "start"), (first, "stop")):
        analyst.post(f"/laboratory/models/{model.pk}/issuing/", {action: ""})
    run_jobs()
    assert get_published_forecast().saved_model == second


def test_publishing_another_model_clears_the_issuing_badge(analyst):
    model = create_saved_model()
    analyst.post(f"/laboratory/models/{model.pk}/issuing/", {"start": ""})
    call_command("forecast", "--station=S1", "--model=seasonal-average", "--publish")
    run_jobs()
    assert get_published_forecast().model == "seasonal-average"
    assert not SavedModel.objects.get().issuing


def test_daily_model_at_grab_sample_station_cannot_issue(analyst):
    model = create_saved_model()
    SavedModel.objects.update(frequency="daily")
    assert "occasional samples" in analyst.post(f"/laboratory/models/{model.pk}/issuing/", {"start": ""}).text
    assert not SavedModel.objects.get().issuing


def test_retiring_an_input_archives_its_saved_models_and_auto_takes_over(analyst):
    store_measurements(make_seasonal_measurements("S1", parameter="custom", months=144, seed=4))
    dependent, independent = create_saved_model(inputs=["custom"]), create_saved_model(inputs=[])
    analyst.post(f"/laboratory/models/{dependent.pk}/issuing/", {"start": ""})
    run_jobs()
    collect_unit_dependents(find_parameter("custom")).archive_objects()
    append_three_months()
    run_jobs()
    assert list(SavedModel.objects.all()) == [independent]
    assert get_published_forecast().model == "auto"
