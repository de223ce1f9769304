"""The query parameters of the assessment pages."""

from django import forms
from django.utils.translation import gettext_lazy as _

from assessment.filters import StationFilterForm
from core.common.forms import Form

SPANS = {
    "": _("The whole record"),
    "20": _("The last 20 years"),
    "10": _("The last 10 years"),
    "5": _("The last 5 years"),
}


class YearFilterForm(StationFilterForm):
    year = forms.IntegerField(label=_("Year"), required=False, min_value=1900, max_value=2200)


class ClassFilterForm(YearFilterForm):
    standard = forms.CharField(label=_("Standard"), required=False)


class SeriesFilterForm(StationFilterForm):
    parameter = forms.CharField(label=_("Parameter"), required=False)
    span = forms.TypedChoiceField(
        label=_("Years"), choices=list(SPANS.items()), coerce=int, empty_value=None, required=False
    )


class WorkbookFilterForm(StationFilterForm):
    since = forms.IntegerField(label=_("From the year"), required=False, min_value=1900, max_value=2200)


class DateForm(Form):
    date = forms.DateField(label=_("Date"), required=False)
