"""One form for each kind of correction. Its fields are the operation's arguments, by name."""

from typing import TYPE_CHECKING, Any, ClassVar

from django import forms
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from core.common.forms import Form
from measurements import maintenance
from measurements.models import Layer, Parameter
from measurements.time_ranges import has_time_of_day

if TYPE_CHECKING:
    from django_stubs_ext import StrPromise

MAX_REASON_LENGTH = 500
SINCE_LABEL, UNTIL_LABEL = pgettext_lazy("time", "From"), pgettext_lazy("time", "To")


class StationField(forms.CharField):
    """A station's code, with suggestions from the page's datalist."""

    widget = forms.TextInput({"list": "station-codes", "autocomplete": "off"})


class ParameterField(forms.ModelChoiceField):
    def __init__(self, **options: Any) -> None:
        options.setdefault("empty_label", "–")
        super().__init__(Parameter.objects.order_by("code"), to_field_name="code", **options)

    def label_from_instance(self, obj: Parameter) -> str:
        return obj.label if str(obj) == obj.code else f"{obj.code} – {obj.label}"


class RangeEndInput(forms.TextInput):
    """A date picker, or one of a date and a time if `has_time` is set or the value has a time."""

    has_time = False

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        context = super().get_context(name, value, attrs)
        has_time = has_time_of_day(value) if value else self.has_time
        context["widget"]["type"] = "datetime-local" if has_time else "date"
        return context


class RangeEndField(forms.CharField):
    """A day or a time, which the operation parses. A sensor's range is `required`, and has times."""

    widget = RangeEndInput

    def __init__(self, label: StrPromise, *, required: bool = False) -> None:
        help_text = (
            _("Included. On the station's clock.") if required else _("Included. Empty means no limit.")
        )
        super().__init__(label=label, required=required, help_text=help_text)
        self.widget.has_time = required


def build_factor_field() -> forms.FloatField:
    return forms.FloatField(label=_("Multiply by"), required=False)


def build_offset_field() -> forms.FloatField:
    return forms.FloatField(label=_("Then add"), required=False)


class CorrectionForm(Form):
    operation_class: ClassVar[type[maintenance.Operation]]
    title: ClassVar[StrPromise]
    description: ClassVar[StrPromise]

    def build_operation(self) -> maintenance.Operation:
        """Return the operation of a valid form. An empty number takes the operation's default."""
        arguments: dict[str, Any] = {}
        for name, value in self.cleaned_data.items():
            if isinstance(value, Parameter):
                arguments[name] = value.code
            elif value is not None:
                arguments[name] = value
            elif not isinstance(self.fields[name], forms.FloatField):
                arguments[name] = ""
        return self.operation_class(**arguments)


class RenameStationForm(CorrectionForm):
    operation_class = maintenance.RenameStation
    title = _("Rename a station")
    description = _("Give a station another code. Later files may still use the old one.")

    station = StationField(label=_("Station"))
    code = forms.CharField(label=_("New code"))
    name = forms.CharField(label=_("New name"), required=False, help_text=_("Empty keeps the present one."))


class MergeStationsForm(CorrectionForm):
    operation_class = maintenance.MergeStations
    title = _("Merge two stations")
    description = _("For one site that is stored under two codes. Later files may use either.")

    source = StationField(label=_("Station to merge"))
    target = StationField(label=_("Station to keep"))


class DeleteStationForm(CorrectionForm):
    operation_class = maintenance.DeleteStation
    title = _("Delete a station")
    description = _("Take a station out, with all its values.")

    station = StationField(label=_("Station"))


class ChangeUnitForm(CorrectionForm):
    operation_class = maintenance.ChangeUnit
    title = _("Change a parameter's unit")
    description = _("With no factor, only the label changes. With one, every value is converted.")

    parameter = ParameterField(label=_("Parameter"))
    unit = forms.CharField(label=_("New unit"), required=False)
    factor = build_factor_field()
    offset = build_offset_field()


