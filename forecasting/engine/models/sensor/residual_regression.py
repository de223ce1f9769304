"""A regression on the model's residuals, which a station keeps only if its held-out error falls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecasting.engine.models.sensor.filters import Floats, Ints
from forecasting.engine.models.sensor.regression import Design, Penalties, PooledRidge
from forecasting.engine.models.sensor.sampling import TrainingSample
from forecasting.engine.models.sensor.settings import StepSettings
from forecasting.engine.models.sensor.training import (
    clip_residuals,
    compute_mean_weights,
    compute_prior_errors,
)

PENALTIES = Penalties(100, 600)
FOLD_DAYS = 45  # alternating blocks form two folds; several times the horizon, so that few targets overlap
FOLD_COUNT = 2
MIN_HELD_OUT_GAIN = 0.01  # share of the squared error
GAIN_PRIOR_DAYS = 200.0  # days of data at which a station's own gain counts as much as the network's


class Correction(NamedTuple):
    coefficients: Floats  # (features, curves)
    explained_variance: Floats  # (horizon,): held-out share of the squared error
    held_out_gain: float  # the same, over all leads


@dataclass
class ResidualRegression:
    """The training rows of a network, whose `residuals` (leads, origins) shrink with each correction."""

    samples: Sequence[TrainingSample]
    residuals: list[Floats]
    settings: StepSettings
    leads: Ints
    basis: Floats

    def fit_corrections(self, candidates: Mapping[int, tuple[Design, np.ndarray]]) -> dict[int, Correction]:
        """Fit `candidates`: by index of the sample, its design and a mask of its usable origins.

        Returns:
            By index, the corrections that held-out error supports. They are subtracted from `residuals`.
        """
        indices = [index for index, (_, is_usable) in candidates.items() if is_usable.any()]
        if not indices:
            return {}
        samples, designs = [self.samples[index] for index in indices], [candidates[i][0] for i in indices]
        targets = [np.where(candidates[index][1], self.residuals[index], np.nan) for index in indices]
        prior_errors = compute_prior_errors(self.settings, self.leads)
        lead_factors, sizes, weights = compute_mean_weights(samples, targets, prior_errors)
        weights = [w * candidates[index][1] for w, index in zip(weights, indices, strict=True)]
        working, basis = clip_residuals(targets, lead_factors, sizes), self.basis * lead_factors

        fold_steps = FOLD_DAYS * self.settings.steps_per_day
        folds = [sample.batch.periods // fold_steps % FOLD_COUNT for sample in samples]
        reductions = np.zeros((len(indices), len(self.leads)))
        for fold in range(FOLD_COUNT):
            fold_weights = [w * (own_folds != fold) for w, own_folds in zip(weights, folds, strict=True)]
            coefficients, _ = PooledRidge(designs, fold_weights, basis, PENALTIES).solve_step(working)
            for row, design in enumerate(designs):
                errors = working[row] - design.predict(coefficients[row], basis) * np.isfinite(targets[row])
                reductions[row] += (working[row] ** 2 - errors**2) @ (weights[row] * (folds[row] == fold))
        totals = np.stack([values**2 @ w for values, w in zip(working, weights, strict=True)]) + 1e-9
        days = np.array([self.samples[index].weights @ candidates[index][1] for index in indices])
        own_share, own_gains = (days / (days + GAIN_PRIOR_DAYS))[:, None], reductions / totals
        explained = own_share * own_gains + (1 - own_share) * reductions.sum(axis=0) / totals.sum(axis=0)
        is_supported = (explained.mean(axis=1) >= MIN_HELD_OUT_GAIN) & (own_gains.mean(axis=1) > 0)

        coefficients, _ = PooledRidge(designs, weights, basis, PENALTIES).solve_step(working)
        corrections = {}
        for row in np.flatnonzero(is_supported).tolist():
            index = indices[row]
            by_lead = np.interp(np.arange(1, self.leads[-1] + 1), self.leads, np.maximum(explained[row], 0))
            corrections[index] = Correction(coefficients[row], by_lead, float(explained[row].mean()))
            effect = designs[row].predict(coefficients[row], self.basis) * candidates[index][1]
            self.residuals[index] = self.residuals[index] - effect
        return corrections
