import pytest

from core.jobs.models import Job
from core.jobs.queue import create_job
from forecasting.calculation import run_forecast_task
from forecasting.models import Forecast, IssuingModel
from forecasting.planning import ForecastRequest, plan_tasks
from forecasting.selectors import get_stale_forecast_ids
from forecasting.services import save_forecasts, set_issuing_model, start_forecast
from forecasting.signals import forecast_published
from forecasting.verification import verify_forecasts
from measurements import maintenance, store
from research.laboratory.training import TrainingRequest, train_model, validate_training_request
from tests.support.measurements import (
    make_measurement,
    make_seasonal_measurements,
    run_jobs,
    store_measurements,
)


@pytest.fixture
def initial_batch(db):
    batch = store_measurements(make_seasonal_measurements("S1") + make_seasonal_measurements("S2", seed=1))
    run_jobs()
    return batch


def get_published(code="S1", **filters):
    return Forecast.objects.get(station__code=code, status="current", **filters)


def test_refresh_after_first_import_publishes_auto(initial_batch):
    assert (get_published().model, get_published().frequency, get_published().horizon) == (
        "auto",
        "monthly",
        12,
    )


def test_imports_mark_only_affected_forecasts_stale_and_queue_one_refresh(initial_batch):
    old, other = get_published(), get_published("S2")
    store_measurements([make_measurement("2020-01-15", 9.5)])
    store_measurements(
        [
            make_measurement("2020-02-15", 9.1),
            make_measurement("2020-02-15", 12, station="S2", parameter="Zn"),
        ]
    )
    assert get_stale_forecast_ids([old, other]) == {old.pk}
    assert Job.objects.filter(status="queued").count() == 1
    run_jobs()
    assert (get_published().origin, get_published("S2").origin) == (old.origin + 2, other.origin)
    assert not get_stale_forecast_ids(Forecast.objects.filter(status="current"))


def test_issued_forecast_after_new_values_is_verified(initial_batch):
    old = get_published()
    store_measurements([make_measurement("2020-01-10", 9), make_measurement("2020-01-20", 10)])
    run_jobs()
    verification = verify_forecasts([Forecast.objects.get(pk=old.pk)])[0]
    assert verification.scored_count == 1
    assert verification.rmse == pytest.approx(abs(old.mean[0] - 9.5))


def test_refresh_after_undo_reproduces_previous_forecast(initial_batch):
    before = get_published()
    batch = store_measurements([make_measurement("2020-01-15", 2)])
    run_jobs()
    store.undo_batch(batch)
    run_jobs()
    assert get_published().pk != before.pk
    assert get_published().table == pytest.approx(before.table)


def test_refresh_after_undo_of_all_data_withdraws_forecast(initial_batch):
    store.undo_batch(initial_batch)
    run_jobs()
    assert Forecast.objects.count() == 2
    assert not Forecast.objects.filter(status="current").exists()


def test_refresh_unread_parameter_changed_issues_nothing(initial_batch):
    store_measurements([make_measurement("2020-02-15", 12, station="S2", parameter="Zn")])
    run_jobs()
    assert Forecast.objects.count() == 2


def test_refresh_invalid_stored_option_still_refreshes_other_stations(initial_batch):
    IssuingModel.objects.filter(station__code="S2").update(config={"removed_option": 1})
    store_measurements([make_measurement("2020-01-15", 9.5)])
    run_jobs()
    assert str(get_published().data_until) == "2020-01-15"


def test_refresh_part_queued_with_a_trials_settings_stores_nothing(initial_batch):
    task = {"stations": ["S1"], "frequency": "monthly", "horizon": 1, "model": "seasonal-average"}
    create_job("forecasting.part", {"task": task, "refresh": True}, "Queued by 0.1.0")
    run_jobs()
    assert Forecast.objects.count() == 2


def test_forecast_saved_after_concurrent_import_is_refreshed(initial_batch):
    task = plan_tasks(ForecastRequest(stations=["S1"]))[0][0]
    stale_result = run_forecast_task(task)
    store_measurements([make_measurement("2020-01-15", 9.5)])
    run_jobs()
    save_forecasts(task, stale_result.forecasts)
    run_jobs()
    assert str(get_published().data_until) == "2020-01-15"


def test_refresh_publishes_bottom_oxygen_without_request(db):
    store_measurements(
        [
            row | {"depth": depth}
            for depth, level in ((0.5, 9), (20.0, 4))
            for row in make_seasonal_measurements(level=level)
        ]
    )
    run_jobs()
    assert get_published(layer="bottom").mean.mean() < get_published(layer="surface").mean.mean() - 3


@pytest.mark.parametrize("is_other_model_published", [False, True])
def test_undo_of_input_deletion_restores_issuing_model_unless_another_was_published(
    initial_batch, is_other_model_published
):
    store_measurements(make_seasonal_measurements("S1", parameter="Level", seed=2))
    request = TrainingRequest.from_fields(
        station="S1", family="ar", config={"inputs": ["Level"], "input_delays": "1:2"}
    )
    saved_model = train_model(validate_training_request(request)).save()
    set_issuing_model(saved_model.station, saved_model.parameter, saved_model.layer, saved_model)
    run_jobs()
    assert get_published().saved_model == saved_model

    batch = maintenance.apply_operation(maintenance.DeleteParameter("Level"), "test", None)
    run_jobs()
    assert get_published().model == "auto"
    if is_other_model_published:
        start_forecast(ForecastRequest(stations=["S1"], model="seasonal-average", publish=True), None)
        run_jobs()

    store.undo_batch(batch)
    run_jobs()
    expected = ("seasonal-average", None) if is_other_model_published else ("ar", saved_model)
    assert (get_published().model, get_published().saved_model) == expected


def test_forecast_published_is_sent_for_published_forecasts_only(initial_batch):
    forecast_ids = []

    def record_forecasts(forecasts, **kwargs):
        forecast_ids.extend(forecast.pk for forecast in forecasts)

    forecast_published.connect(record_forecasts)
    try:
        for horizon in (1, None):
            start_forecast(ForecastRequest(stations=["S1"], horizon=horizon), None)
            run_jobs()
    finally:
        forecast_published.disconnect(record_forecasts)
    assert forecast_ids == [get_published().pk]


def test_forecast_job_with_task_keys_in_its_request_succeeds(initial_batch):
    previous = get_published()
    create_job("forecasting.forecast", {"order": {"stations": ["S1"], "pool": []}}, "Queued by 0.1.0")
    run_jobs()
    assert get_published().pk > previous.pk
