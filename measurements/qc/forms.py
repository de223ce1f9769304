from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from measurements.corrections.forms import CorrectionForm, ParameterField, StationField
from measurements.maintenance import CheckStoredValues, SetQcOverride
from measurements.qc.engine.config import HOUR, MAX_FLAT_LINE_SECONDS
from measurements.qc.messages import FLAG_LABELS, SWITCH_LABELS, THRESHOLD_LABELS

SWITCH_VALUES = {True: "on", False: "off"}
_SWITCHED_TESTS = [code for code in FLAG_LABELS if code != "range"]  # which runs where it has bounds


def _validate_positive(value: float) -> None:
    if value <= 0:
        raise forms.ValidationError(_("Enter a number above zero."))


def _build_station_field() -> StationField:
    return StationField(label=_("Station"), required=False, help_text=_("Empty means every station."))


def _build_threshold_field(name: str, **options: Any) -> forms.FloatField:
    return forms.FloatField(label=THRESHOLD_LABELS[name], required=False, **options)


class OverrideForm(CorrectionForm):
    title = _("Override the sensor tests")
    description = _(
        "Values are in the parameter's unit. An empty field is inherited: from the override for every "
        "station, or else from the station's own record. Stored readings are tested again."
    )
    parameter = ParameterField(label=_("Parameter"))
    station = _build_station_field()
    minimum = _build_threshold_field("minimum")
    maximum = _build_threshold_field("maximum")
    spike_threshold = _build_threshold_field("spike_threshold", validators=[_validate_positive])
    rate_of_change_threshold = _build_threshold_field(
        "rate_of_change_threshold", validators=[_validate_positive]
    )
    flat_line_hours = _build_threshold_field(
        "flat_line_hours", validators=[_validate_positive], max_value=MAX_FLAT_LINE_SECONDS // HOUR
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [
            ("", _("Inherited")),
            *((SWITCH_VALUES[state], label) for state, label in SWITCH_LABELS.items()),
        ]
        for code in _SWITCHED_TESTS:
            self.fields[code] = forms.ChoiceField(label=FLAG_LABELS[code], choices=choices, required=False)

    def build_operation(self) -> SetQcOverride:
        cleaned = self.cleaned_data
        return SetQcOverride(
            cleaned["parameter"].code,
            cleaned["station"],
            tests={code: cleaned[code] == SWITCH_VALUES[True] for code in _SWITCHED_TESTS if cleaned[code]},
            **{name: cleaned[name] for name in THRESHOLD_LABELS},
        )


class StoredValuesForm(CorrectionForm):
    operation_class = CheckStoredValues
    title = _("Test stored readings")
    description = _("Readings that were stored before the upgrade are tested only when you ask.")
    station = _build_station_field()


QC_FORMS: dict[str, type[CorrectionForm]] = {
    "qc-override": OverrideForm,
    "qc-stored-values": StoredValuesForm,
}
