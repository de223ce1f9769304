"""The inputs of the sensor model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from forecasting.engine.inputs import InputSeries
from forecasting.engine.models.sensor.filters import Floats, Ints, slice_with_padding
from forecasting.engine.panel import WATER_TEMPERATURE, Panel
from forecasting.engine.transform import Transform

TEMPERATURE = "temperature"  # a key of `SensorPanel.covariates`, beside those of `Panel.statistics`
OXYGEN = "DO"


@dataclass(frozen=True)
class StationSeries:
    """One station's arrays, all (steps,), whose index 0 is the period `start`."""

    start: int
    target: Floats
    covariates: Mapping[str, Floats]
    is_oxygen: bool  # its solubility gives a prior for the effect of temperature


@dataclass(frozen=True)
class SensorPanel:
    """A `Panel` on the model's scale, with the fields of that class unless they are listed here.

    Attributes:
        target: Transformed values, shape (steps, stations).
        covariates: Arrays like `target`: the water's TEMPERATURE, and the transformed `Panel.statistics`.
    """

    steps_per_day: int
    start: int
    stations: tuple[str, ...]
    target: Floats
    is_oxygen: bool
    covariates: Mapping[str, Floats]
    inputs: Mapping[str, Mapping[str, InputSeries]]
    today: int | None
    upstream: Mapping[str, str]

    @classmethod
    def from_panel(cls, panel: Panel, transform: Transform) -> Self:
        covariates = {name: transform.transform_values(values) for name, values in panel.statistics.items()}
        if panel.target != WATER_TEMPERATURE and WATER_TEMPERATURE in panel.values:
            covariates[TEMPERATURE] = panel.values[WATER_TEMPERATURE]
        return cls(
            steps_per_day=panel.frequency.steps_per_day,
            start=panel.start,
            stations=panel.stations,
            target=transform.transform_values(panel.y),
            is_oxygen=panel.target == OXYGEN,
            covariates=covariates,
            inputs=panel.inputs,
            today=panel.today,
            upstream=panel.upstream,
        )

    @property
    def first_day(self) -> int:
        return self.start // self.steps_per_day

    @cached_property
    def running_maximum(self) -> Floats:
        """The highest value of `target` up to each step."""
        return np.fmax.accumulate(self.target)

    def get_known_days(self, column: int, origins: Ints) -> Ints:
        """Return the last day whose issues and observed inputs each of a station's `origins` may use."""
        days = (origins + 1) // self.steps_per_day - 1
        if self.today is None:
            return days
        last_period = self.start + np.flatnonzero(np.isfinite(self.target[:, column]))[-1]
        return np.where(origins >= last_period, np.maximum(days, self.today), days)

    def get_series(self, column: int, covariate_names: tuple[str, ...], last_period: int) -> StationSeries:
        """Return a station's record from the day of its first value to `last_period`, padded with NaN."""
        first_period = self.start + int(np.isfinite(self.target[:, column]).argmax())
        first_period -= first_period % self.steps_per_day
        rows = first_period - self.start, last_period - self.start + 1
        missing = np.empty((0, len(self.stations)))
        return StationSeries(
            first_period,
            slice_with_padding(self.target[:, column], *rows),
            {
                name: slice_with_padding(self.covariates.get(name, missing)[:, column], *rows)
                for name in covariate_names
            },
            self.is_oxygen,
        )


@dataclass(frozen=True)
class FeatureBatch:
    """What is known at each of one station's origins. Features are (origins,) or (leads, origins).

    The forecast is `base + scale * regression(mean_features)`. A feature's numeric factor is its prior
    standard deviation relative to the other features'.
    """

    base: Floats  # (leads, origins): the untrained forecast, in the target's unit
    scale: Floats  # (origins,): the current size of day-to-day changes, in the target's unit
    long_term_scale: Floats  # (origins,)
    mean_features: Mapping[str, Floats]
    spread_features: Mapping[str, Floats]
