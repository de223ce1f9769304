"""What-if scenarios, and the drivers of a forecast. Both need only the forecast's stored explanation."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from django.db.models import TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from numpy.typing import NDArray

from core.common.exceptions import DomainError
from forecasting.engine.explanation import Explanation, InputSensitivity
from forecasting.engine.periods import Floats, Frequency
from forecasting.messages import format_period, translate_engine_errors
from forecasting.models import Forecast, ForecastStatus
from forecasting.models.forecast import pack_table
from measurements.models import Parameter

CAVEAT = gettext_lazy(
    "A scenario is a trial: it changes no published forecast. It rests on associations in the record, "
    "so it cannot tell what a new cause, such as a treatment plant, would do."
)


class Operation(TextChoices):
    SHIFT = "shift", gettext_lazy("Add")
    SCALE = "scale", gettext_lazy("Multiply by")
    REPLACE = "replace", gettext_lazy("Set to")


@dataclass(frozen=True)
class InputChange:
    """A change of one input, in the periods that contain a date from `start` to `end` (default: all)."""

    input: str  # parameter code
    operation: str  # an `Operation`
    value: float
    start: date | None = None
    end: date | None = None


@dataclass(frozen=True)
class ScenarioInput:
    """An input that a scenario may change, with the future that the forecast assumed."""

    parameter: Parameter
    sensitivity: InputSensitivity
    frequency: Frequency

    @property
    def periods(self) -> NDArray[np.int64]:
        return self.sensitivity.first_period + np.arange(len(self.sensitivity.values))

    @property
    def dates(self) -> NDArray[np.datetime64]:
        return self.frequency.get_first_day(self.periods)

    def apply_change(self, values: Floats, change: InputChange) -> Floats:
        is_changed = np.ones(len(values), bool)
        if change.start:
            is_changed &= self.periods >= self.frequency.get_period(np.datetime64(change.start))
        if change.end:
            is_changed &= self.periods <= self.frequency.get_period(np.datetime64(change.end))
        if not is_changed.any():
            first, last = (format_period(day, self.frequency) for day in self.dates[[0, -1]].tolist())
            message = _("The change covers no period of the forecast, which runs from %(first)s to %(last)s.")
            raise DomainError(message % {"first": first, "last": last})
        with np.errstate(over="ignore"):  # the engine refuses an infinite value as out of range
            changed = {
                Operation.SHIFT: values + change.value,
                Operation.SCALE: values * change.value,
                Operation.REPLACE: np.full(len(values), change.value),
            }[Operation(change.operation)]
        return np.where(is_changed, changed, values)


@dataclass(frozen=True)
class Scenario:
    forecast: Forecast  # never saved
    values: dict[str, Floats]  # of each input, by parameter code


def get_explanation(forecast: Forecast) -> Explanation | None:
    return Explanation.from_state(forecast.explanation) if forecast.explanation else None


def get_scenario_inputs(forecast: Forecast) -> dict[str, ScenarioInput]:
    """Return by parameter code the inputs whose effect held-out data supports."""
    if not (explanation := get_explanation(forecast)):
        return {}
    parameters = Parameter.objects.in_bulk(list(explanation.inputs), field_name="code")
    frequency = Frequency.DAILY if forecast.is_hourly else Frequency(forecast.frequency)
    return {
        code: ScenarioInput(parameters[code], sensitivity, frequency)
        for code, sensitivity in explanation.inputs.items()
        if code in parameters
    }


def run_scenario(
    forecast: Forecast, inputs: dict[str, ScenarioInput], changes: Sequence[InputChange]
) -> Scenario:
    """Apply `changes` in order. Raise `DomainError` for one that the record does not support."""
    values = {code: scenario_input.sensitivity.values for code, scenario_input in inputs.items()}
    for change in changes:
        if change.input not in inputs:
            message = _("The record does not support a scenario of “%(input)s”. It supports: %(choices)s.")
            raise DomainError(message % {"input": change.input, "choices": ", ".join(inputs) or "–"})
        values[change.input] = inputs[change.input].apply_change(values[change.input], change)
    trial = copy.copy(forecast)
    trial.pk, trial.status = None, ForecastStatus.TRIAL
    if changes and (explanation := get_explanation(forecast)):
        with translate_engine_errors():
            trial.packed = pack_table(*explanation.apply_scenario(forecast.mean, forecast.quantiles, values))
    return Scenario(trial, values)
