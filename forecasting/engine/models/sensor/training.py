"""The three regressions of the sensor model: the mean, the size of its error, and the error's shape."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecasting.engine.base import QUANTILE_LEVELS
from forecasting.engine.models.sensor.filters import Floats, Ints, fill_gaps
from forecasting.engine.models.sensor.regression import PooledRidge
from forecasting.engine.models.sensor.sampling import TrainingSample
from forecasting.engine.models.sensor.settings import StepSettings

ITERATION_COUNT = 2  # a third gave no gain
HUBER_LIMIT = 3.0  # in mean absolute errors; 1.5 to 8 score alike
# An origin's weight is (scale / long-term scale)**exponent: 0 is efficient for the coefficients, and 2
# minimizes the training error in the target's unit. 0.5 to 1.5 score alike.
SCALE_WEIGHT_EXPONENT = 0.75
MAX_SPREAD_RESIDUAL = 5.0  # limits one outlier's effect on the error scale
MAX_LOG_SPREAD = 3.0
# Days of data at which a record's own estimate counts as much as its prior.
ERROR_PRIOR_DAYS = 2.0
STATION_SHAPE_PRIOR_DAYS = 300.0
POOLED_SHAPE_PRIOR_DAYS = 60.0
# Student's t with 4 degrees of freedom, whose mean absolute value is 1.
PRIOR_QUANTILES = np.array([-2.132, -1.533, -0.741, 0.0, 0.741, 1.533, 2.132])
# Indices of the levels that get a quantile regression, and that distribution's density there.
SKEW_LEVELS = ((1, 0.12), (3, 0.375), (5, 0.12))
# How each of QUANTILE_LEVELS follows those three: linear in PRIOR_QUANTILES.
SKEW_INTERPOLATION = np.array(
    [[1.39, -0.39, 0], [1, 0, 0], [0.48, 0.52, 0], [0, 1, 0], [0, 0.52, 0.48], [0, 0, 1], [0, -0.39, 1.39]]
)


@dataclass(frozen=True)
class Coefficients:
    """One station's parameters, or the network's for a station with no training rows."""

    mean: Floats  # (mean features, curves)
    spread: Floats  # (spread features, curves)
    skew: Floats  # (3 or 0, spread features, curves)
    quantiles: Floats  # (QUANTILE_LEVELS,): of the error over its predicted mean absolute size


@dataclass(frozen=True)
class TrainingResult:
    stations: list[Coefficients]  # in the order of the samples
    pooled: Coefficients
    typical_errors: Floats  # (leads,): mean absolute error in scales
    residuals: list[Floats]  # each (leads, origins), in scales


def compute_prior_errors(settings: StepSettings, leads: Ints) -> Floats:
    """Return the untrained mean absolute error at `leads`, in scales."""
    return settings.prior_error * leads**settings.prior_error_exponent


def compute_spread(log_spread: Floats, typical_errors: Floats) -> Floats:
    """Return mean absolute errors (leads, origins), in scales, from the spread regression's output."""
    return np.exp(np.clip(log_spread, -MAX_LOG_SPREAD, MAX_LOG_SPREAD)) * typical_errors[:, None].astype(
        np.float32
    )


def train_coefficients(
    samples: Sequence[TrainingSample], settings: StepSettings, leads: Ints, basis: Floats
) -> TrainingResult:
    """Fit all three regressions on `samples`, for `leads` (steps) with `basis` (leads, curves)."""
    prior_errors = compute_prior_errors(settings, leads)
    mean, pooled_mean, residuals = _fit_mean(samples, settings, basis, prior_errors)
    typical_errors = _estimate_typical_errors(samples, residuals, prior_errors)

    # Fisher scoring of a gamma regression with a log link, whose working residual is |error| / spread - 1.
    designs, weights = (
        [sample.batch.spread_design for sample in samples],
        [sample.weights for sample in samples],
    )
    ridge = PooledRidge(designs, weights, basis, settings.spread_penalties)
    spread: Floats = np.zeros(ridge.shape)
    errors = [residual / typical_errors[:, None].astype(np.float32) for residual in residuals]
    for _ in range(ITERATION_COUNT):
        working = [np.minimum(fill_gaps(np.abs(error) - 1), MAX_SPREAD_RESIDUAL) for error in errors]
        spread, pooled_spread = ridge.solve_step(working, spread)
        errors = [
            residual / compute_spread(design.predict(coefficients, basis), typical_errors)
            for residual, design, coefficients in zip(residuals, designs, spread, strict=True)
        ]

    quantiles, pooled_quantiles = _estimate_quantiles(errors, weights)
    skew: Floats = np.zeros((0, *ridge.shape))
    pooled_skew: Floats = np.zeros((0, *ridge.shape[1:]))
    if settings.skew_penalties is not None:
        ridge = PooledRidge(designs, weights, basis, settings.skew_penalties)
        skew, pooled_skew = _fit_skew(ridge, errors, quantiles)
    return TrainingResult(
        [
            Coefficients(mean[index], spread[index], skew[:, index], quantiles[index])
            for index in range(len(samples))
        ],
        Coefficients(pooled_mean, pooled_spread, pooled_skew, pooled_quantiles),
        typical_errors,
        residuals,
    )


