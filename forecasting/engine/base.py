"""What every forecasting model provides, baselines included."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Protocol

import numpy as np

from forecasting.engine.panel import MEAN, Bounds, Panel
from forecasting.engine.periods import Floats, Frequency, Ints

QUANTILE_LEVELS = np.array([0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95])
SUBSETS = ("training", "validation", "test")
STATE_VERSION = 1


@dataclass(frozen=True)
class Message:
    """Something the user should know, as a code and the values that its sentence needs."""

    code: str
    values: Mapping[str, str | int | float] = field(default_factory=dict)


class Refused(ValueError):
    """The record or the configuration cannot support the model."""

    def __init__(self, code: str, **values: str | int | float) -> None:
        super().__init__(f"{code} {values}" if values else code)
        self.note = Message(code, values)


@dataclass(frozen=True)
class ProgressEvent:
    """Where a calculation stands. `errors` holds one epoch's mean squared error by subset."""

    stage: str  # "preparing", "training", "backtesting" or "forecasting"
    fraction: float
    errors: Mapping[str, float] = field(default_factory=dict)


# The listener cancels a calculation by raising, so the engine lets its exceptions through.
type Progress = Callable[[ProgressEvent], None]


def ignore_progress(step: ProgressEvent) -> None:
    """The listener of those who want no progress."""


def scale_progress(progress: Progress, start: float, stop: float, stage: str | None = None) -> Progress:
    """A listener for the part of the work between two fractions. With `stage`, errors are dropped."""

    def report_progress(step: ProgressEvent) -> None:
        fraction = float(min(start + step.fraction * (stop - start), stop))
        progress(
            ProgressEvent(stage, fraction) if stage else ProgressEvent(step.stage, fraction, step.errors)
        )

    return report_progress


@dataclass(frozen=True)
class Prediction:
    mean: Floats  # cases by leads
    quantiles: Floats  # cases by leads by LEVELS

    @classmethod
    def from_nan(cls, cases: int, horizon: int) -> Prediction:
        """A prediction of so many `cases` and leads that is NaN throughout."""
        return cls(np.full((cases, horizon), np.nan), np.full((cases, horizon, len(QUANTILE_LEVELS)), np.nan))

    def __getitem__(self, cases: Any) -> Prediction:
        return Prediction(self.mean[cases], self.quantiles[cases])

    @property
    def complete(self) -> np.ndarray:
        """For each case, whether every lead has its numbers."""
        return np.isfinite(self.mean.sum(axis=1) + self.quantiles.sum(axis=(1, 2)))

    def clip_to_bounds(self, bounds: Bounds) -> Prediction:
        """With sorted quantiles inside each case's bounds, and a mean that those quantiles allow.

        Clipping alone leaves a mean on the bound with quantiles above it, which no distribution has.
        """
        lower, upper = (bound[:, None] for bound in bounds)
        quantiles = np.clip(np.sort(self.quantiles), lower[..., None], upper[..., None])
        return Prediction(np.clip(self.mean, *compute_mean_range(quantiles, lower, upper)), quantiles)


def compute_mean_range(quantiles: Floats, lower: Floats, upper: Floats) -> Bounds:
    """The lowest and highest mean of any distribution on [lower, upper] with these quantiles.

    The extremes put the probability between two neighbouring quantiles on the lower or on the upper one.
    `quantiles` has LEVELS as its last axis; the bounds broadcast against its other axes.
    """
    masses = np.diff(QUANTILE_LEVELS, prepend=0, append=1)
    extremes = masses[0] * lower + quantiles @ masses[1:], quantiles @ masses[:-1] + masses[-1] * upper
    minimum, maximum = (np.clip(extreme, lower, upper) for extreme in extremes)
    return minimum, maximum


@dataclass(frozen=True)
class FitSummary:
    """How a model fitted one station, one step ahead, in the target's unit."""

    periods: Ints
    observed: Floats
    fitted: Floats
    subset: Ints  # for each period, an index into SUBSETS
    weights: int
    errors: Mapping[str, list[float]] = field(default_factory=dict)  # by subset, one for each epoch
    inputs: tuple[str, ...] = ()
    notes: tuple[Message, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)  # JSON, particular to the family


class Fitted(Protocol):
    def predict(self, panel: Panel, columns: Ints, origins: Ints) -> Prediction:
        """Forecast station `columns[i]` from period `origins[i]`, reading nothing after that period.

        The panel has the stations that were fitted and may run on past the fitted record. An origin
        may lie after its last row. A case with too little history is NaN. The result lies within
        `panel.get_bounds(columns, origins)`.
        """

    def summarize_fit(self, panel: Panel, column: int) -> FitSummary:
        """The one-step fit to station `column` of `panel`, over the periods that it was trained on."""

    def state(self) -> dict[str, Any]:
        """JSON values, from which `registry.restore` makes a fit that predicts the same."""


class Model(Protocol):
    """A frozen dataclass whose fields, all JSON values, are the configuration."""

    @property
    def name(self) -> str: ...

    @property
    def pooled(self) -> bool:
        """Whether `fit` takes a whole network. Otherwise it takes a panel of one station."""

    @property
    def uses_future_inputs(self) -> bool:
        """Whether a forecast can use forecasts of its inputs for the periods after the origin."""

    @property
    def supports_hourly(self) -> bool:
        """Whether it takes an hourly panel."""

    @property
    def fallback(self) -> str | None:
        """The baseline's name, if it answers where this model cannot or clearly loses. Else None.

        At hourly steps the last day repeated takes the seasonal average's role.
        """

    def get_input_codes(self, target: str) -> tuple[str, ...]:
        """The other parameters that the model reads where a panel has them."""

    def fit(self, panel: Panel, horizon: int, progress: Progress = ignore_progress) -> Fitted:
        """Raises `Refused` when the record is too short for anything."""

    def restore_fit(self, state: Mapping[str, Any], horizon: int | None) -> Fitted:
        """The fit with this `state()`, forecasting `horizon` leads, or as many as it was fitted for."""


def build_state_header(model: Any) -> dict[str, Any]:
    """The keys of a fit's state from which `registry.restore` builds its `model`, a `Model` dataclass."""
    return {"version": STATE_VERSION, "model": model.name, "config": asdict(model)}


def serialize_fields(instance: Any) -> dict[str, Any]:
    """The fields of a dataclass, with arrays as nested lists."""
    return {
        name: value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        for name, value in vars(instance).items()
    }


def deserialize_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `serialize_fields`, as keyword arguments."""
    return {name: np.array(value) if isinstance(value, list) else value for name, value in fields.items()}


def require_series(panel: Panel, target: str, frequency: Frequency, statistic: str = MEAN) -> None:
    """Refuse a panel of another target, frequency or statistic than a fit's."""
    if (panel.target, panel.frequency, panel.statistic) != (target, frequency, statistic):
        parameter = target if statistic == MEAN else f"{target} ({statistic})"
        raise Refused("other-series", parameter=parameter, frequency=frequency.value)


def require_frequency(model: Model, panel: Panel) -> None:
    """Refuse an hourly panel unless `model` supports it."""
    if panel.frequency is Frequency.HOURLY and not model.supports_hourly:
        raise Refused("hourly-needs-auto", model=model.name)
