"""Fit the sensor model on a panel, and forecast from any origins."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from forecasting.engine.base import Prediction, Progress, ProgressEvent
from forecasting.engine.inputs import AIR_TEMPERATURE
from forecasting.engine.models.sensor.filters import Floats, Ints, fill_forward
from forecasting.engine.models.sensor.future_inputs import (
    AppliedInput,
    InputResponse,
    count_input_days,
    fit_input_responses,
    get_last_complete_days,
)
from forecasting.engine.models.sensor.residual_regression import ResidualRegression
from forecasting.engine.models.sensor.sampling import (
    OriginBatch,
    build_origin_batch,
    draw_training_sample,
    find_usable_origins,
    get_first_index,
)
from forecasting.engine.models.sensor.series import SensorPanel
from forecasting.engine.models.sensor.settings import StepSettings, get_settings
from forecasting.engine.models.sensor.training import (
    SKEW_INTERPOLATION,
    Coefficients,
    compute_spread,
    train_coefficients,
)
from forecasting.engine.models.sensor.upstream import (
    UpstreamResponse,
    apply_upstream_response,
    fit_upstream_responses,
)

# A large network samples fewer origins per station, since the pooled coefficients then carry the fit.
MAX_NETWORK_ORIGIN_COUNT = 24_000
MIN_STATION_ORIGIN_COUNT = 200
SAMPLED_FRACTION = 0.7  # for the progress bar alone: the share of a fit that builds the features


class InsufficientHistoryError(ValueError):
    """No station has enough observed steps to train on."""


@dataclass(frozen=True)
class FittedSensorModel:
    """The state of a fit, which holds no measurements.

    Attributes:
        trained_until: The last period of the fitted panel.
        covariate_names: The covariates that the fitted panel had values of.
        typical_errors: Mean absolute error in scales, for each lead up to at least the default horizon.
        stations: Coefficients by station code; any other station uses `pooled`.
        input_responses: By station code and input name, where held-out error supports the input.
        upstream_responses: By station code, likewise.
    """

    steps_per_day: int
    trained_until: int
    covariate_names: tuple[str, ...]
    typical_errors: Floats
    pooled: Coefficients
    stations: Mapping[str, Coefficients]
    input_responses: Mapping[str, Mapping[str, InputResponse]]
    upstream_responses: Mapping[str, UpstreamResponse]
    # By column, the last batch of one origin and its panel: a forecast and its explanation share it.
    latest_batches: dict[int, tuple[SensorPanel, Ints, OriginBatch]] = field(
        default_factory=dict, compare=False
    )

    @property
    def settings(self) -> StepSettings:
        return get_settings(self.steps_per_day)

    def predict(self, panel: SensorPanel, columns: Ints, origins: Ints, horizon: int) -> Prediction:
        """Forecast station `columns[i]` from period `origins[i]`, reading nothing after that period.

        The panel may run past the fitted record, and an origin may lie after its last row. A case with too
        little history is NaN. The result is on the panel's scale, neither sorted nor bounded.
        """
        # The last default lead gives the variance that a gap before the origin adds.
        leads = np.union1d(np.arange(1, horizon + 1), self.settings.default_horizon)
        prediction = Prediction.from_nan(len(columns), horizon)
        for column in np.unique(columns).tolist():
            cases = np.flatnonzero(columns == column)
            if built := self._build_batch(panel, column, origins[cases], leads):
                usable, batch, ages = built
                if len(cases) == 1:
                    self.latest_batches[column] = panel, leads, batch
                mean, quantiles = self._predict_station(panel, column, batch, ages, leads)
                prediction.mean[cases[usable]] = mean[:, :horizon]
                prediction.quantiles[cases[usable]] = quantiles[:, :horizon]
        return prediction

    def apply_inputs(self, panel: SensorPanel, column: int, origin: int) -> dict[str, AppliedInput]:
        """Return, by parameter code, the supported inputs of one station's forecast from `origin`."""
        if panel.stations[column] not in self.input_responses:
            return {}
        leads = np.arange(1, len(self.typical_errors) + 1)
        if latest := self.latest_batches.get(column):
            latest_panel, latest_leads, batch = latest
            if latest_panel is panel and batch.periods[0] == origin and np.array_equal(latest_leads, leads):
                return self._apply_inputs_to_batch(panel, column, batch, leads)
        built = self._build_batch(panel, column, np.array([origin]), leads)
        return self._apply_inputs_to_batch(panel, column, built[1], leads) if built else {}

    def get_upstream_response(self, panel: SensorPanel, station: str) -> UpstreamResponse | None:
        """Return the station's response, if it has one and `panel` holds that neighbour."""
        response = self.upstream_responses.get(station)
        return response if response and response.station in panel.stations else None

    def _build_batch(
        self, panel: SensorPanel, column: int, origins: Ints, leads: Ints
    ) -> tuple[Ints, OriginBatch, Ints] | None:
        """Return the indices of the usable `origins`, their batch and their steps since a value, if any."""
        series = panel.get_series(column, self.covariate_names, int(origins.max()))
        first_index = get_first_index(series, self.settings, self.trained_until)
        usable = np.flatnonzero(origins >= series.start)
        usable = usable[
            find_usable_origins(series, self.settings, first_index)[origins[usable] - series.start]
        ]
        if not len(usable):
            return None
        indices = origins[usable] - series.start
        batch = build_origin_batch(series, self.settings, indices, leads, first_index)
        return usable, batch, fill_forward(series.target)[1][indices]

    def _apply_inputs_to_batch(
        self, panel: SensorPanel, column: int, batch: OriginBatch, leads: Ints
    ) -> dict[str, AppliedInput]:
        station, lead_count, applied = panel.stations[column], len(self.typical_errors), {}
        for code, response in self.input_responses.get(station, {}).items():
            if series := panel.inputs.get(code, {}).get(station):
                future = series.select_future(
                    get_last_complete_days(batch.periods, self.steps_per_day),
                    panel.get_known_days(column, batch.periods),
                    count_input_days(lead_count, self.steps_per_day),
                )
                basis = self.settings.build_lead_basis(leads, lead_count)
                applied[code] = AppliedInput(code, response, panel, series, batch, future, leads, basis)
        return applied

    def _predict_station(
        self, panel: SensorPanel, column: int, batch: OriginBatch, ages: Ints, leads: Ints
    ) -> tuple[Floats, Floats]:
        """Return means (origins, leads) and quantiles (origins, leads, levels); `ages` are in steps."""
        settings, station = self.settings, panel.stations[column]
        coefficients = self.stations.get(station, self.pooled)
        basis = settings.build_lead_basis(leads, len(self.typical_errors))
        correction = batch.mean_design.predict(coefficients.mean, basis)
        log_spread = batch.spread_design.predict(coefficients.spread, basis)
        spread = compute_spread(log_spread, self.typical_errors[leads - 1])
        gap_share = 1 - np.exp2(-ages / settings.gap_half_life)
        spread = np.sqrt(spread**2 + gap_share * spread[leads == settings.default_horizon] ** 2)
        applied = self._apply_inputs_to_batch(panel, column, batch, leads)
        effects = [item.compute_correction() for item in applied.values()]
        if upstream := self.get_upstream_response(panel, station):
            effects.append(apply_upstream_response(upstream, panel, batch, leads, basis))
        for effect, factor in effects:
            correction, spread = correction + effect, spread * factor

        shape = coefficients.quantiles
        if len(coefficients.skew):
            shifts = np.stack(
                [batch.spread_design.predict(level, basis) for level in coefficients.skew], axis=-1
            )
            shape = shape + shifts @ SKEW_INTERPOLATION.T
        mean = batch.base + batch.scale * correction
        return mean.T, (mean[..., None] + (batch.scale * spread)[..., None] * shape).transpose(1, 0, 2)


