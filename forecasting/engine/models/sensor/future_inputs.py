"""A correction of the forecast from the future of a daily input, such as air temperature.

The model's residuals are regressed on the input's observed anomalies along the horizon, passed through
exponential filters, so no archive of issued forecasts is needed. A station uses an input only if that
lowers its error on held-out blocks of time.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecasting.engine.decay import compute_decayed_sum
from forecasting.engine.explanation import InputSensitivity, SeenRange, build_sensitivity
from forecasting.engine.inputs import AIR_TEMPERATURE, InputFuture, InputSeries
from forecasting.engine.models.sensor.climatology import YEAR_DAYS
from forecasting.engine.models.sensor.filters import (
    Floats,
    Ints,
    build_harmonic_basis,
    fill_forward,
    fill_gaps,
    slice_with_padding,
)
from forecasting.engine.models.sensor.regression import Design
from forecasting.engine.models.sensor.residual_regression import ResidualRegression
from forecasting.engine.models.sensor.sampling import OriginBatch
from forecasting.engine.models.sensor.series import SensorPanel
from forecasting.engine.transform import Transform

RESPONSE_HALF_LIVES = (0.7, 3.0, 10.0)  # days: a stream, a river, a lake
CYCLE_PENALTIES = (1.0, 20.0)  # as climatology.PENALTIES
MIN_OBSERVED_DAYS = 30
MIN_COVERED_SHARE = 0.8  # of a training origin's horizon that must have the input observed
# Assumed anomaly correlation of an input's forecast, by days after its issue: typical of mid-latitude
# temperature forecasts. It affects only the intervals.
FORECAST_LEAD_DAYS = (0, 3, 5, 7, 10, 14, 21)
FORECAST_CORRELATIONS = (1.0, 0.95, 0.87, 0.7, 0.45, 0.2, 0.0)
MISSING_DAY_DECAY = 0.7  # per day: the autocorrelation of weather, which fills missing days
SEASON_COUNT = 12
MIN_MAX_ANOMALY = 2.0  # in anomaly sizes; applies to a season that the record has hardly seen
PROBE_SIZE = 0.01  # in anomaly sizes; small enough that no feature of a sensitivity's probe is clipped
# Air temperature is also read floored at 0 °C, since water cools no further.
ANOMALY, ABOVE_FREEZING = "anomaly", "above_freezing"


@dataclass(frozen=True)
class InputClimate:
    """An input's record at one station, on the scale of `Transform(knee)`."""

    knee: float | None
    cycle: Floats  # (5,): the mean and two yearly harmonics
    anomaly_size: float  # the standard deviation about that cycle
    extremes: Floats  # (2,): the lowest and the highest value
    max_anomalies: Floats  # (SEASON_COUNT,): the largest absolute anomaly in each season and its neighbours

    def get_normal(self, first_day: int, day_count: int) -> Floats:
        return _build_cycle_basis(first_day + np.arange(day_count)) @ self.cycle


@dataclass(frozen=True)
class InputResponse(InputClimate):
    """One station's response to one input; the added fields are those of a `Correction`."""

    coefficients: Floats
    explained_variance: Floats  # given the input's true future
    held_out_gain: float


class InputAnomalies(NamedTuple):
    """An input's departures from normal, with gaps filled."""

    rows: Ints  # (origins,): the index of each origin's last complete day in the past
    variants: Mapping[str, tuple[Floats, Floats]]  # each the past (days,) and the future (days, origins)


