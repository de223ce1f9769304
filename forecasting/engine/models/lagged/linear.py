"""What autoregression and multiple regression share: a linear equation, and the columns it can use."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from forecasting.engine.models.lagged.base import LaggedModel
from forecasting.engine.periods import Floats, Ints

MAX_TERMS = 200


@dataclass(frozen=True)
class Equation:
    coefficients: Floats  # one for each column of the design, with the constant last
    weights: int
    details: Mapping[str, Any]
    errors: Mapping[str, list[float]] = field(default_factory=dict)

    def predict(self, x: Floats) -> Floats:
        return x @ self.coefficients[:-1] + self.coefficients[-1]

    def state(self) -> dict[str, Any]:
        return {"coefficients": self.coefficients.tolist(), "weights": self.weights, "details": self.details}


@dataclass(frozen=True, kw_only=True)
class LinearModel(LaggedModel):
    # Least squares has no epochs to stop, so it needs no validation rows.
    validation_share: float = 0.0
    test_share: float = 0.2

    def restore_regressor(self, state: Any) -> Equation:
        return Equation(np.array(state["coefficients"]), state["weights"], state["details"])


def compute_qr_triangle(table: Floats) -> Floats:
    """R of the QR decomposition, which holds the least squares of each column on those before it."""
    return np.asarray(np.linalg.qr(table, mode="r"))


def get_max_terms(rows: int) -> int:
    """Besides the constant. With fewer than two rows for a term, its test or criterion means little."""
    return min(max(rows // 2 - 1, 0), MAX_TERMS)


def select_independent_columns(x: Floats, preferred: Ints) -> Ints:
    """The first of the `preferred` columns that the rows can carry, less those that earlier ones imply."""
    columns = preferred[np.ptp(x, axis=0)[preferred] > 1e-9][: get_max_terms(len(x))]
    centred = x[:, columns] - x[:, columns].mean(axis=0)
    novelty = np.abs(compute_qr_triangle(centred).diagonal()) / np.linalg.norm(centred, axis=0)
    return columns[novelty > 1e-5]
