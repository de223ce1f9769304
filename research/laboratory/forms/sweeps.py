from django import forms
from django.http import QueryDict
from django.utils.translation import gettext

from forecasting.engine.sweep import DELAYS, parse_option_values
from forecasting.messages import translate_engine_errors
from research.laboratory import sweeps
from research.laboratory.forms.base import ADVANCED_OPTIONS, DELAY_OPTIONS, FamilyForm, SeriesForm
from research.laboratory.models import Sweep


class ThesisStudyForm(SeriesForm):
    def __init__(self, data: QueryDict | None) -> None:
        super().__init__(data)
        self.add_station_field(gettext("With none chosen, the eight with the most data."))

    def build_sweep(self) -> Sweep:
        return sweeps.build_thesis_study(**self.cleaned_data)


class SweepForm(FamilyForm):
    """Inputs, delays and integer options accept multiple values."""

    def __init__(self, data: QueryDict | None, family: str) -> None:
        super().__init__(data, family)
        self.add_station_field(gettext("With none chosen, all that have values of the target."))
        for name, initial, help_text in (
            (
                "inputs",
                "VS-3\nVS-2\nnone",
                gettext("A set on each line: VS-1, VS-2, VS-3, codes with commas, or none."),
            ),
            (
                DELAYS,
                "1:2\n1:4\n1:8",
                gettext("A set on each line, for inputs and feedback alike: 1:4 or 4:4:40."),
            ),
        ):
            textarea = forms.Textarea(attrs={"rows": 4, "spellcheck": "false"})
            self.add_option(
                name, forms.CharField(widget=textarea, initial=initial, help_text=help_text, max_length=9000)
            )
        self.options = {
            name: option for name, option in self.options.items() if name not in ("inputs", *DELAY_OPTIONS)
        }
        self.multi_value_options = [
            name
            for name, option in self.options.items()
            if option.limits
            and isinstance(option.default, int)
            and (name == "seed" or name not in ADVANCED_OPTIONS)
        ]
        for name, option in self.options.items():
            field = self.build_option_field(option)
            if name in self.multi_value_options:
                initial = "2 4 8" if name == "hidden" else option.default
                help_text = gettext("One or more: 10 20 30, or 10:10:50.")
                field = forms.CharField(initial=initial, help_text=help_text, max_length=1000)
            self.add_option(name, field)

    def build_sweep(self) -> Sweep:
        values = self.cleaned_data
        vary = {
            name: [line.strip() for line in values[name].splitlines() if line.strip()]
            for name in ("inputs", DELAYS)
        }
        with translate_engine_errors():
            vary |= {
                name: parse_option_values(self.options[name], values[name])
                for name in self.multi_value_options
            }
        return sweeps.build_sweep(
            family=self.family,
            vary=vary,
            config=self.get_config(name for name in self.options if name not in vary),
            **{name: values[name] for name in ("stations", "parameter", "layer", "frequency", "name")},
        )
