"""What the lagged families share. A family adds options, `train_regressor` and `restore_regressor`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from forecasting.engine.base import (
    SUBSETS,
    FitSummary,
    Message,
    Progress,
    Refused,
    ignore_progress,
    require_frequency,
)
from forecasting.engine.models.lagged.delays import parse_delays
from forecasting.engine.models.lagged.design import Design, Regressor, split_rows
from forecasting.engine.models.lagged.fit import LaggedFit
from forecasting.engine.models.lagged.imputation import Climatology, History, extract_observations
from forecasting.engine.models.lagged.input_sets import SEASON, expand_inputs, parse_input_names
from forecasting.engine.models.lagged.layout import Layout, select_supported_layout
from forecasting.engine.models.lagged.outliers import TypicalRange
from forecasting.engine.models.lagged.recursion import DelayLines
from forecasting.engine.options import check_options, make_choice_option, make_number_option
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Floats, Ints

MAX_COLUMNS = 5000
MAX_VALUES = 20_000_000  # in the design matrix: 160 MB
MAX_GAP_SHARE = 0.2


@dataclass(frozen=True)
class TrainingPlan:
    layout: Layout
    periods: Ints  # one for each row
    subset: Ints
    weights: int | None
    notes: tuple[Message, ...]

    @property
    def rows(self) -> dict[str, int]:
        return {name: int((self.subset == index).sum()) for index, name in enumerate(SUBSETS)}


@dataclass(frozen=True, kw_only=True)
class LaggedModel(ABC):
    """y(t) = f(y at the feedback delays, inputs at the input delays), for one station."""

    name: ClassVar[str]
    pooled: ClassVar[bool] = False
    uses_future_inputs: ClassVar[bool] = False
    supports_hourly: ClassVar[bool] = False
    fallback: ClassVar[str | None] = None

    inputs: tuple[str, ...] = ()  # parameter codes, "season", and the sets "VS-1", "VS-2" and "VS-3"
    input_delays: str = "1"
    feedback_delays: str = "1:4"
    anomalies: bool = True  # learn departures from the seasonal cycle, not the values themselves
    split: str = make_choice_option("time", ("time", "random"))
    validation_share: float = make_number_option(0.15, 0, 0.35)
    test_share: float = make_number_option(0.15, 0, 0.35)
    seed: int = make_number_option(0, 0, 10**9)

    def __post_init__(self) -> None:
        object.__setattr__(self, "inputs", parse_input_names(self.inputs))
        for option in ("input_delays", "feedback_delays"):
            object.__setattr__(self, option, str(getattr(self, option)).strip())
        check_options(self)
        requested = self.get_requested_layout(target="")
        if 0 in requested.feedback_delays:
            raise Refused("feedback-delay-zero")
        if requested.inputs and not requested.input_delays:
            raise Refused("inputs-without-delays")
        if not (columns := len(requested.taps[0])):
            raise Refused("nothing-to-read")
        if columns > MAX_COLUMNS:
            raise Refused("too-many-columns", columns=columns, most=MAX_COLUMNS)

    @abstractmethod
    def train_regressor(self, design: Design, progress: Progress) -> Regressor:
        """Fit the family's map from `design.x` (rows by columns) to `design.y`."""

    @abstractmethod
    def restore_regressor(self, state: Any) -> Regressor:
        """The regressor with this `Regressor.state()`."""

    def count_weights(self, columns: int) -> int | None:
        """How many weights it will have, where that is known before training."""
        return None

    def restore_fit(self, state: Mapping[str, Any], horizon: int | None) -> LaggedFit:
        return LaggedFit.from_state(self, state, horizon)

    def get_input_codes(self, target: str) -> tuple[str, ...]:
        return tuple(code for code in expand_inputs(self.inputs, target) if code != SEASON)

    def get_requested_layout(self, target: str) -> Layout:
        """The inputs and delays of the options, before a record limits them."""
        delays = parse_delays(self.input_delays), parse_delays(self.feedback_delays)
        return Layout(target, expand_inputs(self.inputs, target), *delays)

    def plan_training(self, panel: Panel) -> TrainingPlan:
        """What `fit` would train on, without training."""
        require_frequency(self, panel)
        layout, notes = select_supported_layout(self.get_requested_layout(panel.target), panel)
        periods = layout.select_periods(panel.get_observed_periods(0))
        columns = len(layout.taps[0])
        if len(periods) * columns > MAX_VALUES:
            raise Refused("design-too-large", rows=len(periods), columns=columns, most=MAX_VALUES)
        seed = self.seed if self.split == "random" else None
        subset = split_rows(len(periods), self.validation_share, self.test_share, seed)
        return TrainingPlan(layout, periods, subset, self.count_weights(columns), tuple(notes))

    def fit(
        self, panel: Panel, horizon: int, progress: Progress = ignore_progress, intervals: bool = True
    ) -> LaggedFit:
        """Train on a panel of one station, and size the intervals of `horizon` leads on held-out rows.

        Without `intervals` it is quicker, and every quantile equals the mean.
        """
        plan = self.plan_training(panel)
        layout, periods, frequency = plan.layout, plan.periods, panel.frequency
        measured = extract_observations(panel, 0, layout.series, panel.end + horizon)
        typical_range = TypicalRange.from_values(measured)
        values = typical_range.clip_outliers(measured)
        training_values = _select_training_values(values, periods[plan.subset == 0][-1] - panel.start)
        climate = Climatology.from_values(
            training_values, frequency.get_season(panel.start + np.arange(len(training_values))), frequency
        )
        lines = DelayLines(
            layout, History.from_values(values, panel.start, frequency, climate), self.anomalies
        )
        design = Design(layout, frequency, periods, *lines.build_design(periods), plan.subset)
        regressor = self.train_regressor(design, progress)

        # A closed loop can run away. It is held within one span of the observed range.
        low, high = float(np.nanmin(values[:, 0])), float(np.nanmax(values[:, 0]))
        lower_bound, upper_bound = map(float, panel.get_bounds(0, panel.end))
        limits = (max(2 * low - high, lower_bound), min(2 * high - low, upper_bound))
        rows = periods - panel.start
        training = FitSummary(
            periods=periods,
            observed=measured[rows, 0],
            fitted=np.clip(regressor.predict(design.x) + lines.level[rows, 0], *limits),
            subset=plan.subset,
            weights=regressor.weights,
            errors=regressor.errors,
            inputs=layout.inputs,
            notes=(
                *plan.notes,
                *_build_gap_notes(layout, values[rows[0] - layout.longest : rows[-1] + 1]),
                *_build_outlier_notes(layout, panel, measured, values),
            ),
            details=regressor.details,
        )
        fit = LaggedFit(
            self, frequency, layout, climate, typical_range, limits, regressor, training, np.zeros(horizon)
        )
        return fit if layout.is_estimate or not intervals else replace(fit, spread=fit.estimate_spread(lines))


def _select_training_values(values: Floats, last_training_row: int) -> Floats:
    """The record up to the last training row, or all of it for a series that begins only later."""
    training_values = values.copy()
    training_values[last_training_row + 1 :, np.isfinite(values[: last_training_row + 1]).any(axis=0)] = (
        np.nan
    )
    return training_values


def _build_gap_notes(layout: Layout, values: Floats) -> list[Message]:
    gaps = np.isnan(values[:, [code != SEASON for code in layout.series]]).mean()
    return [Message("gaps-filled", {"percent": round(100 * gaps)})] if gaps > MAX_GAP_SHARE else []


def _build_outlier_notes(layout: Layout, panel: Panel, measured: Floats, clipped: Floats) -> list[Message]:
    rows, indices = np.nonzero(np.abs(measured - clipped) > 0)
    if not len(rows):
        return []
    latest: dict[str, str | float] = {
        "parameter": layout.series[indices[-1]],
        "value": float(measured[rows[-1], indices[-1]]),
        "date": str(panel.frequency.get_first_day(panel.start + rows[-1])),
    }
    return [Message("outliers-clipped", {"count": len(rows), **latest})]
