"""Reading saved models, predicting with them, and selecting one as the issuing model."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.utils.formats import number_format
from django.utils.translation import gettext as _

from core.accounts.models import User
from core.common.exceptions import DomainError, NotFound
from core.common.export import Row
from core.common.formatting import format_fixed
from core.jobs.models import Job
from forecasting.engine.base import SUBSETS, Message
from forecasting.engine.models.lagged.fit import LaggedFit
from forecasting.engine.periods import Floats, Frequency, Ints
from forecasting.engine.registry import restore_lagged
from forecasting.engine.results import SkillAssessment
from forecasting.engine.sweep import METRIC_NAMES, FitMetrics
from forecasting.messages import format_message, translate_engine_errors
from forecasting.models import IssuingModel, SavedModel
from forecasting.planning import ForecastRequest, require_forecastable
from forecasting.selectors import load_panel
from forecasting.services import enqueue_forecast, lock_stations, set_issuing_model
from research.laboratory import labels

ONE_STEP_HEADER = ("date", "observed", "predicted", "subset")


def get_saved_models() -> QuerySet[SavedModel]:
    """Return all saved models, newest first, with `state` deferred."""
    models = SavedModel.objects.select_related("station", "parameter", "issuing_model")
    return models.defer("state").order_by("-id")


def find_model(pk: int) -> SavedModel:
    if (model := get_saved_models().filter(pk=pk).first()) is None:
        raise NotFound(_("There is no saved model %(id)s.") % {"id": pk})
    return model


def restore_fit(model: SavedModel) -> LaggedFit:
    with translate_engine_errors():
        return restore_lagged(model.state)


def get_metrics(model: SavedModel) -> FitMetrics:
    return FitMetrics(**model.summary["figures"])


def get_skill_assessment(model: SavedModel) -> SkillAssessment | None:
    """None for a model that estimates the present period."""
    return SkillAssessment(**model.summary["verdict"]) if model.summary["verdict"] else None


def format_notes(model: SavedModel) -> list[str]:
    return [format_message(Message(*note)) for note in model.summary["notes"]]


def build_model_table(models: Iterable[SavedModel]) -> tuple[Row, list[Row]]:
    header = ("id", "name", "station", "parameter", "layer", "frequency", "family", "issuing", *METRIC_NAMES)
    return header, [
        (
            *(
                model.pk,
                model.name,
                model.station.code,
                model.parameter.code,
                model.layer,
                model.frequency,
                model.family,
                model.issuing,
            ),
            *get_metrics(model).to_rounded_dict().values(),
        )
        for model in models
    ]


@dataclass(frozen=True)
class ChecklistRow:
    statistic: str
    value: str
    threshold: str
    passed: bool | None
    outcome: str
    comment: str


def build_checklist_rows(model: SavedModel) -> list[ChecklistRow]:
    rows = []
    for check in model.diagnosis.checklist:
        statistic, pass_comment, fail_comment = labels.CHECKS[check.code]
        outcome, comment = {
            True: (_("Pass"), pass_comment),
            False: (_("Fail"), fail_comment),
            None: (_("Not judged"), _("There are too few values to tell.")),
        }[check.passed]
        limits = [
            (sign, limit) for sign, limit in (("≥", check.least), ("≤", check.most)) if limit is not None
        ]
        threshold = ", ".join(f"{sign} {number_format(limit)}" for sign, limit in limits)
        value = format_fixed(check.value, 3)
        rows.append(ChecklistRow(str(statistic), value, threshold, check.passed, outcome, str(comment)))
    return rows


@dataclass(frozen=True)
class OneStepPrediction:
    """One-step-ahead predictions of a saved model over the current series."""

    periods: Ints
    observed: Floats
    predicted: Floats


def predict_one_step(model: SavedModel, fit: LaggedFit) -> OneStepPrediction:
    inputs = fit.layout.measured_inputs
    panel = load_panel(model.parameter, model.frequency, [model.station.code], inputs, model.layer)
    predicted = fit.predict_one_step(panel)
    is_predicted = np.isfinite(predicted)
    return OneStepPrediction(panel.periods[is_predicted], panel.y[is_predicted, 0], predicted[is_predicted])


def build_one_step_rows(model: SavedModel) -> list[Row]:
    """The subset is "new" after the last period that the model saw, and empty where it had no value."""
    fit = restore_fit(model)
    prediction = predict_one_step(model, fit)
    subsets = {
        period: SUBSETS[index] for period, index in zip(fit.summary.periods, fit.summary.subset, strict=True)
    }
    days = Frequency(model.frequency).get_first_day(prediction.periods).tolist()
    return [
        (
            day,
            None if np.isnan(observed) else float(f"{observed:.6g}"),
            float(f"{predicted:.6g}"),
            "new" if period > model.trained_until else subsets.get(period, ""),
        )
        for day, period, observed, predicted in zip(
            days, prediction.periods, prediction.observed, prediction.predicted, strict=True
        )
    ]


def build_forecast_request(model: SavedModel, horizon: int | None = None) -> ForecastRequest:
    """Request a forecast with this fit from the latest data. It is a trial unless `model` is issuing."""
    _require_forecaster(model)
    return ForecastRequest(
        stations=[model.station.code],
        parameter=model.parameter.code,
        layer=model.layer,
        frequency=model.frequency,
        horizon=horizon,
        model=model.family,
        config=model.config,
        saved_model=model.pk,
    )


@transaction.atomic
def set_issuing(model: SavedModel, issuing: bool) -> ForecastRequest:
    """Return the request that publishes the series' forecast after the change."""
    lock_stations([model.station.code])
    if issuing:
        require_forecastable(build_forecast_request(model))
    # A stop request from a stale page must not unset another issuing model.
    if issuing or IssuingModel.objects.filter(saved_model=model).exists():
        set_issuing_model(model.station, model.parameter, model.layer, model if issuing else None)
    return ForecastRequest(stations=[model.station.code], parameter=model.parameter.code, layer=model.layer)


@transaction.atomic
def switch_issuing(model: SavedModel, issuing: bool, user: User | None) -> Job:
    return enqueue_forecast(set_issuing(model, issuing), user)


def delete_model(model: SavedModel) -> None:
    """Its forecasts stay in the track record."""
    if model.issuing:
        raise DomainError(_("This model issues the station's forecasts. Stop that before you delete it."))
    model.delete()


def _require_forecaster(model: SavedModel) -> None:
    if get_skill_assessment(model) is None:
        raise DomainError(format_message(Message("estimate-not-forecast")))
