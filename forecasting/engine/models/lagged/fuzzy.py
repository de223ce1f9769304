"""Sugeno inference with fixed memberships, and ANFIS, which learns them too."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from forecasting.engine.base import Progress, ProgressEvent, Refused
from forecasting.engine.evaluation.metrics import compute_mse
from forecasting.engine.models.lagged.base import LaggedModel
from forecasting.engine.models.lagged.design import Design
from forecasting.engine.models.lagged.fuzzy_system import (
    FuzzySystem,
    iter_hybrid_learning,
    partition_by_clusters,
    partition_by_grid,
)
from forecasting.engine.options import make_number_option
from forecasting.engine.periods import Floats, Ints

MAX_COLUMNS = 60
MAX_CONSEQUENTS = 1000
EARLY_STOPPING_PATIENCE = 20  # epochs without a better validation error that end the training


@dataclass(frozen=True)
class RuleBase:
    system: FuzzySystem  # in the units of the design
    weights: int
    errors: Mapping[str, list[float]]
    details: Mapping[str, Any]

    def predict(self, x: Floats) -> Floats:
        return self.system.predict(x)

    def state(self) -> dict[str, Any]:
        return {**vars(self), "system": [part.tolist() for part in self.system]}


@dataclass(frozen=True, kw_only=True)
class FuzzyModel(LaggedModel):
    inputs: tuple[str, ...] = ("T",)
    feedback_delays: str = "1:2"
    sets: int = make_number_option(2, 2, 7)  # for each column, on a grid
    most_rules: int = make_number_option(16, 2, 128)  # a grid with more gives way to clusters

    def __post_init__(self) -> None:
        super().__post_init__()
        columns = len(self.get_requested_layout("").taps[0])
        if columns > MAX_COLUMNS:
            raise Refused("too-many-columns", columns=columns, most=MAX_COLUMNS)
        if (count := min(self.sets**columns, self.most_rules) * (columns + 1)) > MAX_CONSEQUENTS:
            raise Refused("too-many-consequents", count=count, most=MAX_CONSEQUENTS)

    def restore_regressor(self, state: Any) -> RuleBase:
        return RuleBase(**{**state, "system": FuzzySystem(*map(np.array, state["system"]))})

    def _partition_inputs(self, x: Floats) -> tuple[str, Floats, Ints]:
        rows, columns = x.shape
        if self.sets**columns <= self.most_rules:
            return "grid", *partition_by_grid(x, self.sets)
        # A rule needs a few rows for each coefficient of its consequent.
        return "clusters", *partition_by_clusters(
            x, min(max(rows // (3 * (columns + 1)), 2), self.most_rules)
        )

    def _fit_rules(self, design: Design, epochs: int, progress: Progress) -> RuleBase:
        """Keeps the epoch with the least validation error, or without such rows the least training error."""
        x, y = design.select_rows("training")
        table = np.column_stack([x, y])
        mean, spread = table.mean(axis=0), table.std(axis=0)
        spread[spread < 1e-9] = 1
        standard = (table - mean) / spread
        partition, premises, rules = self._partition_inputs(standard[:, :-1])
        monitored = {
            name: rows for name in ("validation", "test") if len((rows := design.select_rows(name))[1])
        }
        errors: dict[str, list[float]] = {name: [] for name in ("training", *monitored)}
        criterion = errors.get("validation", errors["training"])
        learning = iter_hybrid_learning(standard[:, :-1], standard[:, -1], premises, rules)
        for epoch, (standardized_system, error) in enumerate(islice(learning, epochs)):
            system = standardized_system.rescale_units(mean, spread)
            errors["training"].append(float(error * spread[-1] ** 2))
            for name, (inputs, target) in monitored.items():
                errors[name].append(compute_mse(target, system.predict(inputs)))
            progress(
                ProgressEvent("training", epoch / epochs, {name: curve[-1] for name, curve in errors.items()})
            )
            if not epoch:
                first, best, best_epoch = system, system, 0
            elif criterion[-1] < criterion[best_epoch]:
                best, best_epoch = system, epoch
            elif "validation" in monitored and epoch - best_epoch >= EARLY_STOPPING_PATIENCE:
                break
        details = {
            "partition": partition,
            "ranges": [x.min(axis=0).tolist(), x.max(axis=0).tolist()],
            "shares": best.compute_shares(x).mean(axis=1).tolist(),
        }
        if epochs == 1:
            return RuleBase(best, best.consequents.size, {}, details)
        learning_details = {"best_epoch": best_epoch + 1, "first_premises": first.premises.tolist()}
        return RuleBase(best, best.consequents.size + premises.size, errors, details | learning_details)


@dataclass(frozen=True, kw_only=True)
class Sugeno(FuzzyModel):
    name = "sugeno"

    validation_share: float = 0.0
    test_share: float = 0.2

    def train_regressor(self, design: Design, progress: Progress) -> RuleBase:
        return self._fit_rules(design, 1, progress)


@dataclass(frozen=True, kw_only=True)
class Anfis(FuzzyModel):
    name = "anfis"

    max_epochs: int = make_number_option(100, 2, 5000)

    def train_regressor(self, design: Design, progress: Progress) -> RuleBase:
        return self._fit_rules(design, self.max_epochs, progress)
