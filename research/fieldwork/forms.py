from typing import Any

from django import forms
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext_lazy as _

from core.common.forms import Form
from measurements.models import Layer, Parameter, Series
from measurements.selectors import DEFAULT_PARAMETER
from research.fieldwork.engine.surfaces import MAX_HIDDEN, MIN_HIDDEN, TRAINING_OPTIONS
from research.fieldwork.messages import ALGORITHM_LABELS, METHOD_LABELS


def _make_date_field(label: Any, help_text: Any) -> forms.DateField:
    return forms.DateField(
        label=label, help_text=help_text, required=False, widget=forms.DateInput({"type": "date"})
    )


class RoundForm(Form):
    """picker.js fills in the stations, and the choices of `start`."""

    start = forms.CharField(
        label=_("Start and end at"),
        required=False,
        strip=False,
        widget=forms.Select(choices=[("", _("A position, or the first station"))]),
    )
    latitude = forms.FloatField(label=_("Latitude"), required=False, min_value=-90, max_value=90)
    longitude = forms.FloatField(label=_("Longitude"), required=False, min_value=-180, max_value=180)
    method = forms.ChoiceField(label=_("Network"), choices=list(METHOD_LABELS.items()))
    polish = forms.BooleanField(label=_("Polish by local search"), required=False, initial=True)


class SurfaceForm(Form):
    parameter = forms.CharField(label=_("Parameter"), initial=DEFAULT_PARAMETER, widget=forms.Select)
    layer = forms.ChoiceField(label=_("Layer"), choices=Layer.choices)
    first_day = _make_date_field(_("From"), _("Default: a year before the end."))
    last_day = _make_date_field(_("To"), _("Default: the latest value."))
    algorithm = forms.ChoiceField(
        label=_("Training algorithm"), choices=[(a, ALGORITHM_LABELS[a]) for a in TRAINING_OPTIONS]
    )
    hidden = forms.IntegerField(
        label=_("Hidden units"),
        help_text=_("Default: by the number of stations."),
        required=False,
        min_value=MIN_HIDDEN,
        max_value=MAX_HIDDEN,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        measured_parameters = Parameter.objects.filter(
            Exists(Series.objects.filter(parameter=OuterRef("pk")))
        )
        self.fields["parameter"].widget.choices = [
            (p.code, str(p)) for p in measured_parameters.order_by("pk")
        ]
