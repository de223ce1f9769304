import re
from typing import Any

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.translation import gettext_lazy as _

from alerts.models import Rule, RuleKind
from alerts.services import complete_rule
from core.common.forms import Form
from core.common.outbound import MAX_URL_LENGTH
from measurements.models import Parameter
from stations.models import Station

_SERIES_FIELDS = ("parameter", "layer", "direction", "threshold")
CONDITION_FIELDS = {
    RuleKind.OBSERVED: (*_SERIES_FIELDS, "duration_minutes", "hysteresis"),
    RuleKind.FORECAST: (*_SERIES_FIELDS, "chance", "days"),
    RuleKind.SILENCE: ("parameter", "silence_hours"),
    RuleKind.SOURCE: ("duration_minutes",),
}
SCOPE_FIELDS = ("basin", "stations")
DELIVERY_FIELDS = ("emails", "webhook_url", "remove_webhook", "language")


class PercentField(forms.FloatField):
    """Shows a fraction as a percentage."""

    def prepare_value(self, value: Any) -> Any:
        return f"{100 * value:g}" if isinstance(value, float) else value

    def clean(self, value: Any) -> float:
        return super().clean(value) / 100


class EmailListField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        addresses = re.findall(r"[^\s,;]+", super().clean(value))
        for address in addresses:
            validate_email(address)
        return addresses


class StationsField(forms.ModelMultipleChoiceField):
    def label_from_instance(self, station: Station) -> str:
        return f"{station.code} · {station.name}" if station.name else station.code


class RuleForm(forms.ModelForm):
    """The fields of one kind of rule: that of `instance`. Only an admin gets DELIVERY_FIELDS."""

    chance = PercentField(label=_("Chance of at least (%)"), min_value=1, max_value=99)
    stations = StationsField(
        Station.objects.order_by("code"),
        label=_("Stations"),
        required=False,
        help_text=_("With no basin and no station chosen, the rule covers all stations."),
    )
    emails = EmailListField(
        label=_("Other email addresses"), required=False, help_text=_("Such as a duty mailbox.")
    )
    webhook_url = forms.CharField(
        label=_("Webhook URL"),
        required=False,
        max_length=MAX_URL_LENGTH,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text=_("It is stored, and never shown again. Leave it empty to keep the present one."),
    )
    remove_webhook = forms.BooleanField(label=_("Remove the webhook"), required=False)

    class Meta:
        model = Rule
        fields = [
            *_SERIES_FIELDS,
            *("duration_minutes", "hysteresis", "chance", "days", "silence_hours"),
            *("name", "is_active", "basin", "emails", "language"),
        ]
        help_texts = {
            "threshold": _("For oxygen, leave it empty to use each station's standard."),
            "duration_minutes": _("How long the condition must last before an alert starts."),
            "hysteresis": _("How far back past the threshold a value must come to end the alert."),
            "days": _("Today is the first."),
            "language": _("Of the messages to these addresses and the webhook."),
        }

    def __init__(self, *args: Any, is_admin: bool, **kwargs: Any) -> None:
        kwargs |= {"label_suffix": ""}
        super().__init__(*args, **kwargs)
        rule = self.instance
        self.groups = [
            (_("Condition"), (*CONDITION_FIELDS[rule.kind], "name", "is_active")),
            (_("Stations"), () if rule.kind == RuleKind.SOURCE else SCOPE_FIELDS),
            (_("Recipients besides subscribers"), DELIVERY_FIELDS if is_admin else ()),
        ]
        names = {name for _title, group in self.groups for name in group}
        names -= set() if rule.webhook_url else {"remove_webhook"}
        self.fields = {name: field for name, field in self.fields.items() if name in names}
        if rule.pk:
            self.initial.setdefault("stations", list(rule.stations.all()))
        if field := self.fields.get("parameter"):
            assert isinstance(field, forms.ModelChoiceField)
            field.queryset, field.empty_label = Parameter.objects.order_by("pk"), None

    @property
    def fieldsets(self) -> list[tuple[object, list[forms.BoundField]]]:
        return [
            (title, [self[name] for name in names if name in self.fields])
            for title, names in self.groups
            if names
        ]

    @property
    def selected_stations(self) -> list[Station]:
        return list(self.cleaned_data.get("stations", []))

    def _post_clean(self) -> None:
        super()._post_clean()  # type: ignore[misc]
        if self.errors:
            return
        rule, values = self.instance, self.cleaned_data
        rule.webhook_url = values.get("webhook_url") or (
            "" if values.get("remove_webhook") else rule.webhook_url
        )
        rule.covers_network = not (rule.basin_id or self.selected_stations)
        try:
            complete_rule(rule, self.selected_stations)
        except ValidationError as error:
            self.add_error(None, error)


class PreferencesForm(Form):
    email = forms.EmailField(label=_("Email address"), required=False, max_length=254)
    language = forms.ChoiceField(label=_("Language of emails"), choices=settings.LANGUAGES)


class SubscriptionForm(Form):
    """With neither a station nor a rule, it stands for every alert."""

    station = forms.CharField(required=False, strip=False)
    rule = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1)
    action = forms.ChoiceField(choices=[("subscribe", ""), ("unsubscribe", "")])


class NewRuleQuery(Form):
    kind = forms.ChoiceField(choices=RuleKind, required=False)
    station = forms.CharField(required=False, strip=False)
    replay = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1)  # a job's id
