"""The sensor model behind the engine's `Fitted` protocol: transforms, bounds, summaries and notes."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from forecasting.engine.base import (
    QUANTILE_LEVELS,
    FitSummary,
    Message,
    Prediction,
    Progress,
    require_series,
)
from forecasting.engine.explanation import Explanation
from forecasting.engine.models.seasonal_average import require_values
from forecasting.engine.models.sensor.climatology import compute_daily_means, fit_climatology
from forecasting.engine.models.sensor.input_notes import describe_input
from forecasting.engine.models.sensor.model import (
    FittedSensorModel,
    InsufficientHistoryError,
    fit_sensor_model,
)
from forecasting.engine.models.sensor.serialization import deserialize_model, serialize_model
from forecasting.engine.models.sensor.series import TEMPERATURE, SensorPanel
from forecasting.engine.panel import WATER_TEMPERATURE, Panel
from forecasting.engine.periods import Floats, Frequency, Ints
from forecasting.engine.transform import Transform

MAX_SUMMARY_PERIODS = 1000
# The probability that lies nearest to each quantile, which gives the mean of a skewed parameter.
QUANTILE_MASSES = np.diff((QUANTILE_LEVELS[1:] + QUANTILE_LEVELS[:-1]) / 2, prepend=0, append=1)
# Inverting a logarithm magnifies the upper tail, so it ends this far above the record's highest value.
MAX_LOG_EXCESS = 0.5


@dataclass(kw_only=True)
class SensorFit:
    """A fit at daily or hourly steps. `model` is None, and every forecast NaN, if the record is too short."""

    header: Mapping[str, Any]  # from `build_state_header`
    target: str
    statistic: str
    frequency: Frequency
    horizon: int
    transform: Transform
    model: FittedSensorModel | None
    notes: tuple[Message, ...] = ()
    cache: tuple[Panel, SensorPanel] | None = None  # the panel that was last used, and its conversion

    @classmethod
    def from_panel(cls, header: Mapping[str, Any], panel: Panel, horizon: int, progress: Progress) -> Self:
        require_values(panel.y)
        transform = Transform.from_values(panel.target, panel.y)
        sensor_panel, model = SensorPanel.from_panel(panel, transform), None
        with suppress(InsufficientHistoryError):
            model = fit_sensor_model(sensor_panel, horizon, progress)
        return cls(
            header=header,
            target=panel.target,
            statistic=panel.statistic,
            frequency=panel.frequency,
            horizon=horizon,
            transform=transform,
            model=model,
            cache=(panel, sensor_panel),
        )

    def refit_until(self, panel: Panel, until: int, progress: Progress) -> SensorFit:
        """The fit to `panel` up to period `until`. Inputs change no forecast where none has an issue."""
        has_issues = any(len(item.issue_days) for items in panel.inputs.values() for item in items.values())
        past = replace(panel.truncate_after(until), inputs=panel.inputs if has_issues else {})
        return SensorFit.from_panel(self.header, past, self.horizon, progress)

    def predict(self, panel: Panel, columns: Ints, origins: Ints) -> Prediction:
        return self._predict_leads(panel, columns, origins, self.horizon)

    def summarize_fit(self, panel: Panel, column: int) -> FitSummary:
        """The one-step fit to the latest periods, all of which were training data."""
        station, model = panel.stations[column], self.model
        periods = panel.get_observed_periods(column)
        periods = periods[periods <= (model.trained_until if model else panel.end)][-MAX_SUMMARY_PERIODS:]
        fitted = self._predict_leads(panel, np.full_like(periods, column), periods - 1, 1).mean[:, 0]
        periods, fitted = periods[np.isfinite(fitted)], fitted[np.isfinite(fitted)]
        temperature = self._convert_panel(panel).covariates.get(TEMPERATURE)
        has_temperature = temperature is not None and np.isfinite(temperature[:, column]).any()
        inputs = [WATER_TEMPERATURE] if has_temperature else []
        inputs += [
            code
            for code in (model.input_responses.get(station, {}) if model else ())
            if (series := panel.inputs.get(code, {}).get(station)) and len(series.issue_days)
        ]
        return FitSummary(
            periods=periods,
            observed=panel.y[periods - panel.start, column],
            fitted=fitted,
            subset=np.zeros_like(periods),
            weights=model.pooled.mean.size if model else 0,
            inputs=tuple(dict.fromkeys(inputs)),
            notes=self.notes,
            details={"logarithmic": self.transform.knee is not None},
        )

    def explain_forecast(self, panel: Panel, column: int, origin: int) -> tuple[Explanation, list[Message]]:
        """As `SupportsExplanation.explain_forecast`."""
        sensor_panel, station = self._convert_panel(panel), panel.stations[column]
        applied = self.model.apply_inputs(sensor_panel, column, origin) if self.model else {}
        effect = np.zeros(self.horizon)
        for item in applied.values():
            effect += (item.compute_correction()[0] * item.batch.scale)[: self.horizon, 0]
        lower, upper = map(float, panel.get_bounds(column, origin))
        explanation = Explanation(
            season=np.clip(self._compute_season(panel, column, origin), lower, upper),
            input_effect=effect,
            inputs={code: item.compute_sensitivity(self.horizon) for code, item in applied.items()},
            knee=self.transform.knee,
            bounds=(lower, upper),
        )
        notes = [
            note
            for code in sorted(panel.inputs)
            if (note := describe_input(code, sensor_panel, column, origin, self.horizon, code in applied))
        ]
        upstream = self.model.get_upstream_response(sensor_panel, station) if self.model else None
        if upstream and origin in panel.get_observed_periods(panel.stations.index(upstream.station)):
            notes.append(Message("upstream-used", {"station": upstream.station}))
        return explanation, notes

    def state(self) -> dict[str, Any]:
        return dict(self.header) | {
            "target": self.target,
            "statistic": self.statistic,
            "frequency": self.frequency.value,
            "horizon": self.horizon,
            "knee": self.transform.knee,
            "sensor_model": self.model and serialize_model(self.model),
        }

    @classmethod
    def from_state(cls, header: Mapping[str, Any], state: Mapping[str, Any], horizon: int) -> Self:
        return cls(
            header=header,
            target=state["target"],
            statistic=state["statistic"],
            frequency=Frequency(state["frequency"]),
            horizon=horizon,
            transform=Transform(state["knee"]),
            model=state["sensor_model"] and deserialize_model(state["sensor_model"]),
        )

    def _convert_panel(self, panel: Panel) -> SensorPanel:
        require_series(panel, self.target, self.frequency, self.statistic)
        if self.cache is None or self.cache[0] is not panel:
            self.cache = panel, SensorPanel.from_panel(panel, self.transform)
        return self.cache[1]

    def _predict_leads(self, panel: Panel, columns: Ints, origins: Ints, horizon: int) -> Prediction:
        sensor_panel = self._convert_panel(panel)
        if self.model is None:
            return Prediction.from_nan(len(columns), horizon)
        prediction = self.model.predict(sensor_panel, columns, origins, horizon)
        if self.transform.knee is not None:
            rows = np.clip(origins - panel.start, 0, len(panel.y) - 1)
            ceiling = sensor_panel.running_maximum[rows, columns][:, None, None] + MAX_LOG_EXCESS
            quantiles = self.transform.invert_values(np.minimum(prediction.quantiles, ceiling))
            prediction = Prediction(quantiles @ QUANTILE_MASSES, quantiles)
        return prediction.clip_to_bounds(panel.get_bounds(columns, origins))

    def _compute_season(self, panel: Panel, column: int, origin: int) -> Floats:
        """Return the climatology of each lead's day, in the target's unit."""
        steps_per_day = self.frequency.steps_per_day
        series = SensorPanel.from_panel(panel, Transform()).get_series(column, (), origin)
        means = compute_daily_means(series.target, steps_per_day)
        climatology = fit_climatology(means, np.array([len(means) - 1]))
        offsets = (origin + np.arange(1, self.horizon + 1)) // steps_per_day - origin // steps_per_day
        return (climatology.level + climatology.get_cycle(offsets))[:, 0]
