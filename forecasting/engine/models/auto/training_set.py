"""The past cases that a fit learns from."""

from dataclasses import dataclass

import numpy as np

from forecasting.engine.models.auto.feature_batch import FeatureBatch
from forecasting.engine.models.auto.features import FeatureBuilder
from forecasting.engine.models.auto.smoothing import EPSILON
from forecasting.engine.periods import Bools, Floats, Frequency, Ints

MAX_CASES = 6000  # limit
MAX_FORECASTS = 100_000  # limit on cases times leads
# Empirical.
CASE_HALF_LIFE = 10  # in years
# One block in HOLD_OUT_INTERVAL is held out. A block, in periods, outlasts the errors' autocorrelation.
BLOCK_LENGTH = {Frequency.QUARTERLY: 5, Frequency.MONTHLY: 15}
HOLD_OUT_INTERVAL = 4
MAX_CORRELATED_ERROR = 3  # in expected errors


@dataclass(frozen=True)
class TrainingSet:
    """Arrays are leads by cases. A lead that was not observed has a weight of 0."""

    batch: FeatureBatch
    targets: Floats  # the observed value less the base, in scales
    weights: Floats
    design_effect: Floats  # for each case
    blocks: Ints  # for each case, the block of time that its origin lies in

    @property
    def held_out(self) -> Bools:
        return is_held_out(self.blocks)


def draw_training_set(builder: FeatureBuilder, until: int, horizon: int, seed: int) -> TrainingSet | None:
    """A sample of the cases known at period `until`, recent ones the likeliest. None if there is none."""
    panel = builder.panel.truncate_after(until)
    rows, columns = np.nonzero(np.isfinite(panel.y))
    # An origin is the period before a value, so that lead 1 is always observed.
    origins = panel.start + rows - 1
    usable = origins >= builder.first_origins[columns]
    origins, columns = origins[usable], columns[usable]
    if not len(origins):
        return None
    weights = np.exp2((origins - origins.max()) / panel.frequency.per_year / CASE_HALF_LIFE)
    probabilities = np.minimum(1, weights * min(MAX_CASES, MAX_FORECASTS / horizon) / weights.sum())
    selected = np.random.default_rng(seed).random(len(origins)) < probabilities
    origins, columns, weights = origins[selected], columns[selected], (weights / probabilities)[selected]

    batch = builder.build_batch(columns, origins, horizon)
    observed = builder.transform.transform_values(panel.get_following_values(columns, origins, horizon))
    targets = ((observed - batch.base) / batch.scale).T
    is_usable = np.isfinite(targets) & batch.has_history & (batch.maturity.T > 0)
    if not is_usable.any():
        return None
    weights = is_usable * weights / max(weights.mean(), 1) * batch.maturity.T
    targets = np.where(is_usable, targets, 0)
    design_effect = _compute_design_effect(targets[0] / batch.noise[:, 0], origins - origins.min())
    return TrainingSet(batch, targets, weights, design_effect, origins // BLOCK_LENGTH[panel.frequency])


def is_held_out(blocks: Ints) -> Bools:
    """For each block number, whether its cases are kept for validation."""
    return blocks % HOLD_OUT_INTERVAL == 0


def _compute_design_effect(errors: Floats, dates: Ints) -> Floats:
    """Kish's 1 + (n - 1) rho for each case, with n cases on its date and their errors' correlation rho."""
    errors, counts = np.clip(errors, -MAX_CORRELATED_ERROR, MAX_CORRELATED_ERROR), np.bincount(dates)
    cross_products = (np.bincount(dates, errors) ** 2).sum() - errors @ errors
    correlation = cross_products / ((counts * (counts - 1)).sum() * np.mean(errors**2) + EPSILON)
    return 1 + (counts[dates] - 1) * np.clip(correlation, 0, 1)
