from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from core.common.forms import Form
from core.common.templatetags.common import water_type
from core.common.text import fold_text
from measurements.models import Parameter
from standards.models import Criterion, Scope, Standard
from standards.selectors import DEFAULT_TARGET, STATION_SCOPE, StandardRules, Target
from stations.selectors import get_station_rows

MAX_CRITERIA = 300
RESERVED_CODES = ("new", "assign", "import")  # URLs under standards/
NO_STANDARD = "(none)"  # no code can equal this


class StandardForm(forms.ModelForm):
    replaces = forms.ModelChoiceField(
        Standard.objects.all(),
        to_field_name="code",
        required=False,
        label=_("Replaces"),
        help_text=_("It judges the years that ended before this one came into force."),
    )

    class Meta:
        model = Standard
        fields = [
            *("name", "name_tr", "code", "source", "source_tr", "valid_from", "replaces", "water"),
            *("oxygen_threshold", "classes", "classes_tr", "target_class"),
        ]
        widgets = {
            **dict.fromkeys(("source", "source_tr", "classes", "classes_tr"), forms.Textarea({"rows": 4})),
            "valid_from": forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs |= {"label_suffix": ""}
        super().__init__(*args, **kwargs)
        self.fields["code"].disabled = bool(self.instance.pk)  # stations and scripts refer to it

    def clean_code(self) -> str:
        if self.cleaned_data["code"] in RESERVED_CODES:
            raise ValidationError(_("This code is reserved. Choose another."))
        return self.cleaned_data["code"]

    def clean_replaces(self) -> Standard | None:
        if (replaced := self.cleaned_data["replaces"]) == self.instance:
            raise ValidationError(_("A standard can replace only an older one."))
        return replaced


class ParameterSelect(forms.Select):
    units: Mapping[str, str] = {}

    def create_option(self, name: str, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *args, **kwargs)
        option["attrs"]["data-unit"] = self.units.get(value, "")
        return option


class CriterionForm(forms.ModelForm):
    """`parameter` is a choice among codes, so that a formset does not query once for each form."""

    parameter = forms.ChoiceField(label=_("Parameter"), widget=ParameterSelect)
    field_order = ["parameter"]

    class Meta:
        model = Criterion
        fields = [
            *("statistic", "argument", "side", *Criterion.BOUND_FIELDS),
            *("season_start", "season_end", "min_samples", "group"),
        ]
        labels = {"first": pgettext_lazy("compliance", "Limit")}

    def __init__(
        self, *args: Any, standard: Standard, parameters: dict[str, Parameter], **kwargs: Any
    ) -> None:
        kwargs |= {"instance": Criterion(standard=standard)}
        super().__init__(*args, **kwargs)
        self.parameters = parameters
        field: Any = self.fields["parameter"]
        field.choices = [("", ""), *((code, parameter.label) for code, parameter in parameters.items())]
        field.widget.units = {code: parameter.unit for code, parameter in parameters.items()}

    def clean_parameter(self) -> str:
        self.instance.parameter = self.parameters[self.cleaned_data["parameter"]]
        return self.cleaned_data["parameter"]


class BaseCriterionFormSet(forms.BaseFormSet):
    @property
    def criteria(self) -> list[Criterion]:
        return [form.instance for form in self if form.cleaned_data and not form.cleaned_data["DELETE"]]

    def clean(self) -> None:
        if any(self.errors):
            return
        codes = [criterion.parameter.code for criterion in self.criteria]
        if not codes:
            raise ValidationError(_("A standard needs at least one criterion."))
        if self.form_kwargs["standard"].classes and len(set(codes)) < len(codes):
            raise ValidationError(_("A standard with classes has one criterion for each parameter."))


CriterionFormSet: Any = forms.formset_factory(
    CriterionForm, BaseCriterionFormSet, extra=0, can_delete=True, max_num=MAX_CRITERIA, validate_max=True
)


class StandardEditor:
    """A standard's form together with those of its criteria."""

    def __init__(
        self,
        data: Mapping[str, Any] | None,
        instance: Standard | None = None,
        initial: dict[str, Any] | None = None,
    ) -> None:
        """`initial` is a document of `exchange.serialize_standard`."""
        self.form = StandardForm(data, instance=instance, initial=initial)
        self.form.is_valid()  # updates `form.instance`, whose classes the criteria are validated against
        parameters = sorted(Parameter.objects.all(), key=lambda parameter: fold_text(str(parameter)))
        self.formset = CriterionFormSet(
            data,
            prefix="criteria",
            # A bound formset with initial data would skip the validation of unchanged extra forms.
            initial=None if data is not None else initial["criteria"] if initial else [{}],
            form_kwargs={
                "standard": self.form.instance,
                "parameters": {parameter.code: parameter for parameter in parameters},
            },
        )

    def build_draft(self) -> StandardRules | None:
        """Return the unsaved standard, or None if a form is invalid or unbound."""
        if not (self.form.is_valid() and self.formset.is_valid()):
            return None
        return StandardRules(self.form.instance, self.formset.criteria)


def format_target(target: Target) -> str:
    scope, name = target
    if target == DEFAULT_TARGET:
        return str(Scope.DEFAULT.label)
    return f"{Scope(scope).label}: {water_type(name) if scope == Scope.WATER_BODY_TYPE else name}"


class AssignmentForm(Form):
    standard = forms.ChoiceField(label=_("Standard"))
    target = forms.ChoiceField(label=_("Assign to"), required=False)
    stations = forms.MultipleChoiceField(
        label=_("Or to these stations"), required=False, widget=forms.SelectMultiple({"size": 12})
    )

    def __init__(self, *args: Any, assigned: Mapping[Target, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        stations = get_station_rows()
        targets = {
            (scope.value, name)
            for scope in (Scope.WATER_BODY, Scope.BASIN, Scope.WATER_BODY_TYPE)
            for station in stations
            if (name := getattr(station, scope))
        }
        ordered = [DEFAULT_TARGET, *sorted((targets | set(assigned)) - {DEFAULT_TARGET})]
        fields: dict[str, Any] = self.fields
        fields["standard"].choices = [
            ("", ""),
            *((standard.code, f"{standard} [{standard.code}]") for standard in Standard.objects.all()),
            (NO_STANDARD, _("None: remove the assignment")),
        ]
        fields["target"].choices = [
            ("", ""),
            *((":".join(target), format_target(target)) for target in ordered),
        ]
        fields["stations"].choices = [
            (station.code, " · ".join(filter(None, (station.code, station.name, station.standard))))
            for station in stations
        ]

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["target"]) == bool(self.cleaned_data["stations"]):
            raise ValidationError(_("Choose either what to assign it to, or some stations."))

    def get_assignments(self) -> dict[Target, str]:
        """Return the code for each target. It is empty where the assignment is to be removed."""
        scope, _separator, name = self.cleaned_data["target"].partition(":")
        targets = [(STATION_SCOPE, code) for code in self.cleaned_data["stations"]] or [(scope, name)]
        return dict.fromkeys(targets, self.cleaned_data["standard"].removeprefix(NO_STANDARD))