def fit_sensor_model(panel: SensorPanel, horizon: int, progress: Progress) -> FittedSensorModel:
    """Fit on all of `panel`, for leads 1 to `horizon` (steps). The result is deterministic.

    Raises:
        InsufficientHistoryError: If no station has more than `min_observation_count` observed steps.
    """
    if horizon < 1:
        raise ValueError(f"horizon must be at least 1, got {horizon}")
    settings, trained_until = get_settings(panel.steps_per_day), panel.start + len(panel.target) - 1
    lead_count = max(horizon, settings.default_horizon)
    leads = settings.get_training_leads(lead_count)
    basis = settings.build_lead_basis(leads, lead_count)
    covariate_names = tuple(
        name for name in settings.covariate_names if np.isfinite(panel.covariates.get(name, np.nan)).any()
    )
    columns = np.flatnonzero(np.isfinite(panel.target).any(axis=0)).tolist()
    origin_count = max(MAX_NETWORK_ORIGIN_COUNT // max(len(columns), 1), MIN_STATION_ORIGIN_COUNT)
    origin_count = min(origin_count, settings.max_origin_count)
    samples = []
    for index, column in enumerate(columns):
        progress(ProgressEvent("training", SAMPLED_FRACTION * index / len(columns)))
        series = panel.get_series(column, covariate_names, trained_until)
        if sample := draw_training_sample(column, series, settings, leads, origin_count):
            samples.append(sample)
    if not samples:
        raise InsufficientHistoryError(
            f"no station has more than {settings.min_observation_count} observed steps"
        )

    result = train_coefficients(samples, settings, leads, basis)
    input_responses: dict[str, dict[str, InputResponse]] = {}
    regression = ResidualRegression(samples, list(result.residuals), settings, leads, basis)
    upstream_responses = fit_upstream_responses(panel, regression)
    # Each input explains what the earlier ones left, so the most direct cause comes first.
    for code in sorted(panel.inputs, key=lambda code: (code != AIR_TEMPERATURE, code)):
        for station, response in fit_input_responses(code, panel, regression).items():
            input_responses.setdefault(station, {})[code] = response
    progress(ProgressEvent("training", 1))
    day_count = max(float(np.mean([sample.weights.sum() for sample in samples])), 1)
    inflation = 1 + settings.optimism / day_count**settings.optimism_exponent
    return FittedSensorModel(
        steps_per_day=panel.steps_per_day,
        trained_until=int(trained_until),
        covariate_names=covariate_names,
        typical_errors=np.interp(np.arange(1, lead_count + 1), leads, inflation * result.typical_errors),
        pooled=result.pooled,
        stations={
            panel.stations[sample.column]: coefficients
            for sample, coefficients in zip(samples, result.stations, strict=True)
        },
        input_responses=input_responses,
        upstream_responses=upstream_responses,
    )
