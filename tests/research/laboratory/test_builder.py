import pytest
from django.urls import reverse

from core.jobs.models import Job
from forecasting.engine.registry import FAMILIES
from forecasting.models import ActivationFunction, SavedModel
from research.laboratory.training import TrainingRequest, train_model, validate_training_request
from tests.support.forms import fill_form
from tests.support.measurements import run_jobs

BUILDER_URL = "/laboratory/stations/S1/"
pytestmark = pytest.mark.usefixtures("river")


def post_plan(client, **changes):
    return client.post(BUILDER_URL, fill_form(client, BUILDER_URL, **changes), headers={"HX-Request": "true"})


@pytest.mark.parametrize("family", FAMILIES)
def test_builder_default_form_trains_and_shows_diagnostics(analyst, family):
    url = f"{BUILDER_URL}?family={family}"
    started = analyst.post(url, fill_form(analyst, url))
    run_jobs()
    page = analyst.get(Job.objects.get(pk=started.url.split("/")[-2]).result["page"])
    assert SavedModel.objects.get().family == family
    for heading in (
        "Threshold",
        "Response over time",
        "Error histogram",
        "Error autocorrelation",
        "Backtest",
    ):
        assert heading in page.text


def test_builder_plan_shows_counts_without_training(analyst):
    response = post_plan(analyst, hidden=30, inputs=["VS-2"], input_delays="1:2")
    assert (response.context["plan"].rows["training"], response.context["plan"].weights) == (
        98,
        30 * (4 + 2 * 2 + 2) + 1,
    )
    for expected in ("more weights than rows", "has not measured them: BOD5", "take their seasonal values"):
        assert expected in response.text
    assert not Job.objects.filter(kind="laboratory.train").exists()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"hidden": 201}, "200"),
        ({"feedback_delays": "4:1"}, "no set of delays"),
        ({"input_delays": "1:5000"}, "too far back"),
        ({"activation": "step"}, "no derivative"),
        ({"inputs": ["nitrate?"]}, "no parameter"),
        ({"feedback_delays": "200", "inputs": []}, "too few"),
    ],
)
def test_builder_invalid_option_shows_error_without_job(analyst, changes, cause):
    response = analyst.post(BUILDER_URL, fill_form(analyst, BUILDER_URL, **changes))
    assert cause in response.context["error"]
    assert not Job.objects.filter(kind="laboratory.train").exists()


def test_builder_activation_row_sets_function_and_slope(analyst):
    ActivationFunction.objects.create(name="Steep", function="tanh", slope=2.5)
    analyst.post(BUILDER_URL, fill_form(analyst, BUILDER_URL, activation="Steep", max_epochs=2))
    run_jobs()
    config = SavedModel.objects.get().config
    assert (config["activation"], config["slope"]) == ("tanh", 2.5)


def test_builder_prefilled_from_saved_model_reproduces_state(analyst):
    ActivationFunction.objects.create(name="Steep", function="tanh", slope=2.5)
    config = {"inputs": [], "activation": "Steep", "anomalies": False, "algorithm": "rprop", "max_epochs": 3}
    model = train_model(
        validate_training_request(
            TrainingRequest.from_fields(station="S1", frequency="quarterly", config=config)
        )
    ).save()
    url = (
        f"{BUILDER_URL}?{analyst.get(reverse('laboratory:model', args=[model.pk])).context['builder_query']}"
    )
    analyst.post(url, fill_form(analyst, url))
    run_jobs()
    first, second = SavedModel.objects.order_by("id")
    assert second.state == first.state


def test_builder_viewer_cannot_train(viewer, analyst):
    assert viewer.get(BUILDER_URL).context["form"] is None
    assert viewer.post(BUILDER_URL, fill_form(analyst, BUILDER_URL)).status_code == 403


def test_builder_station_code_with_slash_resolves(analyst):
    assert (
        analyst.get("/laboratory/", {"station": "a/b 2"}, follow=True).context["plan"].rows["training"] == 96
    )


def test_builder_unknown_family_or_station_is_not_found(analyst):
    assert "lstm" in analyst.get(BUILDER_URL, {"family": "lstm"}).context["reason"]
    assert analyst.get("/laboratory/stations/nowhere/").status_code == 404
