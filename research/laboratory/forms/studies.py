from typing import Any

from django import forms
from django.db.models import Count
from django.utils.translation import gettext_lazy as _

from core.common.forms import Form
from forecasting.engine.evaluation.reservoir import LONGEST_DELAY, MIN_DAYS
from forecasting.models import FREQUENCIES
from measurements.models import Layer, Parameter, Series
from research.laboratory.forms.station_inputs import make_station_inputs_field
from research.laboratory.studies.reservoir import ROLES, ReservoirRequest

STORAGE_TIMES = {"end": _("At the end of the day"), "start": _("At the start of the day")}


class FrequencyForm(Form):
    frequency = forms.ChoiceField(
        label=_("Frequency"),
        choices=[("", _("What the record supports")), *FREQUENCIES.items()],
        required=False,
    )


class RankingForm(FrequencyForm):
    horizon = forms.IntegerField(
        label=_("Horizon"), min_value=1, required=False, help_text=_("In periods. Empty: a year, or 14 days.")
    )


class RankingQueryForm(Form):
    job = forms.IntegerField(label=_("Job"), min_value=1, required=False)


class ReservoirForm(Form):
    station = forms.ChoiceField(label=_("Station"))
    release = forms.ChoiceField(label=_("Release"))
    inflow = forms.ChoiceField(label=_("Inflow"))
    storage = forms.ChoiceField(label=_("Storage"))
    storage_at = forms.ChoiceField(label=_("Storage was read"), choices=list(STORAGE_TIMES.items()))
    longest_delay = forms.IntegerField(
        label=_("Longest delay k (days)"), initial=LONGEST_DELAY, min_value=0, max_value=LONGEST_DELAY
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """Limit `station` to stations with a daily series of at least `MIN_DAYS` values for each role."""
        super().__init__(*args, **kwargs)
        daily = Series.objects.filter(frequency="daily", layer=Layer.SURFACE, count__gte=MIN_DAYS)
        eligible = (
            daily.values_list("station__code", "station__name")
            .annotate(series_count=Count("pk"))
            .filter(series_count__gte=len(ROLES))
        )
        self.stations = [(code, name or code) for code, name, _count in sorted(eligible)]
        parameters = Parameter.objects.filter(pk__in=daily.values("parameter")).order_by("pk")
        fields: dict[str, Any] = self.fields
        fields["station"].choices = self.stations
        for role in ROLES:
            fields[role].choices = [(parameter.code, str(parameter)) for parameter in parameters]
            fields[role].initial = getattr(ReservoirRequest, role)


class DelayStudyForm(FrequencyForm):
    station_inputs = make_station_inputs_field()
