"""`auto` as a model: filter the record, train the network and the error scale on it, and forecast."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from forecasting.engine.base import (
    SUBSETS,
    FitSummary,
    Message,
    Prediction,
    Progress,
    ProgressEvent,
    Refused,
    build_state_header,
    ignore_progress,
    require_series,
)
from forecasting.engine.explanation import Explanation
from forecasting.engine.models.auto.error_scale import ErrorScaleModel
from forecasting.engine.models.auto.features import INPUTS, FeatureBuilder
from forecasting.engine.models.auto.network import (
    HIDDEN_SETTINGS,
    RIDGE_PENALTY,
    PooledNetwork,
    train_networks,
)
from forecasting.engine.models.auto.ridge import build_lead_basis
from forecasting.engine.models.auto.temperature_response import estimate_temperature_sensitivity
from forecasting.engine.models.auto.training_set import (
    BLOCK_LENGTH,
    MAX_FORECASTS,
    draw_training_set,
    is_held_out,
)
from forecasting.engine.models.seasonal_average import (
    SeasonalAverage,
    compute_seasonal_moments,
    require_values,
)
from forecasting.engine.models.sensor.fit import SensorFit
from forecasting.engine.network.activations import ACTIVATIONS
from forecasting.engine.network.settings import NetworkSettings
from forecasting.engine.options import make_choice_option, make_number_option
from forecasting.engine.panel import WATER_TEMPERATURE, Panel
from forecasting.engine.periods import Frequency, Ints
from forecasting.engine.transform import Transform

MAX_SUMMARY_PERIODS = 1500  # limit
# For the progress bar alone: the fraction of a fit that is done after filtering, and around the epochs.
FILTERED_FRACTION, EPOCHS_START, EPOCHS_SHARE = 0.4, 0.6, 0.3


@dataclass(frozen=True, kw_only=True)
class Auto:
    """The options are those of the hidden layer, which only monthly and quarterly fits have."""

    name: ClassVar[str] = "auto"
    pooled: ClassVar[bool] = True
    uses_future_inputs: ClassVar[bool] = True
    supports_hourly: ClassVar[bool] = True
    fallback: ClassVar[str | None] = SeasonalAverage.name

    activation: str = make_choice_option("tanh", ACTIVATIONS)
    slope: float = make_number_option(1.0, 0.001, 100)
    seed: int = make_number_option(0, 0, 10**9)

    def __post_init__(self) -> None:
        NetworkSettings(**asdict(self))

    def get_input_codes(self, target: str) -> tuple[str, ...]:
        return tuple(code for code in INPUTS if code != target)

    def fit(self, panel: Panel, horizon: int, progress: Progress = ignore_progress) -> AutoFit | SensorFit:
        if panel.frequency.is_continuous:
            fit = SensorFit.from_panel(build_state_header(self), panel, horizon, progress)
            return replace(fit, notes=self._describe_unused_options())
        return _fit_until(self, panel, panel.end, horizon, progress)

    def restore_fit(self, state: Mapping[str, Any], horizon: int | None) -> AutoFit | SensorFit:
        """Each lead has its own coefficients, so `horizon` cannot exceed the fitted one."""
        if horizon is not None and horizon > state["horizon"]:
            raise Refused("horizon-beyond-fit", horizon=horizon, most=state["horizon"])
        if Frequency(state["frequency"]).is_continuous:
            fit = SensorFit.from_state(build_state_header(self), state, horizon or state["horizon"])
            return replace(fit, notes=self._describe_unused_options())
        return AutoFit(
            model=self,
            target=state["target"],
            statistic=state["statistic"],
            frequency=Frequency(state["frequency"]),
            trained_until=state["trained_until"],
            horizon=horizon or state["horizon"],
            transform=Transform(state["knee"]),
            network=PooledNetwork.from_state(state["network"]),
            validation_network=PooledNetwork.from_state(state["validation_network"]),
            error_scale=ErrorScaleModel.from_state(state["error_scale"]),
            errors=state["errors"],
        )

    def _describe_unused_options(self) -> tuple[Message, ...]:
        return () if asdict(self) == asdict(Auto()) else (Message("hidden-layer-unused"),)


@dataclass(kw_only=True)
class AutoFit:
    """The trained weights. They belong to no station, so the fit forecasts any panel of its series."""

    model: Auto
    target: str
    statistic: str
    frequency: Frequency
    trained_until: int
    horizon: int
    transform: Transform
    network: PooledNetwork
    validation_network: PooledNetwork
    error_scale: ErrorScaleModel
    errors: dict[str, list[float]] = field(default_factory=dict)  # by subset, one for each epoch
    builder: FeatureBuilder | None = None  # a cache, of the panel that was last used

    def refit_until(self, panel: Panel, until: int, progress: Progress) -> AutoFit:
        """The fit to `panel` up to period `until`, without filtering the panel again."""
        return _fit_until(self.model, panel, until, self.horizon, progress, self._get_builder(panel))

    def predict(self, panel: Panel, columns: Ints, origins: Ints) -> Prediction:
        return self._predict_leads(panel, self.network, columns, origins, self.horizon)

    def summarize_fit(self, panel: Panel, column: int) -> FitSummary:
        """The one-step fit of the validation network, for which the validation periods were unseen."""
        periods = panel.get_observed_periods(column)
        periods = periods[periods <= self.trained_until][-MAX_SUMMARY_PERIODS:]
        columns = np.full(len(periods), column)
        fitted = self._predict_leads(panel, self.validation_network, columns, periods - 1, 1).mean[:, 0]
        periods, fitted = periods[np.isfinite(fitted)], fitted[np.isfinite(fitted)]
        inputs = self._get_builder(panel).inputs
        is_validation = is_held_out((periods - 1) // BLOCK_LENGTH[panel.frequency])
        return FitSummary(
            periods=periods,
            observed=panel.y[periods - panel.start, column],
            fitted=fitted,
            subset=np.where(is_validation, SUBSETS.index("validation"), SUBSETS.index("training")),
            weights=self.network.weight_count,
            errors=self.errors,
            inputs=tuple(code for code, series in inputs.items() if series.reliability[:, column].any()),
            details={
                "logarithmic": self.transform.knee is not None,
                "hidden_share": self.network.hidden_share,
                "input_share": self.network.input_share,
            },
        )

    def explain_forecast(self, panel: Panel, column: int, origin: int) -> tuple[Explanation, list[Message]]:
        """As `SupportsExplanation.explain_forecast`. A scenario can change the water temperature."""
        season, _ = compute_seasonal_moments(panel, np.array([column]), np.array([origin]), self.horizon)
        sensitivity = estimate_temperature_sensitivity(panel, column, origin, self.horizon, self.transform)
        inputs = {WATER_TEMPERATURE: sensitivity} if sensitivity else {}
        lower, upper = map(float, panel.get_bounds(column, origin))
        return Explanation(season[0], np.zeros(self.horizon), inputs, self.transform.knee, (lower, upper)), []

    def state(self) -> dict[str, Any]:
        return build_state_header(self.model) | {
            "target": self.target,
            "statistic": self.statistic,
            "frequency": self.frequency.value,
            "trained_until": self.trained_until,
            "horizon": self.horizon,
            "knee": self.transform.knee,
            "network": self.network.state(),
            "validation_network": self.validation_network.state(),
            "error_scale": self.error_scale.state(),
            "errors": self.errors,
        }

    def _get_builder(self, panel: Panel) -> FeatureBuilder:
        require_series(panel, self.target, self.frequency, self.statistic)
        if self.builder is None or self.builder.panel is not panel:
            self.builder = FeatureBuilder(panel, self.transform)
        return self.builder

    def _predict_leads(
        self, panel: Panel, network: PooledNetwork, columns: Ints, origins: Ints, horizon: int
    ) -> Prediction:
        builder, invert = self._get_builder(panel), self.transform.invert_values
        prediction, chunk_size = Prediction.from_nan(len(columns), horizon), MAX_FORECASTS // horizon
        for first in range(0, len(columns), chunk_size):
            chunk = np.arange(first, min(first + chunk_size, len(columns)))
            batch = builder.build_batch(columns[chunk], origins[chunk], horizon)
            # A record that has never varied takes no correction from the other stations.
            correction = np.where(batch.maturity > 0, network.predict(batch).T, 0)
            centre = (batch.base + batch.scale * correction)[..., None]
            size = (batch.scale * self.error_scale.predict_size(batch))[..., None]
            outcomes, quantiles = centre, centre + size * self.error_scale.quantiles
            if self.transform.knee is not None:
                # Inverting a logarithm magnifies the upper tail, so it ends near the highest value on record.
                ceiling = np.maximum(batch.highest[..., None], centre)
                outcomes = invert(np.minimum(centre + size * self.error_scale.mean_quantiles, ceiling))
                quantiles = invert(np.minimum(quantiles, ceiling + size / 2))
            prediction.mean[chunk[batch.has_history]] = outcomes.mean(axis=-1)[batch.has_history]
            prediction.quantiles[chunk[batch.has_history]] = quantiles[batch.has_history]
        return prediction.clip_to_bounds(panel.get_bounds(columns, origins))


def _fit_until(
    model: Auto,
    panel: Panel,
    until: int,
    horizon: int,
    progress: Progress,
    builder: FeatureBuilder | None = None,
) -> AutoFit:
    """Learn from `panel` up to period `until`. `builder` is that panel, already filtered."""
    y = panel.truncate_after(until).y
    require_values(y)
    transform = Transform.from_values(panel.target, y)
    if builder is None or builder.transform != transform:
        builder = FeatureBuilder(panel, transform)
    untrained = PooledNetwork([], np.zeros((horizon, 0), np.float32))
    fit = AutoFit(
        model=model,
        target=panel.target,
        statistic=panel.statistic,
        frequency=panel.frequency,
        trained_until=until,
        horizon=horizon,
        transform=transform,
        network=untrained,
        validation_network=untrained,
        error_scale=ErrorScaleModel.from_prior(horizon),
        builder=builder,
    )

    def on_epoch(epoch: int, errors: Mapping[str, float]) -> None:
        for subset, error in errors.items():
            fit.errors.setdefault(subset, []).append(error)
        progress(
            ProgressEvent(
                "training", EPOCHS_START + EPOCHS_SHARE * epoch / HIDDEN_SETTINGS["max_epochs"], errors
            )
        )

    progress(ProgressEvent("training", FILTERED_FRACTION))
    if training_set := draw_training_set(builder, until, horizon, model.seed):
        basis, penalty = build_lead_basis(panel.frequency, horizon), RIDGE_PENALTY[panel.frequency]
        fit.network, fit.validation_network = train_networks(
            training_set, basis, penalty, asdict(model), on_epoch
        )
        residuals = training_set.targets - fit.network.predict(training_set.batch)
        fit.error_scale = ErrorScaleModel.from_residuals(training_set, residuals, basis)
    progress(ProgressEvent("training", 1))
    return fit
