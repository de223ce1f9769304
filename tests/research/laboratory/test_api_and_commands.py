import pytest

from core.common.exceptions import DomainError
from forecasting.models import SavedModel
from tests.research.laboratory.commands import run_csv_command
from tests.support.measurements import run_jobs

JSON = "application/json"
CONFIG = {
    "inputs": ["T"],
    "delays": "1:2",
    "hidden": 3,
    "algorithm": "scg",
    "max_epochs": 8,
    "anomalies": False,
}
FLAGS = "--inputs t --delays 1:2 --hidden 3 --algorithm SCG --max-epochs 8 --anomalies false"
pytestmark = pytest.mark.usefixtures("river")


def run_api_job(client, url, body):
    started = client.post(f"/api/v1/{url}", body, JSON)
    assert started.status_code == 202, started.text
    run_jobs()
    return client.get(started["Location"]).json()["result"]


def test_training_via_api_and_command_gives_equal_metrics(api):
    client, request = api("analyst"), {"station": "S1", "config": CONFIG}
    planned = client.post("/api/v1/models/plan/", request, JSON).json()
    model = client.get(f"/api/v1/models/{run_api_job(client, 'models/', request)['model']}/").json()
    (row,) = run_csv_command(f"train_model --station S1 {FLAGS}")
    assert model["figures"] == {name: float(row[name]) for name in model["figures"]}
    assert planned["weights"] == model["figures"]["weights"] == 19
    assert set(model["diagnostics"]["errors_by_epoch"]) == {"training", "validation", "test"}
    assert run_csv_command(f"train_model --station S1 --dry-run {FLAGS}")[0]["weights"] == "19"
    assert len(run_csv_command("saved_models --station S1")) == 2


def test_saved_model_via_api_and_command_gives_equal_predictions(api):
    client, pk = api("analyst"), run_csv_command(f"train_model --station S1 {FLAGS}")[0]["id"]
    (forecast_id,) = run_api_job(client, f"models/{pk}/forecast/", {"horizon": 2})["forecasts"]
    means = [period["mean"] for period in client.get(f"/api/v1/forecasts/{forecast_id}/").json()["periods"]]
    assert [
        float(row["mean"]) for row in run_csv_command(f"saved_models --forecast {pk} --horizon 2")
    ] == means
    steps = [row["predicted"] for row in client.get(f"/api/v1/models/{pk}/one-step/").json()]
    assert [float(row["predicted"]) for row in run_csv_command(f"saved_models --one-step {pk}")] == steps


def test_model_api_renames_sets_issuing_and_deletes(api):
    client, pk = api("analyst"), run_csv_command(f"train_model --station S1 {FLAGS}")[0]["id"]
    changed = client.patch(f"/api/v1/models/{pk}/", {"name": "Ours", "issuing": True}, JSON).json()
    assert (changed["name"], changed["issuing"]) == ("Ours", True)
    assert run_csv_command("forecast --station S1")[0]["model"] == "narx"
    assert run_csv_command(f"saved_models --stop-issuing {pk}")[0]["model"].startswith("auto")
    assert client.delete(f"/api/v1/models/{pk}/").status_code == 204
    assert not SavedModel.objects.exists()


def test_sweep_via_api_and_command_gives_equal_ranks(api):
    client, body = api("analyst"), {"stations": ["S1"], "config": CONFIG, "vary": {"hidden": [2, 4]}}
    trials = client.get(f"/api/v1/sweeps/{run_api_job(client, 'sweeps/', body)['sweep']}/").json()["trials"]
    rows = run_csv_command(f"sweep --station S1 {FLAGS} --hidden 2:2:4")
    assert {(t["rank"], t["config"]["hidden"], t["figures"]["ratio"]) for t in trials} == {
        (int(row["rank"]), int(row["hidden"]), float(row["ratio"])) for row in rows
    }


def test_thesis_study_via_command_and_api_runs_both_stages(api):
    rows = run_csv_command("reproduce_thesis --station S1")
    assert [row["stage"] for row in rows] == ["1"] * 150 + ["2"] * 22
    assert {bool(row["r_all"]) for row in rows if row["input_delays"] == "4:4:20"} == {True}
    assert all("too short" in row["note"] for row in rows if row["input_delays"] == "4:4:80")
    assert run_api_job(api("analyst"), "sweeps/thesis/", {"stations": ["short"]})["sweep"]


@pytest.mark.parametrize(
    ("url", "body", "cause"),
    [
        ("models/", {"station": "S1", "family": "auto"}, "no model"),
        ("models/", {"station": "S1", "hidden": 3}, "Unknown"),
        ("models/", {"station": "S1", "config": {"hidden": [3]}}, "whole number"),
        ("models/", {"station": "S1", "config": {"activation": {}}}, "activation cannot be"),
        ("models/", {"station": "S1", "config": {"inputs": None}}, "list of parameter codes"),
        ("models/", {"station": "S1", "layer": "bottom"}, "no usable values"),
        ("models/", {"station": "S1", "name": "x" * 201}, "200 characters"),
        ("sweeps/", {"vary": {"depth": [1, 2]}}, "no option"),
        ("sweeps/", {"vary": {"hidden": []}}, "from 1 to 5000"),
        ("sweeps/", {"station": "S1", "vary": {}}, "Unknown"),
        ("sweeps/thesis/", {"parameter": "pH"}, "no usable values"),
    ],
)
def test_api_invalid_request_returns_400_with_cause(api, url, body, cause):
    response = api("analyst").post(f"/api/v1/{url}", body, JSON)
    assert (response.status_code, cause in response.text) == (400, True), response.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train_model --station S9", "no station"),
        ("train_model --station S1 --hidden many", "whole number"),
        ("train_model --station S1 --family ar --hidden 3", "no option"),
        ("saved_models --forecast 99999", "no saved model"),
        ("reproduce_thesis --station short", "support none"),
    ],
)
def test_command_invalid_arguments_raise_with_cause(line, cause):
    with pytest.raises(DomainError, match=cause):
        run_csv_command(line)


def test_api_viewer_lists_families_but_cannot_start_jobs(api):
    narx = api().get("/api/v1/model-families/").json()[0]
    assert {"name": "hidden", "default": 4, "limits": [1, 200], "choices": []} in narx["options"]
    for url in ("models/", "models/1/forecast/", "sweeps/", "sweeps/thesis/"):
        assert api().post(f"/api/v1/{url}", {}, JSON).status_code == 403
