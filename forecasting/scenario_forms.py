from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core.common.forms import Form
from forecasting.scenarios import InputChange, Operation, ScenarioInput

_DATE_INPUT = forms.DateInput({"type": "date"}, "%Y-%m-%d")


class ScenarioForm(Form):
    """It has the fields `operation-CODE` and `value-CODE` for each input. An empty value changes nothing."""

    start = forms.DateField(label=_("From"), required=False, widget=_DATE_INPUT)
    end = forms.DateField(label=_("Until"), required=False, widget=_DATE_INPUT)

    def __init__(self, data: Mapping[str, Any], inputs: Mapping[str, ScenarioInput]) -> None:
        dates = [day for scenario_input in inputs.values() for day in scenario_input.dates.tolist()]
        defaults = {"start": min(dates), "end": max(dates)} if dates else {}
        super().__init__(defaults | {name: data[name] for name in data})
        self.inputs = inputs
        for code, scenario_input in inputs.items():
            self.fields[f"operation-{code}"] = forms.ChoiceField(
                label=scenario_input.parameter.label, choices=Operation.choices, required=False
            )
            self.fields[f"value-{code}"] = forms.FloatField(label=_("Amount"), required=False)

    @property
    def input_fields(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"operation-{code}"], self[f"value-{code}"]) for code in self.inputs]

    def get_changes(self) -> list[InputChange]:
        data = self.cleaned_data
        return [
            InputChange(code, data[f"operation-{code}"] or Operation.SHIFT, value, data["start"], data["end"])
            for code in self.inputs
            if (value := data[f"value-{code}"]) is not None
        ]
