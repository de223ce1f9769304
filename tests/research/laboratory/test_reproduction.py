"""A model that is opened in the builder and trained unchanged is the same model."""

import pytest
from django.urls import reverse

from forecasting.models import ActivationFunction, SavedModel
from research.laboratory.sweeps import build_sweep, start_sweep
from research.laboratory.training import TrainingRequest, train_model, validate_training_request
from tests.support.forms import fill_form
from tests.support.measurements import make_seasonal_measurements, run_jobs, store_measurements

BUILDER_URL = "/laboratory/stations/S1/"
FAST_CONFIG = {"max_epochs": 3, "restarts": 1}
pytestmark = pytest.mark.usefixtures("river")


def submit_builder(client, url):
    assert client.post(url, fill_form(client, url)).status_code == 302
    run_jobs()
    return SavedModel.objects.latest("id")


@pytest.mark.parametrize("inputs", ["T,pH", "pH,T", "T,season,pH", "pH,VS-3"])
def test_build_link_of_sweep_row_trains_the_same_network(analyst, inputs):
    store_measurements(make_seasonal_measurements("S1", parameter="pH", months=144, level=7, seed=4))
    ActivationFunction.objects.filter(name="sigmoid").update(slope=3)
    sweep = build_sweep(stations=["S1"], vary={"inputs": [inputs, "none"]}, config=FAST_CONFIG)
    start_sweep(sweep, None)
    run_jobs()
    rows = analyst.get(sweep.get_absolute_url()).context["rows"]
    (row,) = (row for row in rows if row["result"].config["inputs"])
    model = submit_builder(analyst, row["builder_url"])
    assert model.config["inputs"] == inputs.split(",")
    assert model.summary["figures"]["unseen_rmse"] == row["result"].metrics.unseen_rmse


CHANGES = {
    "slope": lambda rows: rows.update(slope=4),
    "function": lambda rows: rows.update(function="sine"),
    "name": lambda rows: rows.update(name="Renamed"),
    "deletion": lambda rows: rows.delete(),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", ["sigmoid", "Steep"])
def test_train_again_after_activation_row_changes_gives_the_same_model(analyst, name, change):
    ActivationFunction.objects.create(name="Steep", function="tanh", slope=2.5)
    first = train_model(
        validate_training_request(
            TrainingRequest.from_fields(station="S1", config=FAST_CONFIG | {"activation": name})
        )
    ).save()
    first.refresh_from_db()
    CHANGES[change](ActivationFunction.objects.filter(name=name))
    query = analyst.get(reverse("laboratory:model", args=[first.pk])).context["builder_query"]
    assert submit_builder(analyst, f"{BUILDER_URL}?{query}").state == first.state
    assert (
        validate_training_request(TrainingRequest.from_fields(station="S1", config=first.config)).config
        == first.config
    )


@pytest.mark.parametrize("change", ["name", "deletion"])
def test_untouched_forms_without_a_row_named_sigmoid_use_the_sigmoid(analyst, change):
    CHANGES[change](ActivationFunction.objects.filter(name="sigmoid"))
    assert not analyst.get(BUILDER_URL).context["error"]
    config = submit_builder(analyst, BUILDER_URL).config
    assert (config["activation"], config["slope"]) == ("sigmoid", 1)
    url = "/laboratory/sweeps/new/"
    assert analyst.post(url, fill_form(analyst, url)).status_code == 302


@pytest.mark.parametrize("value", ["tanh:nan", "tanh:1000", "relu:1", "tanh:"])
def test_builder_invalid_activation_is_refused(analyst, value):
    assert analyst.post(BUILDER_URL, fill_form(analyst, BUILDER_URL, activation=value)).context["error"]
