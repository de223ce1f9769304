"""Base forms that select a series, and build their fields from a model family's options."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.http import QueryDict
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.common.forms import Form
from forecasting.engine.options import Option, get_options
from forecasting.engine.registry import FAMILIES
from forecasting.engine.sweep import DELAYS
from forecasting.models import FREQUENCIES, ActivationFunction
from measurements.models import Layer, Parameter, Series
from measurements.selectors import DEFAULT_PARAMETER
from research.laboratory import labels
from research.laboratory.forms.activation import DEFAULT_SLOPE, ActivationField
from research.laboratory.training import MAX_NAME_LENGTH
from research.laboratory.types import ModelConfig
from stations.models import Station

# Options in the collapsed "More options" section. Family-specific options are always visible.
ADVANCED_OPTIONS = (
    *("anomalies", "early_stopping", "validation_share", "test_share"),
    *("max_epochs", "weight_decay", "learning_rate", "momentum", "seed"),
)
DELAY_OPTIONS = ("input_delays", "feedback_delays")


class SeriesForm(Form):
    layer = forms.ChoiceField(label=_("Layer"), choices=Layer.choices, initial=Layer.SURFACE.value)

    def __init__(self, data: Mapping[str, Any] | None, station: Station | None = None) -> None:
        super().__init__(data)
        series = Series.objects.filter(station=station) if station else Series.objects.all()
        self.parameters = sorted(Parameter.objects.filter(pk__in=series.values("parameter")), key=str)
        self.fields["parameter"] = forms.ChoiceField(
            label=gettext("Target"),
            choices=[(parameter.code, parameter) for parameter in self.parameters],
            initial=DEFAULT_PARAMETER,
        )
        if not series.filter(layer=Layer.BOTTOM).exists():
            self.fields["layer"].widget = forms.HiddenInput()

    def add_station_field(self, help_text: str) -> None:
        stations = Station.objects.order_by("code").values_list("code", "name")
        self.fields["stations"] = forms.MultipleChoiceField(
            label=gettext("Stations"),
            choices=[(code, f"{name} ({code})" if name else code) for code, name in stations],
            required=False,
            widget=PlainSelectMultiple(attrs={"size": 8}),
            help_text=help_text,
        )


class PlainSelectMultiple(forms.SelectMultiple):
    """Django renders a template for each option, which takes half a second for a large network."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        selected = set(value or ())
        options = format_html_join(
            "",
            '<option value="{}"{}>{}</option>',
            ((code, " selected" if code in selected else "", label) for code, label in self.choices),
        )
        return format_html(
            '<select name="{}" multiple{}>{}</select>', name, flatatt(self.attrs | attrs), options
        )


class FamilyForm(SeriesForm):
    frequency = forms.ChoiceField(
        label=_("Frequency"),
        choices=[("", _("What the record supports")), *FREQUENCIES.items()],
        required=False,
    )
    name = forms.CharField(label=_("Name (optional)"), max_length=MAX_NAME_LENGTH, required=False)

    def __init__(self, data: Mapping[str, Any] | None, family: str, station: Station | None = None) -> None:
        super().__init__(data, station)
        self.family = family
        # The activation field carries the slope.
        self.options = {
            name: option for name, option in get_options(FAMILIES[family]).items() if name != "slope"
        }

    def add_option(self, name: str, field: forms.Field) -> None:
        field.label, help_text = labels.OPTIONS.get(name, (name, ""))
        field.help_text = field.help_text or help_text
        self.fields[name] = field

    def build_option_field(self, option: Option) -> forms.Field:
        if option.name == "activation":
            rows = list(ActivationFunction.objects.all())
            return ActivationField(rows, option.default, self.data.get("activation", ""))
        if option.choices:
            choices = [(choice, labels.format_option_value(option.name, choice)) for choice in option.choices]
            return forms.ChoiceField(choices=choices, initial=option.default)
        if isinstance(option.default, bool):
            return forms.BooleanField(required=False, initial=option.default)
        if option.limits:
            field_class: Any = forms.IntegerField if isinstance(option.default, int) else forms.FloatField
            return field_class(min_value=option.limits[0], max_value=option.limits[1], initial=option.default)
        return forms.CharField(required=False, initial=option.default, max_length=600)

    def set_initial_from_query(self, query: QueryDict) -> None:
        for name, field in self.fields.items():
            if name in query:
                is_multiple = isinstance(field, forms.MultipleChoiceField)
                self.initial[name] = [*filter(None, query.getlist(name))] if is_multiple else query[name]
                if isinstance(field, forms.BooleanField):
                    self.initial[name] = query[name] == "true"
                if isinstance(field, ActivationField):
                    value = field.ensure_choice(query.get(name, ""), query.get("slope", DEFAULT_SLOPE))
                    self.initial[name] = value or query[name]

    def get_config(self, names: Iterable[str]) -> ModelConfig:
        """The cleaned values of these options, with `activation` as a function and a slope."""
        config = {name: self.cleaned_data[name] for name in names}
        return config | config.get("activation", {})

    @property
    def main_fields(self) -> list[forms.BoundField]:
        excluded = ("inputs", DELAYS, *DELAY_OPTIONS, *ADVANCED_OPTIONS)
        names = sorted(
            (name for name in self.options if name not in excluded), key=lambda name: name == "split"
        )
        return [self[name] for name in names]

    @property
    def advanced_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ADVANCED_OPTIONS if name in self.options]

    @property
    def has_advanced_errors(self) -> bool:
        return any(field.errors for field in self.advanced_fields)