class MergeParametersForm(CorrectionForm):
    operation_class = maintenance.MergeParameters
    title = _("Merge two parameters")
    description = _("For one quantity that is stored under two names. Different units need a factor.")

    source = ParameterField(label=_("Parameter to merge"))
    target = ParameterField(label=_("Parameter to keep"))
    factor = build_factor_field()
    offset = build_offset_field()


class DeleteParameterForm(CorrectionForm):
    operation_class = maintenance.DeleteParameter
    title = _("Delete a parameter")
    description = _("Take a parameter out, with its values at every station.")

    parameter = ParameterField(label=_("Parameter"))


class ValueRangeForm(CorrectionForm):
    station = StationField(label=_("Station"))
    parameter = ParameterField(label=_("Parameter"), required=False, empty_label=_("All parameters"))
    layer = forms.ChoiceField(
        label=_("Layer"), choices=[("", _("All depths")), *Layer.choices], required=False
    )
    since = RangeEndField(SINCE_LABEL)
    until = RangeEndField(UNTIL_LABEL)


class SensorRangeForm(ValueRangeForm):
    since = RangeEndField(SINCE_LABEL, required=True)
    until = RangeEndField(UNTIL_LABEL, required=True)


class FlagValuesForm(SensorRangeForm):
    operation_class = maintenance.FlagValues
    title = _("Flag values")
    description = _("For readings that should not count, such as those of a stuck or fouled sensor.")


class ClearFlagsForm(SensorRangeForm):
    operation_class = maintenance.ClearFlags
    title = _("Clear flags")
    description = _("For good readings that a test, a file or a user flagged.")


class CorrectDriftForm(SensorRangeForm):
    operation_class = maintenance.CorrectDrift
    title = _("Correct a drift")
    description = _("For a sensor whose error grew evenly between two calibrations.")

    parameter = ParameterField(label=_("Parameter"))
    start_offset = forms.FloatField(
        label=_("Add at the start"), required=False, help_text=_("Empty means 0.")
    )
    end_offset = forms.FloatField(
        label=_("Add at the end"), required=False, help_text=_("The true value minus the sensor's reading.")
    )


class RemoveValuesForm(ValueRangeForm):
    operation_class = maintenance.RemoveValues
    title = _("Remove values")
    description = _("For values that should not have been stored, such as those of a probe out of the water.")


class RescaleValuesForm(ValueRangeForm):
    operation_class = maintenance.RescaleValues
    title = _("Rescale values")
    description = _("For values that came in the wrong unit, or from a badly calibrated instrument.")

    parameter = ParameterField(label=_("Parameter"))
    factor = build_factor_field()
    offset = build_offset_field()


class MoveValuesForm(ValueRangeForm):
    operation_class = maintenance.MoveValues
    title = _("Move values")
    description = _("For values that were stored under the wrong station or parameter.")

    target_station = StationField(
        label=_("To the station"), required=False, help_text=_("Empty keeps the present one.")
    )
    target_parameter = ParameterField(
        label=_("To the parameter"), required=False, help_text=_("Empty keeps the present one.")
    )


class ReasonForm(Form):
    previewed_title = forms.CharField(widget=forms.HiddenInput, strip=False)
    reason = forms.CharField(
        label=_("Reason"), max_length=MAX_REASON_LENGTH, help_text=_("It is kept in the history.")
    )


# By heading, then by the kind's name in the address.
FORM_GROUPS: dict[StrPromise, dict[str, type[CorrectionForm]]] = {
    _("Values"): {
        "flag-values": FlagValuesForm,
        "clear-flags": ClearFlagsForm,
        "correct-drift": CorrectDriftForm,
        "remove-values": RemoveValuesForm,
        "rescale-values": RescaleValuesForm,
        "move-values": MoveValuesForm,
    },
    _("Stations"): {
        "rename-station": RenameStationForm,
        "merge-stations": MergeStationsForm,
        "delete-station": DeleteStationForm,
    },
    _("Parameters"): {
        "change-unit": ChangeUnitForm,
        "merge-parameters": MergeParametersForm,
        "delete-parameter": DeleteParameterForm,
    },
}
FORMS = {kind: form for group in FORM_GROUPS.values() for kind, form in group.items()}
