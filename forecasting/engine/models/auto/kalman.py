"""Kalman filters that track each station's level, seasonal cycle and transient anomalies.

    y = level + harmonics of the year + slow anomaly + fast anomaly + noise

The level and the harmonics drift as random walks, and the anomalies decay. Variances are relative to
the noise's, so one filter suits any unit. Row t of every result depends on rows 0 to t alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecasting.engine.decay import compute_decayed_sum
from forecasting.engine.models.auto.smoothing import EPSILON, TINY
from forecasting.engine.periods import Bools, Floats

STATION_CHUNK_SIZE = 128  # limit
LEVEL_VARIANCE = 1e4  # a diffuse prior
# Empirical.
HARMONICS = np.arange(1.0, 5)
ANOMALY_HALF_LIVES = np.array([1, 0.1])  # in years
WARM_UP = 6  # values before a station's errors count
HUBER_THRESHOLD = 2.0  # an error beyond this many mean errors is down-weighted (Huber 1964)
ERROR_HALF_LIFE = 3  # in years of observed rows, for that mean error
# The prior variance of each harmonic, and its drift in a year, for a `detail` of 1.
CYCLE_VARIANCE = np.where(HARMONICS == 1, 20, 0.3 * HARMONICS**-3)
CYCLE_DRIFT = np.where(HARMONICS == 1, 0.012, 0.006 * HARMONICS**-3)
# An error counts in full up to these predicted variances: in the output, and in the filter's mean error.
RELIABLE_VARIANCE, RELIABLE_VARIANCE_RATIO = 2.5, 3
TEMPERING = 0.2  # a station's errors are not independent, so each counts as a fifth of one
LIKELIHOOD_HALF_LIFE = 10  # in years

CYCLE_STATE_COUNT = 1 + 2 * len(HARMONICS)  # the states before the two anomalies


class FilterHyperparameters(NamedTuple):
    """Variances of one filter, relative to the noise's."""

    drift: float  # of the level, in a year
    slow: float  # of the slow anomaly
    fast: float  # of the fast anomaly
    detail: float  # the factor on the harmonics above the first


# Empirical.
DEFAULT_FILTER = FilterHyperparameters(0.025, 0.1, 0.2, 0.3)
FILTER_BANK = (
    FilterHyperparameters(0.004, 0.03, 0.1, 0.3),  # nearly stationary
    DEFAULT_FILTER,
    FilterHyperparameters(0.02, 0.1, 0.2, 5),  # sharp seasons, as in a lake that stratifies
    FilterHyperparameters(0.15, 0.3, 0.5, 1),  # fast drift
)


@dataclass(frozen=True)
class FilterOutput:
    states: Floats  # rows by stations by states, after the row's value
    errors: Floats  # rows by stations: the value less its forecast from the row before, else NaN
    reliability: Floats  # rows by stations: 1 for a converged filter, near 0 for an unseen season


def build_harmonic_basis(years: Floats) -> Floats:
    """[1, cos(2 pi k t), sin(2 pi k t)] for k in HARMONICS and each time t in `years`, along a new axis."""
    angle = 2 * np.pi * years[..., None] * HARMONICS
    return np.concatenate([np.ones((*years.shape, 1)), np.cos(angle), np.sin(angle)], axis=-1)


def run_kalman_filters(
    y: Floats, years: Floats, per_year: int, filters: Sequence[FilterHyperparameters]
) -> FilterOutput:
    """Run each of `filters` (Kalman 1960) over `y`, and mix them by their likelihood at each station.

    `y` is rows by stations with gaps as NaN, `years` the time of each row, and `per_year` the rows in
    a year. States and errors are in the unit of `y`.
    """
    output = FilterOutput(np.empty((*y.shape, CYCLE_STATE_COUNT + 2)), np.empty(y.shape), np.empty(y.shape))
    for first in range(0, y.shape[1], STATION_CHUNK_SIZE):
        chunk = slice(first, first + STATION_CHUNK_SIZE)
        is_observed = np.isfinite(y[:, chunk])
        is_warm = is_observed & (is_observed.cumsum(axis=0) > WARM_UP)
        states, errors, variances = _filter_chunk(y[:, chunk], is_warm, years, per_year, np.array(filters).T)
        weights = _compute_mixture_weights(errors, variances, is_warm, per_year)
        output.states[:, chunk] = np.einsum("tnks,tks->tsn", states, weights)
        prior_weights = np.concatenate([weights[:1], weights[:-1]])
        output.errors[:, chunk] = np.where(is_observed, (errors * prior_weights).sum(axis=1), np.nan)
        output.reliability[:, chunk] = is_observed * np.minimum(1, RELIABLE_VARIANCE / variances[:, 0])
    return output


