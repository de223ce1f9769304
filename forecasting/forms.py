from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core.common.forms import Form
from forecasting.engine.registry import MODELS
from forecasting.models import FORECAST_FREQUENCIES, STATISTICS, ActivationFunction
from forecasting.planning import ForecastRequest
from measurements.models import Layer, Parameter
from stations.models import Station

MODEL_NAMES = {
    "auto": _("Automatic NARX (auto)"),
    "thesis": _("The neural network of a 2015 study of the Akarçay (thesis)"),
    "seasonal-average": _("Seasonal average"),
}


class PageQueryForm(Form):
    """What the address of a station's or a forecast's page can choose."""

    parameter = forms.CharField(label=_("Parameter"), required=False)
    layer = forms.ChoiceField(label=_("Layer"), choices=Layer.choices, required=False)
    frequency = forms.ChoiceField(
        label=_("Frequency"), choices=list(FORECAST_FREQUENCIES.items()), required=False
    )
    statistic = forms.ChoiceField(label=_("Statistic"), choices=list(STATISTICS.items()), required=False)
    lead = forms.IntegerField(label=_("Lead"), required=False, min_value=1)


class ForecastForm(Form):
    parameter = forms.ChoiceField(label=_("Parameter"))
    layer = forms.ChoiceField(label=_("Layer"), choices=Layer.choices, required=False)
    statistic = forms.ChoiceField(label=_("Statistic"), choices=list(STATISTICS.items()), required=False)
    frequency = forms.ChoiceField(
        label=_("Frequency"),
        choices=[("", _("The station's default")), *FORECAST_FREQUENCIES.items()],
        required=False,
    )
    horizon = forms.IntegerField(
        label=_("Horizon"),
        min_value=1,
        required=False,
        help_text=_("In months, quarters, days or hours. Empty: a year, 14 days or 72 hours."),
    )
    model = forms.ChoiceField(
        label=_("Model"),
        choices=[("", _("The station's default")), *((name, MODEL_NAMES.get(name, name)) for name in MODELS)],
        required=False,
    )
    activation = forms.ModelChoiceField(
        ActivationFunction.objects.all(),
        label=_("Activation function"),
        to_field_name="name",
        required=False,
        empty_label=_("The model's own"),
    )

    def __init__(
        self, *args: Any, parameters: list[Parameter], has_bottom_layer: bool, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.fields["parameter"].choices = [(p.code, str(p)) for p in parameters]  # type: ignore[attr-defined]
        if not has_bottom_layer:
            del self.fields["layer"]

    def build_request(self, station: Station) -> ForecastRequest:
        fields = {name: value for name, value in self.cleaned_data.items() if value}
        activation = fields.pop("activation", None)
        return ForecastRequest(
            stations=[station.code], config=activation.config if activation else {}, **fields
        )
