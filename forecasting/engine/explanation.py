"""What drives one forecast, and how it would change with its inputs' future.

The model is linear in its transformed inputs, so one matrix for each input gives a scenario without the
record or the fit.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from forecasting.engine.base import Prediction, Refused, deserialize_fields, serialize_fields
from forecasting.engine.periods import Floats
from forecasting.engine.transform import Transform

# How far a scenario may go: beyond the seen range by a share of its span, and from the season's normal by a
# multiple of the largest seen anomaly. Both apply on the input's transformed scale.
RANGE_MARGIN = 0.25
MAX_ANOMALY_FACTOR = 1.5


class SeenRange(NamedTuple):
    """The extremes of an input's record, on its transformed scale."""

    minimum: float
    maximum: float
    max_anomaly: Floats | float  # the largest absolute departure from normal, in each future value's season


@dataclass(frozen=True)
class InputSensitivity:
    """One input's assumed future, in its own unit, and the forecast's derivative with respect to it.

    Attributes:
        first_period: The day of `values[0]`; for monthly and quarterly forecasts, its period.
        is_forecast: Whether `values` come from an issue, and not from the season's normal.
        minimum, maximum: The range of the record.
        lower, upper: The limits of a scenario, like `values`.
        held_out_gain: The share of the held-out squared error that the input removed.
        knee: Of the input's `Transform`.
        weights: Leads by values: the transformed target's change per unit of the transformed input.
        positive_weights: The same for the input floored at 0, which adds to `weights`.
    """

    first_period: int
    values: Floats
    is_forecast: bool
    minimum: float
    maximum: float
    lower: Floats
    upper: Floats
    held_out_gain: float
    knee: float | None
    weights: Floats
    positive_weights: Floats

    def compute_shift(self, code: str, values: ArrayLike) -> Floats:
        """Return the transformed target's change by lead if the input `code` takes `values`."""
        changed = np.asarray(values, dtype=float)
        if changed.shape != self.values.shape:
            raise ValueError(f"{code} has shape {changed.shape}, expected {self.values.shape}")
        if len(outside := np.flatnonzero(~((changed >= self.lower) & (changed <= self.upper)))):
            value, least, most = (f"{array[outside[0]]:.4g}" for array in (changed, self.lower, self.upper))
            raise Refused("scenario-out-of-range", input=code, value=value, least=least, most=most)
        new, old = map(Transform(self.knee).transform_values, (changed, self.values))
        return self.weights @ (new - old) + self.positive_weights @ (np.maximum(new, 0) - np.maximum(old, 0))


def build_sensitivity(
    transform: Transform,
    seen: SeenRange,
    normal: Floats,
    assumed: Floats,
    weights: tuple[Floats, Floats],
    *,
    first_period: int,
    is_forecast: bool,
    held_out_gain: float,
) -> InputSensitivity:
    """Build from the input's `normal` and `assumed` future, both on the scale of `transform`."""
    margin, reach = RANGE_MARGIN * (seen.maximum - seen.minimum), MAX_ANOMALY_FACTOR * seen.max_anomaly
    lowest = max(seen.minimum - margin, 0 if seen.minimum >= 0 else -np.inf)
    lower = np.minimum(np.maximum(normal - reach, lowest), assumed)
    upper = np.maximum(np.minimum(normal + reach, seen.maximum + margin), assumed)
    minimum, maximum = transform.invert_values(np.array(seen[:2])).tolist()
    return InputSensitivity(
        first_period=first_period,
        values=transform.invert_values(assumed),
        is_forecast=is_forecast,
        minimum=minimum,
        maximum=maximum,
        lower=transform.invert_values(lower),
        upper=transform.invert_values(upper),
        held_out_gain=held_out_gain,
        knee=transform.knee,
        weights=weights[0],
        positive_weights=weights[1],
    )


class Contributions(NamedTuple):
    """Parts of a forecast's mean, by lead and in the target's unit, which add up to it."""

    season: Floats  # the usual level at this time of the year
    recent: Floats  # what the latest readings add, with the daily cycle on hours
    inputs: Floats  # what the forecasts of the inputs add


@dataclass(frozen=True)
class Explanation:
    """The state of one station's forecast from one origin.

    Attributes:
        season: By lead, in the target's unit.
        input_effect: By lead, on the target's transformed scale.
        inputs: By parameter code, the inputs whose effect held-out error supports.
        knee: Of the target's `Transform`.
        bounds: The target's possible values.
    """

    season: Floats
    input_effect: Floats
    inputs: Mapping[str, InputSensitivity]
    knee: float | None
    bounds: tuple[float, float]

    def split_forecast(self, mean: Floats) -> Contributions:
        """Split the forecast's `mean` (leads,)."""
        without_inputs = np.clip(self._shift_values(mean, -self.input_effect), *self.bounds)
        return Contributions(self.season, without_inputs - self.season, mean - without_inputs)

    def apply_scenario(
        self, mean: Floats, quantiles: Floats, scenario: Mapping[str, ArrayLike]
    ) -> tuple[Floats, Floats]:
        """Return the forecast's `mean` and `quantiles` if each input of `scenario` takes those values.

        Raises `Refused` for an input that is not in `inputs`, and for a value outside its limits.
        """
        shift = np.zeros(len(mean))
        for code, values in scenario.items():
            if code not in self.inputs:
                raise Refused("scenario-unsupported-input", input=code)
            shift += self.inputs[code].compute_shift(code, values)
        if not shift.any():
            return mean, quantiles
        shifted = Prediction(
            self._shift_values(mean, shift)[None], self._shift_values(quantiles, shift[:, None])[None]
        ).clip_to_bounds((np.array(self.bounds[:1]), np.array(self.bounds[1:])))
        return shifted.mean[0], shifted.quantiles[0]

    def scale_effects(self, factor: float) -> Self:
        """Return the explanation of a blend in which the model has the weight `factor`."""
        inputs = {
            code: replace(
                item, weights=factor * item.weights, positive_weights=factor * item.positive_weights
            )
            for code, item in self.inputs.items()
        }
        return replace(self, input_effect=factor * self.input_effect, inputs=inputs)

    def state(self) -> dict[str, Any]:
        """JSON values, for `from_state`. An infinite bound is None."""
        return serialize_fields(self) | {
            "inputs": {code: serialize_fields(item) for code, item in self.inputs.items()},
            "bounds": [bound if np.isfinite(bound) else None for bound in self.bounds],
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        lower, upper = state["bounds"]
        return cls(
            season=np.array(state["season"]),
            input_effect=np.array(state["input_effect"]),
            inputs={
                code: InputSensitivity(**deserialize_fields(fields))
                for code, fields in state["inputs"].items()
            },
            knee=state["knee"],
            bounds=(-np.inf if lower is None else lower, np.inf if upper is None else upper),
        )

    def _shift_values(self, values: Floats, shift: Floats) -> Floats:
        transform = Transform(self.knee)
        return np.where(
            shift == 0, values, transform.invert_values(transform.transform_values(values) + shift)
        )