def _filter_chunk(
    y: Floats, is_warm: Bools, years: Floats, per_year: int, hyperparameters: Floats
) -> tuple[Floats, Floats, Floats]:
    """States, errors and the errors' variances, each with filters by stations as its last axes."""
    drift, slow, fast, detail = hyperparameters
    total, state_count = 1 + slow + fast, CYCLE_STATE_COUNT + 2
    decay = np.exp2(-1 / (per_year * ANOMALY_HALF_LIVES[:, None, None]))
    factors = total * np.where(HARMONICS[:, None] == 1, 1, detail)
    cycle, change = (np.tile(prior[:, None] * factors, (2, 1)) for prior in (CYCLE_VARIANCE, CYCLE_DRIFT))
    process_noise = np.vstack([drift / per_year, change / per_year, slow, fast])[..., None]
    process_noise[CYCLE_STATE_COUNT:] *= 1 - decay**2

    shape = (len(drift), y.shape[1])
    state, covariance = np.zeros((state_count, *shape)), np.zeros((state_count, state_count, *shape))
    diagonal = covariance.reshape(state_count**2, *shape)[:: state_count + 1]
    diagonal[:] = np.vstack([LEVEL_VARIANCE * total, cycle, slow, fast])[..., None]
    is_observed = np.isfinite(y)
    first = np.nan_to_num(y[is_observed.argmax(axis=0), np.arange(y.shape[1])])
    values = np.where(is_observed, y - first, 0)
    design = np.column_stack([build_harmonic_basis(years), np.ones((len(y), 2))])

    states, (errors, variances) = np.empty((len(y), state_count, *shape)), np.empty((2, len(y), *shape))
    error_sum, count = np.zeros(shape), np.full(shape, EPSILON)
    error_decay = np.exp2(-1 / (ERROR_HALF_LIFE * per_year))
    for row, h in enumerate(design):
        state[CYCLE_STATE_COUNT:] *= decay
        covariance[CYCLE_STATE_COUNT:] *= decay[:, None]
        covariance[:, CYCLE_STATE_COUNT:] *= decay
        diagonal += process_noise
        cross_covariance = (h @ covariance.reshape(state_count, -1)).reshape(state.shape)
        variances[row] = variance = (h @ cross_covariance.reshape(state_count, -1)).reshape(shape) + 1
        errors[row] = error = values[row] - (h @ state.reshape(state_count, -1)).reshape(shape)
        absolute_error = np.abs(error) / np.sqrt(variance) + TINY
        threshold = HUBER_THRESHOLD * error_sum / count
        weight = np.where(is_warm[row], np.minimum(1, threshold / absolute_error), is_observed[row])
        gain = cross_covariance * (weight / variance)
        state += gain * error
        covariance -= gain[:, None] * cross_covariance
        states[row] = state
        # The first errors of a diffuse filter say little about the noise.
        reliability = is_observed[row] * np.minimum(1, RELIABLE_VARIANCE_RATIO * total[:, None] / variance)
        row_decay = np.where(is_observed[row], error_decay, 1)
        error_sum, count = (
            row_decay * error_sum + reliability * absolute_error,
            row_decay * count + reliability,
        )
    states[:, 0] += first
    return states, errors, variances


def _compute_mixture_weights(errors: Floats, variances: Floats, is_warm: Bools, per_year: int) -> Floats:
    """Each filter's tempered Laplace likelihood over the last decades, as a share of the sum."""
    mask, half_life = is_warm[:, None].astype(float), LIKELIHOOD_HALF_LIFE * per_year
    count = compute_decayed_sum(mask, half_life, axis=0)
    standardized = mask * np.abs(errors) / np.sqrt(variances)
    scale = compute_decayed_sum(standardized, half_life, axis=0) / (count + TINY)
    log_likelihood = (
        -count * np.log(scale + TINY) - compute_decayed_sum(mask * np.log(variances), half_life, axis=0) / 2
    )
    weights = np.exp(TEMPERING * (log_likelihood - log_likelihood.max(axis=1, keepdims=True)))
    return weights / weights.sum(axis=1, keepdims=True)
