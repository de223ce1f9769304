"""How far observations fall from the forecast: a model of the errors' size, and their pooled shape."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from forecasting.engine.base import QUANTILE_LEVELS
from forecasting.engine.models.auto.feature_batch import FeatureBatch, Singles
from forecasting.engine.models.auto.ridge import apply_coefficients, fit_ridge
from forecasting.engine.models.auto.training_set import TrainingSet
from forecasting.engine.periods import Floats

MAX_ERRORS = 20_000  # limit
# The mean of a skewed parameter is the mean over the quantiles at these equally likely levels.
MEAN_LEVELS = (np.arange(20) + 0.5) / 20
# Empirical.
RIDGE_PENALTY = 10.0
INTERCEPT_FEATURE = 2.0  # above 1, so that the intercept is penalised less than the other coefficients
SCORING_ITERATIONS = 3
MAX_RELATIVE_ERROR = 5  # in expected errors
MAX_LOG_FACTOR = 2.5
PRIOR_ERROR_COUNT = 30  # the weight of the logistic shape against the observed one
OUT_OF_SAMPLE_FACTOR = 1.05  # future errors are a little larger than those that the fit has seen


@dataclass(frozen=True)
class ErrorScaleModel:
    names: list[str]
    coefficients: Singles  # leads by features, for the logarithm of the size
    quantiles: Floats  # at LEVELS, in expected absolute errors
    mean_quantiles: Floats  # the same at MEAN_LEVELS

    @classmethod
    def from_prior(cls, horizon: int) -> Self:
        """The untrained model: the batch's own `noise`, with logistic errors."""
        return cls(
            [],
            np.zeros((horizon, 1), np.float32),
            *map(_compute_logistic_quantiles, (QUANTILE_LEVELS, MEAN_LEVELS)),
        )

    @classmethod
    def from_residuals(cls, training_set: TrainingSet, residuals: Floats, basis: Floats) -> Self:
        """A gamma regression of |residuals| with a logarithmic link, by Fisher scoring.

        `residuals` is leads by cases, in scales, and `basis` is from `build_lead_basis`.
        """
        batch, names = training_set.batch, list(training_set.batch.spread)
        table, weights = _stack_features(batch, names), training_set.weights / len(basis)
        relative, logs = residuals / batch.noise.T, np.zeros(residuals.shape)
        for _ in range(SCORING_ITERATIONS):
            working = logs + np.minimum(np.abs(relative) * np.exp(-logs), MAX_RELATIVE_ERROR) - 1
            coefficients = fit_ridge(table, working, weights, basis, np.full(len(names) + 1, RIDGE_PENALTY))
            logs = _compute_log_factors(coefficients, table)

        indices = np.flatnonzero(weights)
        indices = indices[:: len(indices) // MAX_ERRORS + 1]
        errors, error_weights = (relative * np.exp(-logs)).ravel()[indices], weights.ravel()[indices]
        # The shape is kept and the past's bias is not, because the filter's level has absorbed it.
        errors -= np.average(np.clip(errors, -MAX_RELATIVE_ERROR, MAX_RELATIVE_ERROR), weights=error_weights)
        order = np.argsort(errors)
        ranks, share = error_weights[order].cumsum(), weights.sum() / (weights.sum() + PRIOR_ERROR_COUNT)
        quantiles, mean_quantiles = (
            share * np.interp(levels * ranks[-1], ranks, errors[order])
            + (1 - share) * _compute_logistic_quantiles(levels)
            for levels in (QUANTILE_LEVELS, MEAN_LEVELS)
        )
        return cls(names, coefficients, quantiles * OUT_OF_SAMPLE_FACTOR, mean_quantiles)

    def predict_size(self, batch: FeatureBatch) -> Floats:
        """The expected absolute error, cases by leads, in scales."""
        return (
            batch.noise
            * np.exp(_compute_log_factors(self.coefficients, _stack_features(batch, self.names))).T
        )

    def state(self) -> dict[str, Any]:
        """JSON values, for `from_state`."""
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        coefficients = np.array(state["coefficients"], np.float32)
        return cls(
            state["names"], coefficients, np.array(state["quantiles"]), np.array(state["mean_quantiles"])
        )


def _compute_logistic_quantiles(levels: Floats) -> Floats:
    """Of the logistic distribution with a mean absolute value of 1."""
    return np.log(levels / (1 - levels)) / np.log(4)


def _stack_features(batch: FeatureBatch, names: list[str]) -> Singles:
    intercept = {"intercept": np.full((1, 1), INTERCEPT_FEATURE)}
    return batch.stack_features(batch.spread | intercept, [*names, *intercept])


def _compute_log_factors(coefficients: Singles, table: Singles) -> Floats:
    return np.clip(apply_coefficients(coefficients, table), -MAX_LOG_FACTOR, MAX_LOG_FACTOR)
