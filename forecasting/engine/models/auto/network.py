"""The pooled NARX: a linear path and a small hidden layer that correct the Kalman filter's forecast."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from forecasting.engine.models.auto.feature_batch import FeatureBatch, Singles
from forecasting.engine.models.auto.ridge import apply_coefficients, fit_ridge
from forecasting.engine.models.auto.training_set import TrainingSet
from forecasting.engine.network.estimator import Network
from forecasting.engine.periods import Bools, Floats, Frequency, Ints

MAX_HIDDEN_ROWS = 4000  # limit
# Empirical. Errors are in units of the expected error.
RIDGE_PENALTY = {Frequency.QUARTERLY: 70, Frequency.MONTHLY: 70}
NOISE_EXPONENT = 1.5  # a case's weight is its expected error to the minus this
MAX_INITIAL_TARGET = 5  # in the first fit, which gives Huber's weights
HUBER_THRESHOLD = 2.0
MAX_RESIDUAL = 2 * HUBER_THRESHOLD
HIDDEN_SETTINGS: dict[str, Any] = {"hidden": 4, "max_epochs": 10, "weight_decay": 10.0, "scaling": None}
SHARE_PRIOR_WEIGHT = 10  # shrinks the share of a correction whose weighted squares sum to little
MIN_BLOCKS = 3
MIN_HIDDEN_SHARE, MIN_INPUT_SHARE = 0.25, 0.03
# The hidden layer's inputs, besides the two parts of the linear path's output and the lead.
HIDDEN_FEATURES = ("delays/season", "delays/level")
HIDDEN_SPREAD = ("spread/season", "spread/zero")

type EpochCallback = Callable[[int, Mapping[str, float]], None]


@dataclass(frozen=True)
class PooledNetwork:
    names: list[str]
    linear: Singles  # leads by features
    hidden: Network | None = None
    hidden_share: float = 0
    input_share: float = 0

    @property
    def weight_count(self) -> int:
        return self.linear.size + (self.hidden.weights_.size if self.hidden else 0)

    def predict(self, batch: FeatureBatch) -> Floats:
        """The correction to `batch.base`, leads by cases, in scales."""
        endogenous, exogenous = self.compute_linear_parts(batch.stack_features(batch.features, self.names))
        if not (self.hidden and self.hidden_share):
            return endogenous + exogenous
        rows = _build_hidden_inputs(batch, endogenous, exogenous)
        correction = self.hidden.predict(rows.reshape(-1, rows.shape[-1])).reshape(endogenous.shape)
        return endogenous + exogenous + self.hidden_share * correction * batch.noise.T

    def compute_linear_parts(self, table: Singles) -> tuple[Floats, Floats]:
        """What the target's record and what the exogenous inputs contribute, each leads by cases."""
        mask = _is_exogenous(self.names)
        return apply_coefficients(self.linear * ~mask, table), apply_coefficients(self.linear * mask, table)

    def state(self) -> dict[str, Any]:
        """JSON values, for `from_state`."""
        return vars(self) | {"linear": self.linear.tolist(), "hidden": self.hidden and self.hidden.state()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        hidden = state["hidden"] and Network.from_state(state["hidden"])
        return cls(**{**state, "linear": np.array(state["linear"], np.float32), "hidden": hidden})


def train_networks(
    training_set: TrainingSet,
    basis: Floats,
    penalty: float,
    settings: Mapping[str, Any],
    on_epoch: EpochCallback,
) -> tuple[PooledNetwork, PooledNetwork]:
    """The network for forecasting, and the validation network, which never saw the held-out cases.

    The held-out errors stop the hidden layer's training and decide how much that layer and the inputs
    count. The linear path is then fitted again on every case. `basis` is from `build_lead_basis`,
    `penalty` is the ridge's, and `settings` are options of the hidden layer's `Network`.
    """
    batch, targets = training_set.batch, training_set.targets
    names, noise = list(batch.features), batch.noise.T
    table, penalties = batch.stack_features(batch.features, names), np.full(len(names), float(penalty))
    weights = training_set.weights / training_set.design_effect / noise**NOISE_EXPONENT / len(basis)
    # Huber's (1964) weights, from the residuals of a first fit to clipped targets.
    clipped = np.clip(targets, -MAX_INITIAL_TARGET * noise, MAX_INITIAL_TARGET * noise)
    first_fit = apply_coefficients(fit_ridge(table, clipped, weights, basis, penalties), table)
    weights *= HUBER_THRESHOLD / np.maximum(np.abs(targets - first_fit) / noise, HUBER_THRESHOLD)
    validation = PooledNetwork(
        names, fit_ridge(table, targets, weights * ~training_set.held_out, basis, penalties)
    )
    endogenous, exogenous = validation.compute_linear_parts(table)
    residuals = np.clip((targets - endogenous - exogenous) / noise, -MAX_RESIDUAL, MAX_RESIDUAL)
    held_out = np.flatnonzero(training_set.weights * training_set.held_out)
    # The inputs keep their weight unless removing them is shown to help.
    input_share = 1 - _estimate_share(
        -(exogenous / noise).ravel()[held_out], residuals, held_out, training_set
    )
    hidden_inputs = _build_hidden_inputs(batch, endogenous, exogenous)
    validation = _add_hidden_layer(validation, training_set, hidden_inputs, residuals, settings, on_epoch)

    penalties[_is_exogenous(names)] /= max(input_share, MIN_INPUT_SHARE) ** 2
    linear = fit_ridge(table, targets, weights, basis, penalties)
    return replace(validation, linear=linear, input_share=input_share), validation


def _add_hidden_layer(
    network: PooledNetwork,
    training_set: TrainingSet,
    inputs: Singles,
    residuals: Floats,
    settings: Mapping[str, Any],
    on_epoch: EpochCallback,
) -> PooledNetwork:
    random = np.random.default_rng(settings["seed"])
    training, validation = (
        _sample_rows(np.flatnonzero((training_set.weights > 0) & mask), random)
        for mask in (~training_set.held_out, training_set.held_out)
    )
    if not len(training):
        return network
    x, y, weights = inputs.reshape(residuals.size, -1), residuals.ravel(), training_set.weights.ravel()
    # A constant error of the past is no guide to the future: the filter's level has absorbed it.
    y = y - np.average(y, weights=weights)
    hidden = Network(**HIDDEN_SETTINGS, **settings).fit(
        x[training],
        y[training],
        sample_weight=weights[training],
        validation=(x[validation], y[validation]),
        on_epoch=on_epoch,
    )
    share = _estimate_share(hidden.predict(x[validation]), y, validation, training_set)
    return replace(network, hidden=hidden, hidden_share=max(share, MIN_HIDDEN_SHARE))


def _sample_rows(rows: Ints, random: np.random.Generator) -> Ints:
    return rows if len(rows) <= MAX_HIDDEN_ROWS else random.choice(rows, MAX_HIDDEN_ROWS, replace=False)


def _estimate_share(change: Floats, residuals: Floats, rows: Ints, training_set: TrainingSet) -> float:
    """How much of a change to some held-out forecasts, from 0 to 1, their residuals support.

    It is the slope of the residuals on the change less its standard error, with a block as one draw.
    """
    blocks = np.unique(training_set.blocks[rows % len(training_set.blocks)], return_inverse=True)[1]
    weighted = change * training_set.weights.ravel()[rows]
    gains = np.bincount(blocks, weighted * residuals.ravel()[rows])
    if len(gains) < MIN_BLOCKS:
        return 0
    standard_error = gains.std(ddof=1) * np.sqrt(len(gains))
    return float(np.clip((gains.sum() - standard_error) / (weighted @ change + SHARE_PRIOR_WEIGHT), 0, 1))


def _is_exogenous(names: list[str]) -> Bools:
    return np.array([name.startswith("inputs/") for name in names], dtype=bool)


def _build_hidden_inputs(batch: FeatureBatch, endogenous: Floats, exogenous: Floats) -> Singles:
    """Leads by cases by the hidden layer's inputs, which like its output are in expected errors."""
    signals = {name: batch.features[name] for name in HIDDEN_FEATURES if name in batch.features}
    signals |= {"endogenous": endogenous.T, "exogenous": exogenous.T}
    inputs = {name: signal / batch.noise for name, signal in signals.items()}
    inputs |= {name: batch.spread[name] for name in HIDDEN_SPREAD if name in batch.spread}
    inputs["lead"] = 1 / np.sqrt(np.arange(1, len(endogenous) + 1))[None]
    return np.ascontiguousarray(batch.stack_features(inputs, list(inputs)).transpose(0, 2, 1))