def count_input_days(horizon: int, steps_per_day: int) -> int:
    """Return how many days of an input's forecast a `horizon` (steps) reads."""
    return horizon if steps_per_day == 1 else -(-horizon // steps_per_day) + 1


def get_last_complete_days(periods: Ints, steps_per_day: int) -> Ints:
    return (periods + 1) // steps_per_day - 1


def get_known_history(series: InputSeries, panel: SensorPanel) -> Floats:
    """Return an input's values on the days that are complete by the end of `panel`, from its first."""
    return series.get_history(panel.first_day, (panel.start + len(panel.target)) // panel.steps_per_day)


def fit_input_responses(
    code: str, panel: SensorPanel, regression: ResidualRegression
) -> dict[str, InputResponse]:
    """Return, by station code, the responses to the input `code` that held-out error supports."""
    day_count = count_input_days(int(regression.leads[-1]), panel.steps_per_day)
    stations = [panel.stations[sample.column] for sample in regression.samples]
    climates, candidates = {}, {}
    for index, station in enumerate(stations):
        if (series := panel.inputs[code].get(station)) is None:
            continue
        history, batch = get_known_history(series, panel), regression.samples[index].batch
        if (climate := _fit_climate(code, history, panel.first_day)) is None:
            continue
        rows = get_last_complete_days(batch.periods, panel.steps_per_day) - panel.first_day
        padded = slice_with_padding(history, 0, int(rows.max()) + day_count + 1)
        future = padded[rows + np.arange(1, day_count + 1)[:, None]]
        anomalies = _compute_anomalies(code, climate, panel, series, batch, future)
        design = _build_design(anomalies, climate, batch, regression.leads, panel.steps_per_day)
        climates[index] = climate
        candidates[index] = design, np.isfinite(future).mean(axis=0) > MIN_COVERED_SHARE
    return {
        stations[index]: InputResponse(**vars(climates[index]), **correction._asdict())
        for index, correction in regression.fit_corrections(candidates).items()
    }


@dataclass(frozen=True)
class AppliedInput:
    """One station's `response` to the input `code`, at the origins of `batch` and at `leads` (steps)."""

    code: str
    response: InputResponse
    panel: SensorPanel
    series: InputSeries
    batch: OriginBatch
    future: InputFuture
    leads: Ints
    basis: Floats

    @property
    def has_issue(self) -> np.ndarray:
        """For each origin, whether an issue covers any of its days."""
        return self.future.is_issued.any(axis=0)

    def compute_correction(self) -> tuple[Floats, Floats]:
        """Return the correction in scales and the factor on the error's size, both (leads, origins).

        They are 0 and 1 for a case with no issue. The factor is sqrt(1 - explained_variance *
        correlation**2), with the correlation assumed for the forecast's lead.
        """
        steps_per_day, periods = self.panel.steps_per_day, self.batch.periods
        if not self.has_issue.any():
            return np.zeros(self.batch.base.shape), np.ones(self.batch.base.shape)
        correlations = np.interp(self.future.lead_days, FORECAST_LEAD_DAYS, FORECAST_CORRELATIONS)
        correlations *= np.isfinite(self.future.values) & self.has_issue
        days = (periods + self.leads[:, None]) // steps_per_day - get_last_complete_days(
            periods, steps_per_day
        )
        by_lead = np.take_along_axis(correlations, days - 1, axis=0)
        factor = np.sqrt(1 - self.response.explained_variance[self.leads - 1, None] * by_lead**2)
        return self._predict(self._compute_future_anomalies(), self.batch) * self.has_issue, factor

    def compute_sensitivity(self, horizon: int) -> InputSensitivity:
        """Return the derivative of the first `horizon` leads, for a batch of one origin."""
        response, anomalies = self.response, self._compute_future_anomalies()
        steps_per_day, day_count = self.panel.steps_per_day, len(self.future.values)
        kept_count = count_input_days(horizon, steps_per_day)
        # One probe case for each day, in which only that day departs from normal.
        cases, step = np.zeros(day_count, np.int64), PROBE_SIZE * response.anomaly_size
        batch = self.batch.repeat_scales(cases)
        weights = dict.fromkeys((ANOMALY, ABOVE_FREEZING), np.zeros((horizon, kept_count)))
        for probed in anomalies.variants:
            variants = {
                name: (np.zeros(1), step * np.eye(day_count) * (name == probed))
                for name in anomalies.variants
            }
            effect = self._predict(InputAnomalies(cases, variants), batch) * batch.scale / step
            weights[probed] = effect[:horizon, :kept_count]
        first_day = int(get_last_complete_days(self.batch.periods, steps_per_day)[0]) + 1
        normal = response.get_normal(first_day, kept_count)
        assumed = normal + anomalies.variants[ANOMALY][1][:kept_count, 0]
        minimum, maximum = response.extremes.tolist()
        seen = SeenRange(
            minimum, maximum, response.max_anomalies[_get_seasons(first_day + np.arange(kept_count))]
        )
        is_known = np.isfinite(self.future.values[:kept_count, 0])
        return build_sensitivity(
            Transform(response.knee),
            seen,
            normal,
            np.where(is_known, assumed, np.clip(assumed, minimum, maximum)),
            (weights[ANOMALY], weights[ABOVE_FREEZING]),
            first_period=first_day,
            is_forecast=bool(self.has_issue[0]),
            held_out_gain=response.held_out_gain,
        )

    def _compute_future_anomalies(self) -> InputAnomalies:
        return _compute_anomalies(
            self.code, self.response, self.panel, self.series, self.batch, self.future.values
        )

    def _predict(self, anomalies: InputAnomalies, batch: OriginBatch) -> Floats:
        design = _build_design(anomalies, self.response, batch, self.leads, self.panel.steps_per_day)
        return design.predict(self.response.coefficients, self.basis)


def _get_seasons(days: Ints) -> Ints:
    return (days / YEAR_DAYS % 1 * SEASON_COUNT).astype(np.int64)


def _build_cycle_basis(days: Ints) -> Floats:
    return np.column_stack([np.ones(len(days)), build_harmonic_basis(days, YEAR_DAYS, len(CYCLE_PENALTIES))])


def _fit_climate(code: str, history: Floats, first_day: int) -> InputClimate | None:
    """Fit the yearly cycle of `history` (days,); None if it is too short or constant."""
    rows = np.flatnonzero(np.isfinite(history))
    if len(rows) < MIN_OBSERVED_DAYS or not np.ptp(history[rows]):
        return None
    transform = Transform.from_values(code, history[:, None])
    basis, values = _build_cycle_basis(first_day + rows), transform.transform_values(history[rows])
    penalties = np.diag([0, *CYCLE_PENALTIES, *CYCLE_PENALTIES])
    cycle = np.linalg.solve(basis.T @ basis + penalties, basis.T @ values)
    anomalies = values - basis @ cycle
    by_season = np.full(SEASON_COUNT, MIN_MAX_ANOMALY * anomalies.std())
    np.maximum.at(by_season, _get_seasons(first_day + rows), np.abs(anomalies))
    max_anomalies = np.max([np.roll(by_season, shift) for shift in (-1, 0, 1)], axis=0)
    extremes = np.array([values.min(), values.max()])
    return InputClimate(transform.knee, cycle, float(anomalies.std()), extremes, max_anomalies)


def _compute_anomalies(
    code: str,
    climate: InputClimate,
    panel: SensorPanel,
    series: InputSeries,
    batch: OriginBatch,
    future: Floats,
) -> InputAnomalies:
    """Subtract the normal from the past of `series` and from the untransformed `future` (days, origins)."""
    transform, first_day = Transform(climate.knee), panel.first_day - 1
    rows = get_last_complete_days(batch.periods, panel.steps_per_day) - first_day
    past = transform.transform_values(series.get_history(first_day, first_day + int(rows.max()) + 1))
    normal = climate.get_normal(first_day, len(past) + len(future))
    past_normal, future_normal = normal[: len(past)], normal[rows + np.arange(1, len(future) + 1)[:, None]]
    latest, age = fill_forward(past - past_normal)
    past_anomalies = fill_gaps(latest) * MISSING_DAY_DECAY**age
    anomalies, previous = transform.transform_values(future) - future_normal, past_anomalies[rows]
    for day in range(len(future)):
        anomalies[day] = previous = fill_gaps(anomalies[day], MISSING_DAY_DECAY * previous)
    variants = {ANOMALY: (past_anomalies, anomalies)}
    if code == AIR_TEMPERATURE:
        variants[ABOVE_FREEZING] = (
            np.maximum(past_normal + past_anomalies, 0) - np.maximum(past_normal, 0),
            np.maximum(future_normal + anomalies, 0) - np.maximum(future_normal, 0),
        )
    return InputAnomalies(rows, variants)


def _build_design(
    anomalies: InputAnomalies, climate: InputClimate, batch: OriginBatch, leads: Ints, steps_per_day: int
) -> Design:
    """Filter the anomalies up to each origin, and then along its horizon."""
    rows, day_count = anomalies.rows, len(anomalies.variants[ANOMALY][1])
    last_days = get_last_complete_days(batch.periods, steps_per_day)
    # Each lead's position in days after the last complete day, a day's value being at its noon.
    positions = np.clip(
        (batch.periods + leads[:, None] + 0.5) / steps_per_day - 0.5 - last_days, 0, day_count
    )
    lower = np.minimum(positions.astype(int), day_count - 1)
    fraction, flat_lower = positions - lower, lower * len(rows) + np.arange(len(rows))
    unit = 2 * batch.long_term_scale / batch.scale / climate.anomaly_size
    cosine, sine = build_harmonic_basis(last_days, YEAR_DAYS, 1).T
    volatility = np.log(batch.scale / batch.long_term_scale)
    lags = np.arange(day_count + 1)[:, None] - np.arange(1, day_count + 1)
    features = {}
    for variant, (past_values, future_values) in anomalies.variants.items():
        features[f"{variant}/today"] = past_values[rows] * unit
        for half_life in RESPONSE_HALF_LIVES:
            decay = 2 ** (-1 / half_life)
            state = (1 - decay) * compute_decayed_sum(past_values, half_life)[rows]
            kernel = (1 - decay) * decay ** np.abs(lags) * (lags >= 0)
            change = (
                kernel @ future_values + (decay ** np.arange(day_count + 1)[:, None] - 1) * state
            ) * unit
            at_leads = (
                change.take(flat_lower) * (1 - fraction) + change.take(flat_lower + len(rows)) * fraction
            )
            features[f"{variant}/{half_life}/state"] = state * unit
            features[f"{variant}/{half_life}"] = at_leads
    for half_life in RESPONSE_HALF_LIVES[:2]:
        at_leads = features[f"{variant}/{half_life}"]
        features[f"{half_life}*cosine"] = 0.4 * at_leads * cosine
        features[f"{half_life}*sine"] = 0.4 * at_leads * sine
        features[f"{half_life}*volatility"] = 2 * at_leads * volatility
    return Design.from_features(features)
