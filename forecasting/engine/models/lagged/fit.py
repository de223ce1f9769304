"""A trained lagged model: its forecasts, its intervals and its saved form."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from forecasting.engine.base import (
    FitSummary,
    Message,
    Prediction,
    Refused,
    build_state_header,
    require_series,
)
from forecasting.engine.models.lagged.design import Regressor
from forecasting.engine.models.lagged.imputation import Climatology, History, extract_observations
from forecasting.engine.models.lagged.layout import Layout
from forecasting.engine.models.lagged.outliers import TypicalRange
from forecasting.engine.models.lagged.recursion import DelayLines
from forecasting.engine.models.seasonal_average import NORMAL_QUANTILES
from forecasting.engine.panel import Panel
from forecasting.engine.periods import Floats, Frequency, Ints

if TYPE_CHECKING:
    from forecasting.engine.models.lagged.base import LaggedModel

MAX_ORIGINS = 400  # of the held-out forecasts that size the intervals
MIN_ERRORS = 8  # with fewer, the spread of the anomalies makes up the number


@dataclass(frozen=True)
class LaggedFit:
    model: LaggedModel
    frequency: Frequency
    layout: Layout
    climate: Climatology
    typical_range: TypicalRange
    limits: tuple[float, float]
    regressor: Regressor
    summary: FitSummary
    spread: Floats  # the standard error at each lead of the horizon

    def summarize_fit(self, panel: Panel | None = None, column: int = 0) -> FitSummary:
        """The summary that was stored at training, so neither argument is read."""
        return replace(
            self.summary, notes=self.summary.notes + self.layout.describe_horizon(len(self.spread))
        )

    def predict(self, panel: Panel, columns: Ints, origins: Ints) -> Prediction:
        """As `Fitted.predict`: the closed-loop forecast, with normal quantiles of deviation `spread`."""
        if self.layout.is_estimate:
            raise Refused("estimate-not-forecast")
        horizon = len(self.spread)
        mean = np.full((len(origins), horizon), np.nan)
        for column in np.unique(columns).tolist():
            first = panel.get_observed_periods(column).min(initial=panel.end + 1)
            cases = (columns == column) & (origins + 1 - self.layout.longest >= first) & (origins >= first)
            if cases.any():
                lines = self._build_delay_lines(panel, column, int(origins[cases].max()) + horizon)
                mean[cases] = self._run_closed_loop(lines, origins[cases])
        quantiles = mean[..., None] + self.spread[:, None] * NORMAL_QUANTILES
        return Prediction(mean, quantiles).clip_to_bounds(panel.get_bounds(columns, origins))

    def predict_one_step(self, panel: Panel) -> Floats:
        """For each period of one station's record, the value from what was measured up to it, or NaN."""
        lines, values = self._build_delay_lines(panel, 0, panel.end), np.full(len(panel.y), np.nan)
        rows = np.arange(panel.get_observed_periods(0)[0] - panel.start + self.layout.longest, len(values))
        if len(rows):
            values[rows] = (
                self.regressor.predict(lines.build_design(panel.start + rows)[0]) + lines.level[rows, 0]
            )
        return values.clip(*self.limits)

    def _build_delay_lines(self, panel: Panel, column: int, end: int) -> DelayLines:
        require_series(panel, self.layout.target, self.frequency)
        values = self.typical_range.clip_outliers(
            extract_observations(panel, column, self.layout.series, end)
        )
        history = History.from_values(values, panel.start, self.frequency, self.climate)
        return DelayLines(self.layout, history, self.model.anomalies)

    def estimate_spread(self, lines: DelayLines) -> Floats:
        """Each lead's root mean squared error in closed loop, on the rows that were kept from training."""
        history, summary, leads = lines.history, self.summary, np.arange(1, len(self.spread) + 1)
        held_out_periods = summary.periods[summary.subset > 0]
        origins = np.unique(held_out_periods[:, None] - leads)
        origins = origins[origins >= summary.periods[0] - 1]
        origins = origins[:: len(origins) // MAX_ORIGINS + 1]
        observed = np.full(len(history.observed), np.nan)
        observed[held_out_periods - history.start] = history.observed[held_out_periods - history.start, 0]
        squares = (
            observed[origins[:, None] + leads - history.start] - self._run_closed_loop(lines, origins)
        ) ** 2
        counts = np.isfinite(squares).sum(axis=0)
        prior_weight = np.maximum(MIN_ERRORS - counts, 0)
        anomalies = history.observed[:, 0] - history.cycle[:, 0]
        # A short record's cycle has seen the very values that it is compared with, so it flatters them.
        short = len(summary.periods) < 4 * self.frequency.per_year
        prior = np.nanvar(history.observed[:, 0]) if short else np.nanmean(anomalies**2)
        variance = (np.nansum(squares, axis=0) + prior_weight * prior) / (counts + prior_weight)
        # The variance of Student's t, because the spread is itself an estimate.
        return np.sqrt(variance * (counts + prior_weight) / (counts + prior_weight - 2))

    def _run_closed_loop(self, lines: DelayLines, origins: Ints) -> Floats:
        year = round(self.frequency.per_year)
        return lines.run_closed_loop(self.regressor.predict, origins, len(self.spread), year, self.limits)

    def state(self) -> dict[str, Any]:
        """JSON values, for `registry.restore`."""
        return build_state_header(self.model) | {
            "frequency": self.frequency.value,
            "layout": _to_json_values(asdict(self.layout)),
            "climate": _to_json_values(vars(self.climate)),
            "typical_range": _to_json_values(vars(self.typical_range)),
            "limits": list(self.limits),
            "regressor": self.regressor.state(),
            "training": _to_json_values(asdict(self.summary)),
            "spread": self.spread.tolist(),
        }

    @classmethod
    def from_state(cls, model: LaggedModel, state: Mapping[str, Any], horizon: int | None) -> Self:
        """Leads beyond the horizon that it was fitted for take the widest of its intervals."""
        spread = np.array(state["spread"])
        if horizon is not None:
            spread = np.append(spread, np.full(horizon, spread.max()))[:horizon]
        target, *lines = (state["layout"][key] for key in Layout.__dataclass_fields__)
        layout = Layout(target, *map(tuple, lines))
        # A state of release 0.1.0 has no typical range, and [0, 0] clips nothing.
        typical_range = state.get(
            "typical_range", dict.fromkeys(("lower", "upper"), [0] * len(layout.series))
        )
        return cls(
            model=model,
            frequency=Frequency(state["frequency"]),
            layout=layout,
            climate=Climatology(**{key: np.array(value) for key, value in state["climate"].items()}),
            typical_range=TypicalRange(**{key: np.array(value) for key, value in typical_range.items()}),
            limits=tuple(state["limits"]),
            regressor=model.restore_regressor(state["regressor"]),
            summary=_restore_summary(state["training"]),
            spread=spread,
        )


def _to_json_values(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in values.items()}


def _restore_summary(saved: Mapping[str, Any]) -> FitSummary:
    arrays = {key: np.array(saved[key]) for key in ("periods", "observed", "fitted", "subset")}
    notes = tuple(Message(**note) for note in saved["notes"])
    return FitSummary(**{**saved, **arrays, "inputs": tuple(saved["inputs"]), "notes": notes})
