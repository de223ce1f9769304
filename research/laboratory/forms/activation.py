"""The activation field of the laboratory's forms.

A model stores a function and a slope, while a row of the ActivationFunction table can be edited, renamed
or deleted. A pair without a matching row is therefore added as an extra choice.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from core.common.formatting import format_exact
from forecasting.models import ActivationFunction
from forecasting.models.activation import FUNCTIONS

DEFAULT_SLOPE = 1.0


class ActivationField(forms.ChoiceField):
    """Cleans to the options `activation` and `slope`. A value is a row's name, or "function:slope"."""

    def __init__(self, rows: Sequence[ActivationFunction], default: str, submitted: str = "") -> None:
        """`default` is a function's name, and `submitted` the value of a bound form."""
        super().__init__(choices=[(row.name, row) for row in rows])
        self.configs: dict[str, Mapping[str, Any]] = {row.name: row.config for row in rows}
        names = [row.name for row in rows if row.function == default]
        self.initial = default if default in names else next(iter(names), None)
        self.initial = self.initial or self.ensure_choice(default, DEFAULT_SLOPE)
        if submitted not in self.configs:
            function, _separator, slope = submitted.partition(":")
            if name := self.ensure_choice(function, slope):
                self.configs[submitted] = self.configs[name]

    def ensure_choice(self, function: str, slope: str | float) -> str | None:
        """The value of the choice with this function and slope, added if absent. None if invalid."""
        try:
            label, slope = FUNCTIONS[function], forms.FloatField().clean(slope)
        except KeyError, forms.ValidationError:
            return None
        config = {"activation": function, "slope": slope}
        for value, existing in self.configs.items():
            if existing == config:
                return value
        value = f"{function}:{slope}"
        self.configs[value] = config
        text = _("%(function)s, slope %(slope)s") % {"function": label, "slope": format_exact(slope)}
        self.choices = [*self.widget.choices, (value, text)]
        return value

    def valid_value(self, value: str) -> bool:
        return value in self.configs

    def clean(self, value: Any) -> Mapping[str, Any]:
        return self.configs[super().clean(value)]
