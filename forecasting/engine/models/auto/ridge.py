"""Ridge regression for all leads at once, with coefficients that change smoothly from lead to lead."""

import numpy as np

from forecasting.engine.models.auto.feature_batch import Singles
from forecasting.engine.periods import Floats, Frequency

# Empirical. A coefficient is a sum of decays with the lead. Each is (time constant in periods, prior size).
DECAYS = {
    Frequency.QUARTERLY: ((15, 1), (1.5, 0.7), (0.5, 0.7)),
    Frequency.MONTHLY: ((45, 1), (4, 0.7), (1, 0.7)),
}


def build_lead_basis(frequency: Frequency, horizon: int) -> Floats:
    """Leads by decays: size * exp(-(lead - 1) / time constant)."""
    constants, sizes = np.array(DECAYS[frequency]).T
    return sizes * np.exp(-np.arange(horizon)[:, None] / constants)


def fit_ridge(table: Singles, y: Floats, weights: Floats, basis: Floats, penalties: Floats) -> Singles:
    """The coefficients basis @ B (leads by features) that minimise sum(weights e²) + sum(penalties B²).

    `table` is leads by features by cases, `y` and `weights` are leads by cases, `basis` is leads by
    decays, and `penalties` has one value for each feature (Hoerl and Kennard 1970).
    """
    weighted = table * weights.astype(np.float32)[:, None]
    grams, moments = weighted @ table.transpose(0, 2, 1), (weighted @ y.astype(np.float32)[..., None])[..., 0]
    size = basis.shape[1] * len(penalties)
    system = np.tensordot(basis[:, :, None] * basis[:, None], grams, (0, 0)).transpose(0, 2, 1, 3)
    damped = system.reshape(size, size) + np.diag(np.tile(penalties, basis.shape[1]))
    solution = np.linalg.solve(damped, (basis.T @ moments).ravel())
    return (basis @ solution.reshape(basis.shape[1], -1)).astype(np.float32)


def apply_coefficients(coefficients: Singles, table: Singles) -> Floats:
    """Leads by cases, for as many leads as `table` (leads by features by cases) has."""
    return (coefficients[: len(table), None] @ table)[:, 0].astype(float)
