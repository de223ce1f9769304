"""Weighted ridge regression for all leads at once, pooled over stations and then shrunk for each.

The output at lead l is sum_k sum_j coefficients[k, j] * basis[l, j] * feature_k, so each feature's effect
is a smooth curve over leads. Station s minimizes, jointly with the pooled coefficients c0,

    sum_s (sum weights * residual**2 + station_penalty * |c_s - c0|**2) + pooled_penalty * |c0|**2.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from forecasting.engine.models.sensor.filters import Floats

# Features are of order 1. The limit bounds the leverage of an origin whose scale is near zero.
MAX_FEATURE = 30.0


class Penalties(NamedTuple):
    """Ridge penalties, in days of data with unit features."""

    pooled: float
    station: float


@dataclass(frozen=True)
class Design:
    """One station's regressors, in float32."""

    names: tuple[str, ...]
    by_origin: Floats  # (features, origins)
    by_lead: Floats  # (leads, features, origins)

    @classmethod
    def from_features(cls, features: Mapping[str, Floats]) -> Self:
        """Stack arrays of shape (origins,) or (leads, origins); there must be some of each."""
        by_origin = {name: values for name, values in features.items() if values.ndim == 1}
        by_lead = {name: values for name, values in features.items() if values.ndim == 2}
        arrays = (
            np.stack(list(by_origin.values()), dtype=np.float32),
            np.stack(list(by_lead.values()), axis=1, dtype=np.float32),
        )
        return cls((*by_origin, *by_lead), *(np.clip(a, -MAX_FEATURE, MAX_FEATURE, out=a) for a in arrays))

    def predict(self, coefficients: Floats, basis: Floats) -> Floats:
        """Return (leads, origins) from `coefficients` (features, curves) and `basis` (leads, curves)."""
        weights, split = (basis @ coefficients.T).astype(np.float32), len(self.by_origin)
        return weights[:, :split] @ self.by_origin + (weights[:, None, split:] @ self.by_lead)[:, 0]

    def compute_gradient(self, residuals: Floats, basis: Floats) -> Floats:
        """Return X'r, shape (features, curves), for finite `residuals` (leads, origins)."""
        residuals = residuals.astype(np.float32, copy=False)
        by_lead = (self.by_lead @ residuals[..., None])[..., 0]
        return np.concatenate([self.by_origin @ residuals.T, by_lead.T]) @ basis

    def compute_gram(self, weights: Floats, basis: Floats) -> Floats:
        """Return X'WX, square of size features * curves, for `weights` (origins,)."""
        (lead_count, curve_count), split, size = basis.shape, len(self.by_origin), len(self.names)
        roots = np.sqrt(weights, dtype=np.float32)
        by_origin, by_lead = self.by_origin * roots, self.by_lead * roots
        grams = np.empty((lead_count, size, size))
        grams[:, :split, :split] = by_origin @ by_origin.T
        cross = (by_lead.reshape(-1, len(weights)) @ by_origin.T).reshape(lead_count, -1, split)
        grams[:, split:, :split], grams[:, :split, split:] = cross, cross.mT
        grams[:, split:, split:] = by_lead @ by_lead.mT
        gram = np.tensordot(grams, basis[:, :, None] * basis[:, None, :], (0, 0))
        return gram.transpose(0, 2, 1, 3).reshape(size * curve_count, -1)


class PooledRidge:
    """The factorized normal equations of a network, for repeated steps on working residuals.

    The Gram matrix counts every lead of every origin. A missing target has a working residual of 0, which
    makes a step an EM iteration; a clipped residual makes it a Huber iteration.
    """

    def __init__(
        self, designs: Sequence[Design], weights: Sequence[Floats], basis: Floats, penalties: Penalties
    ) -> None:
        """`weights` holds an array (origins,) for each design, and `basis` is (leads, curves)."""
        self.designs, self.basis, self.penalty = designs, basis, penalties.station
        self.weights = [station_weights.astype(np.float32) for station_weights in weights]
        self.shape = (len(designs), len(designs[0].names), basis.shape[1])
        identity = np.eye(self.shape[1] * self.shape[2])
        if len(designs) == 1:
            # Eliminating c0 = pooled_share * c leaves one ridge system, which needs no inverse.
            self.pooled_share = penalties.station / (penalties.station + penalties.pooled)
            self.penalty = self.pooled_share * penalties.pooled
            self.system = designs[0].compute_gram(weights[0], basis) + self.penalty * identity
            return
        # With M = (X'WX + station_penalty I)^-1, eliminating c_s leaves one system for c0.
        self.inverses = np.stack(
            [
                np.linalg.inv(design.compute_gram(station_weights, basis) + self.penalty * identity)
                for design, station_weights in zip(designs, weights, strict=True)
            ]
        )
        information = self.penalty * (len(designs) * identity - self.penalty * self.inverses.sum(axis=0))
        self.pooled_inverse = np.linalg.inv(information + penalties.pooled * identity)

    def solve_step(self, residuals: Sequence[Floats], current: Floats | None = None) -> tuple[Floats, Floats]:
        """Fit the output of `current` (default: zeros) plus the finite `residuals`, each (leads, origins).

        Returns:
            The stations' coefficients (stations, features, curves), and the pooled ones (features, curves).
        """
        gradients = np.stack(
            [
                design.compute_gradient(station_residuals * weights, self.basis).ravel()
                for design, weights, station_residuals in zip(
                    self.designs, self.weights, residuals, strict=True
                )
            ]
        )
        start = np.zeros_like(gradients) if current is None else current.reshape(gradients.shape)
        if len(self.designs) == 1:
            solution = start[0] + np.linalg.solve(self.system, gradients[0] - self.penalty * start[0])
            return solution.reshape(self.shape), self.pooled_share * solution.reshape(self.shape[1:])
        unpooled = start + np.matvec(self.inverses, gradients - self.penalty * start)
        pooled = self.pooled_inverse @ (self.penalty * unpooled.sum(axis=0))
        coefficients = unpooled + self.penalty * (self.inverses @ pooled)
        return coefficients.reshape(self.shape), pooled.reshape(self.shape[1:])
