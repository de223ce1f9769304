"""Validating a training request, and training one model with its backtest and diagnostics."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from django.db import transaction
from django.utils.translation import gettext as _

from core.accounts.models import User
from core.common.exceptions import DomainError
from core.jobs.models import Job
from forecasting.engine.base import Progress, ProgressEvent, ignore_progress, scale_progress
from forecasting.engine.evaluation import diagnostics, metrics
from forecasting.engine.evaluation.backtest import run_backtest
from forecasting.engine.evaluation.skill import assess_skill
from forecasting.engine.models.lagged.base import LaggedModel, TrainingPlan
from forecasting.engine.models.lagged.delays import format_delays
from forecasting.engine.models.lagged.fit import LaggedFit
from forecasting.engine.models.lagged.input_sets import INPUT_SETS, SEASON, parse_input_names
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Frequency
from forecasting.engine.registry import build_lagged
from forecasting.engine.sweep import FitMetrics, with_both_delays
from forecasting.messages import translate_engine_errors
from forecasting.models import ActivationFunction, SavedModel
from forecasting.models.activation import FUNCTIONS
from forecasting.selectors import load_panel
from measurements.models import Layer, Series
from measurements.selectors import DEFAULT_PARAMETER, find_parameter
from measurements.series import SeriesKey
from measurements.station_inputs import find_input_codes
from research.laboratory import labels
from research.laboratory.models import Diagnosis
from research.laboratory.types import ModelConfig
from stations.selectors import find_station
lazy from research.laboratory.job_handlers import run_training_job

DEFAULT_FAMILY = "narx"
MAX_NAME_LENGTH = 200
MAX_INPUTS = 200
FIT_PROGRESS_SHARE = 0.3  # of the progress bar; the backtest takes the remainder


@dataclass(frozen=True, kw_only=True)
class TrainingRequest:
    series: SeriesKey
    frequency: str = ""  # default: the frequency that the series supports
    family: str = DEFAULT_FAMILY
    config: ModelConfig = field(default_factory=dict)
    name: str = ""  # default: derived from `config`

    @classmethod
    def from_fields(
        cls,
        *,
        station: str,
        parameter: str = DEFAULT_PARAMETER,
        layer: str = Layer.SURFACE.value,
        **fields: Any,
    ) -> Self:
        """Build a request from the flat fields of a form, a REST body or a job's `recipe` argument."""
        return cls(series=SeriesKey(station, parameter, layer), **fields)

    def to_fields(self) -> dict[str, str | ModelConfig]:
        return {
            "station": self.series.station,
            "parameter": self.series.parameter,
            "layer": self.series.layer,
            "frequency": self.frequency,
            "family": self.family,
            "config": self.config,
            "name": self.name,
        }

    def build_model(self) -> LaggedModel:
        with translate_engine_errors():
            return build_lagged(self.family, **self.config)

    def load_panel(self) -> Panel:
        series = self.series
        inputs = self.build_model().get_input_codes(series.parameter)
        return load_panel(
            find_parameter(series.parameter), self.frequency, [series.station], inputs, series.layer
        )

    def plan_training(self) -> TrainingPlan:
        with translate_engine_errors():
            plan = self.build_model().plan_training(self.load_panel())
        return replace(
            plan, notes=plan.notes + plan.layout.describe_horizon(Frequency(self.frequency).default_horizon)
        )


def validate_training_request(request: TrainingRequest) -> TrainingRequest:
    """Return `request` with canonical parameter codes and its frequency, or raise `DomainError`."""
    station, parameter = find_station(request.series.station), find_parameter(request.series.parameter)
    series = Series.objects.filter(station=station, parameter=parameter, layer=request.series.layer)
    if not (supported_frequency := series.values_list("frequency", flat=True).first()):
        message = _("%(station)s has no usable values of %(parameter)s.")
        raise DomainError(message % {"station": station.code, "parameter": parameter.code})
    request = replace(
        request,
        series=request.series._replace(parameter=parameter.code),
        frequency=request.frequency or supported_frequency,
        config=resolve_config(request.config),
        name=validate_name(request.name),
    )
    request.build_model()
    return request


def validate_name(name: str) -> str:
    if len(name := name.strip()) > MAX_NAME_LENGTH:
        raise DomainError(_("A name has at most %(most)s characters.") % {"most": MAX_NAME_LENGTH})
    return name


