"""The rows that a regressor learns from, and what it must provide."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from forecasting.engine.base import SUBSETS
from forecasting.engine.models.lagged.layout import Layout
from forecasting.engine.periods import Floats, Frequency, Ints


@dataclass(frozen=True)
class Design:
    """One row for each observed period, in time order, with no NaN. `layout.columns` names the columns."""

    layout: Layout
    frequency: Frequency
    periods: Ints
    x: Floats
    y: Floats
    subset: Ints  # for each row, an index into SUBSETS

    def select_rows(self, *subsets: str) -> tuple[Floats, Floats]:
        """The x and y of these subsets. Only "training" is sure to have rows."""
        mask = np.array([name in subsets for name in SUBSETS])[self.subset]
        return self.x[mask], self.y[mask]


class Regressor(Protocol):
    """A family's trained map from a row of the design matrix to the target."""

    @property
    def weights(self) -> int: ...

    @property
    def errors(self) -> Mapping[str, list[float]]:
        """By subset, the mean squared error of each epoch. Empty without epochs."""

    @property
    def details(self) -> Mapping[str, Any]:
        """JSON values that are particular to the family, for its page."""

    def predict(self, x: Floats) -> Floats:
        """One value for each row of `x` (rows by columns), in the unit of `Design.y`."""

    def state(self) -> Any:
        """JSON values, from which the family's `restore_regressor` makes one that predicts the same."""


def split_rows(rows: int, validation: float, test: float, seed: int | None) -> Ints:
    """Each row's index into SUBSETS: in time order, or at random with a seed."""
    held_out_counts = [round(rows * validation), round(rows * test)]
    subset = np.repeat(np.arange(3), [rows - sum(held_out_counts), *held_out_counts])
    return subset if seed is None else np.random.default_rng(seed).permutation(subset)