def compute_mean_weights(
    samples: Sequence[TrainingSample], targets: Sequence[Floats], prior_errors: Floats
) -> tuple[Floats, list[float], list[Floats]]:
    """Standardize a regression on `targets`, so that neither a lead nor a station dominates it.

    Returns:
        Lead factors (leads, 1), each station's mean absolute target after them, and its origin weights.
    """
    typical_errors = _estimate_typical_errors(samples, targets, prior_errors)
    lead_factors = (typical_errors[-1] / typical_errors)[:, None].astype(np.float32)
    # The floor keeps a constant series from getting an unbounded weight.
    sizes = [
        max(float(np.nanmean(np.abs(target * lead_factors))), 0.2 * prior_errors[-1]) for target in targets
    ]
    weights = [
        sample.weights
        * (sample.batch.scale / sample.batch.long_term_scale) ** SCALE_WEIGHT_EXPONENT
        / size**2
        for sample, size in zip(samples, sizes, strict=True)
    ]
    return lead_factors, sizes, weights


def clip_residuals(residuals: Sequence[Floats], lead_factors: Floats, sizes: Sequence[float]) -> list[Floats]:
    """Return Huber working residuals, each (leads, origins), with 0 for a missing target."""
    return [
        np.clip(fill_gaps(residual) * lead_factors, -HUBER_LIMIT * size, HUBER_LIMIT * size)
        for residual, size in zip(residuals, sizes, strict=True)
    ]


def _fit_mean(
    samples: Sequence[TrainingSample], settings: StepSettings, basis: Floats, prior_errors: Floats
) -> tuple[Floats, Floats, list[Floats]]:
    """Return the stations' coefficients, the pooled ones and the residuals of a Huber regression."""
    residuals = [sample.targets for sample in samples]
    lead_factors, sizes, weights = compute_mean_weights(samples, residuals, prior_errors)
    designs = [sample.batch.mean_design for sample in samples]
    ridge = PooledRidge(designs, weights, basis * lead_factors, settings.mean_penalties)
    coefficients: Floats = np.zeros(ridge.shape)
    for _ in range(ITERATION_COUNT):
        coefficients, pooled = ridge.solve_step(clip_residuals(residuals, lead_factors, sizes), coefficients)
        residuals = [
            sample.targets - sample.batch.mean_design.predict(station_coefficients, basis)
            for sample, station_coefficients in zip(samples, coefficients, strict=True)
        ]
    return coefficients, pooled, residuals


def _estimate_typical_errors(
    samples: Sequence[TrainingSample], residuals: Sequence[Floats], prior_errors: Floats
) -> Floats:
    """Return each lead's mean absolute residual over the network, shrunk toward `prior_errors`."""
    sums, counts = ERROR_PRIOR_DAYS * prior_errors, np.full(len(prior_errors), ERROR_PRIOR_DAYS)
    for sample, residual in zip(samples, residuals, strict=True):
        sums += np.minimum(fill_gaps(np.abs(residual)), 10 * prior_errors[-1]) @ sample.weights
        counts += np.isfinite(residual) @ sample.weights
    return sums / counts


def _estimate_quantiles(errors: Sequence[Floats], weights: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Return quantiles of standardized `errors`: (stations, levels), shrunk to the pooled (levels,)."""
    ordered = [np.sort(error[np.isfinite(error)]) for error in errors]
    quantiles = np.stack([values[(QUANTILE_LEVELS * len(values)).astype(int)] for values in ordered])
    days = np.array([station_weights.sum() for station_weights in weights])[:, None]
    pooled = (days * quantiles).sum(axis=0) + POOLED_SHAPE_PRIOR_DAYS * PRIOR_QUANTILES
    pooled /= days.sum() + POOLED_SHAPE_PRIOR_DAYS
    return (days * quantiles + STATION_SHAPE_PRIOR_DAYS * pooled) / (days + STATION_SHAPE_PRIOR_DAYS), pooled


def _fit_skew(ridge: PooledRidge, errors: Sequence[Floats], quantiles: Floats) -> tuple[Floats, Floats]:
    """Take one Newton step of each quantile regression: regress (level - [error < quantile]) / density."""
    solutions = [
        ridge.solve_step(
            [
                np.isfinite(error) * (QUANTILE_LEVELS[index] - (error < quantile)) / density
                for error, quantile in zip(errors, quantiles[:, index], strict=True)
            ]
        )
        for index, density in SKEW_LEVELS
    ]
    return np.stack([stations for stations, _ in solutions]), np.stack([pooled for _, pooled in solutions])