def resolve_config(config: Mapping[str, Any]) -> ModelConfig:
    """Resolve `inputs` to canonical codes, and an ActivationFunction name to its function and slope."""
    config = with_both_delays(config)
    if "inputs" in config:
        config["inputs"] = resolve_input_codes(config["inputs"])
    if "slope" in config and config.get("activation") in list(FUNCTIONS):
        return config  # an explicit function and slope take precedence over a row with the same name
    for row in ActivationFunction.objects.all() if "activation" in config else ():
        if row.name == config["activation"]:
            return row.config | config | {"activation": row.function}
    return config


def resolve_input_codes(inputs: Any) -> list[str]:
    """Return canonical codes for a list or comma-separated `inputs`. An unknown code is an error."""
    with translate_engine_errors():
        names = parse_input_names(inputs)
    if len(names) > MAX_INPUTS:
        raise DomainError(_("A model reads at most %(most)s inputs.") % {"most": MAX_INPUTS})
    reserved_names = {name.lower(): name for name in (*INPUT_SETS, SEASON)}
    names = tuple(name for name in names if name.lower() != "none")
    codes = iter(find_input_codes([name for name in names if name.lower() not in reserved_names]))
    return [reserved_names.get(name.lower()) or next(codes) for name in names]


@dataclass(frozen=True)
class TrainingResult:
    model: SavedModel
    diagnosis: Diagnosis

    @transaction.atomic
    def save(self, user: User | None = None) -> SavedModel:
        self.model.user = user
        self.model.save()
        self.diagnosis.model = self.model
        self.diagnosis.save()
        return self.model


def start_training(request: TrainingRequest, user: User | None) -> Job:
    """Enqueue a training job, or raise `DomainError` if the series cannot support `request`."""
    request = validate_training_request(request)
    request.plan_training()
    names = {"parameter": request.series.parameter, "station": find_station(request.series.station)}
    title = _("Train a model of %(parameter)s at %(station)s") % names
    return run_training_job.enqueue({"recipe": request.to_fields()}, title, user=user)


def train_model(request: TrainingRequest, progress: Progress = ignore_progress) -> TrainingResult:
    """Fit and backtest the model of a validated `request`. The result is unsaved."""
    progress(ProgressEvent("preparing", 0))
    model, panel = request.build_model(), request.load_panel()
    horizon = panel.frequency.default_horizon
    with translate_engine_errors():
        fit = model.fit(panel, horizon, scale_progress(progress, 0, FIT_PROGRESS_SHARE))
    # An estimate makes no forecast, so its backtest is empty and needs no refits.
    is_estimate = fit.layout.is_estimate
    (backtest,) = run_backtest(
        model,
        panel,
        horizon,
        fitted=fit if is_estimate else None,
        latest=fit,
        progress=scale_progress(progress, FIT_PROGRESS_SHARE, 1),
    )
    autocorrelation, cross_correlations = diagnostics.compute_error_correlograms(fit.summary, panel)
    checks = diagnostics.build_checklist(
        fit.summary, autocorrelation, cross_correlations, None if is_estimate else backtest, panel.frequency
    )
    saved_model = SavedModel(
        station=find_station(request.series.station),
        parameter=find_parameter(request.series.parameter),
        layer=request.series.layer,
        frequency=request.frequency,
        name=request.name or _build_default_name(fit),
        family=request.family,
        config=asdict(model),
        trained_until=panel.end,
        summary={
            "figures": asdict(FitMetrics.from_fit(fit.summary, backtest)),
            "verdict": None if is_estimate else asdict(assess_skill(backtest, panel, 0)),
            "notes": [
                [message.code, dict(message.values)] for message in fit.summarize_fit().notes + backtest.notes
            ],
        },
        state=fit.state(),
    )
    diagnosis = Diagnosis(
        checks=[asdict(check) for check in checks],
        autocorrelation=asdict(autocorrelation),
        cross_correlations=[[code, asdict(correlogram)] for code, correlogram in cross_correlations.items()],
        by_lead=[] if is_estimate else [asdict(score) for score in metrics.score_leads(backtest)],
    )
    return TrainingResult(saved_model, diagnosis)


def _build_default_name(fit: LaggedFit) -> str:
    model, layout = fit.model, fit.layout
    label = labels.get_family_label(model.name)
    if model.name == "narx":
        label = f"{'NARX' if layout.inputs else 'NAR'} {asdict(model)['hidden']}"
    inputs = ", ".join(model.inputs) if layout.inputs else ""
    delays = format_delays(sorted({*layout.input_delays, *layout.feedback_delays}))
    return " · ".join(filter(None, (label, inputs, delays)))[:MAX_NAME_LENGTH]
