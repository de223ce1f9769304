"""Forms for entered values and for query strings."""

from datetime import date, datetime
from typing import Any

from django import forms
from django.utils.formats import get_format
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.common.exceptions import NotFound
from core.common.formatting import format_exact
from core.common.forms import Form
from measurements.models import Layer, Parameter
from measurements.services import EnteredValue
from stations.models import Station
from stations.selectors import find_station
lazy from measurements.parsing.values.censoring import Censoring
lazy from measurements.parsing.values.numbers import DecimalStyle, parse_number

_MAX_ID = 2**63 - 1
_MAX_MAGNITUDE = 1e30


class ResultField(forms.CharField):
    """A number with either decimal mark, or a limit after < or >."""

    def clean(self, value: Any) -> EnteredValue | None:
        if not (text := super().clean(value)):
            return None

        number, mark, style, unit = parse_number(text)
        if not abs(number) < _MAX_MAGNITUDE or unit:
            raise forms.ValidationError(gettext("Write a number, or a limit such as <0.5."))
        ambiguous_style = (
            DecimalStyle.COMMA_OR_THOUSANDS
            if get_format("DECIMAL_SEPARATOR") == "."
            else DecimalStyle.POINT_OR_THOUSANDS
        )
        if style == ambiguous_style:
            interpretations = {"small": format_exact(number), "large": round(number * 1000)}
            raise forms.ValidationError(
                gettext("Is this %(small)s or %(large)s? Write it as one of those.") % interpretations
            )
        return EnteredValue(number, {Censoring.BELOW: "<", Censoring.ABOVE: ">"}.get(mark, ""))


class CorrectionForm(Form):
    value = ResultField(label=_("Value"), help_text=_("Write a non-detect with its limit, as <0.5."))
    flagged = forms.BooleanField(label=_("Flag it: keep it out of models and statistics"), required=False)
    reason = forms.CharField(label=_("Reason"), max_length=300)


class VisitForm(Form):
    station = forms.CharField(
        label=_("Station code"), widget=forms.TextInput({"list": "stations", "autocomplete": "off"})
    )
    day = forms.DateField(label=_("Date"), widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    at = forms.TimeField(
        label=_("Time"),
        required=False,
        widget=forms.TimeInput({"type": "time"}),
        help_text=_("In the station's zone"),
    )
    depth = forms.FloatField(label=_("Sampling depth (m)"), required=False, min_value=0, max_value=11_000)
    sample = forms.CharField(label=_("Sample identifier"), required=False, max_length=200)
    laboratory = forms.CharField(label=_("Analysing laboratory"), required=False, max_length=200)
    comment = forms.CharField(label=_("Comment"), required=False, max_length=500)
    replace = forms.RegexField(
        r"^\d{1,18}(,\d{1,18})*$", required=False
    )  # the ids that the user agreed to replace

    def __init__(self, parameters: list[Parameter], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.parameters = {f"value-{parameter.pk}": parameter for parameter in parameters}
        for name, parameter in self.parameters.items():
            widget = forms.TextInput({"autocomplete": "off"})
            self.fields[name] = ResultField(label=parameter.label, required=False, widget=widget)

    def clean_station(self) -> Station:
        try:
            return find_station(self.cleaned_data["station"])
        except NotFound as error:
            raise forms.ValidationError(str(error)) from error

    def clean(self) -> dict[str, Any]:
        cleaned_data = self.cleaned_data
        if "station" in cleaned_data and "day" in cleaned_data:
            today = datetime.now(cleaned_data["station"].zone).date()
            if not date(1900, 1, 1) <= cleaned_data["day"] <= today:
                self.add_error("day", gettext("The date is before 1900 or in the future"))
        cleaned_data["results"] = {
            parameter: cleaned_data[name]
            for name, parameter in self.parameters.items()
            if cleaned_data.get(name)
        }
        if not cleaned_data["results"] and not self.errors:
            raise forms.ValidationError(gettext("Type at least one result."))
        return cleaned_data


class ConflictDecisionForm(Form):
    decision = forms.ChoiceField(label=_("Decision"), choices=[("keep", "keep"), ("accept", "accept")])
    value = forms.IntegerField(label=_("Value"), required=False, min_value=1, max_value=_MAX_ID)
    newest = forms.IntegerField(label=_("Newest"), min_value=1, max_value=_MAX_ID)  # of those listed


class ConflictsQuery(Form):
    batch = forms.IntegerField(label=_("Import"), required=False, min_value=1, max_value=_MAX_ID)


class SeriesQuery(Form):
    parameter = forms.CharField(label=_("Parameter"), required=False)
    layer = forms.ChoiceField(label=_("Layer"), choices=Layer.choices, required=False)


class ValuesQuery(Form):
    parameter = forms.CharField(label=_("Parameter"), required=False)
    until = forms.DateField(label=_("Up to"), required=False)
    flagged = forms.BooleanField(label=_("Flagged only"), required=False)
    before = forms.RegexField(r"^-?\d{1,12}_\d{1,18}$", label=_("Page"), required=False)
