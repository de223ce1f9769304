from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core.common.outbound import redact_url
from sources.models import Source, SourceKind
from sources.validation import (
    DEFAULT_INTERVAL_MINUTES,
    FIELDS_BY_KIND,
    REQUIRED_FIELDS,
    SETTING_NAMES,
    clean_source,
)

_FILE_STATION_HELP = _("Only for files that do not name their station.")
_START_HELP = _("Leave it empty for the last two years.")
HELP_TEXTS: dict[str, dict[str, Any]] = {
    SourceKind.URL: {
        "url": _("Any file that the Imports page reads. Passwords and query values are hidden once saved."),
        "station": _FILE_STATION_HELP,
    },
    SourceKind.FOLDER: {
        "directory": _("Relative to WATERQUALITY_SOURCE_DIRECTORY. Leave it empty for that folder itself."),
        "pattern": _("Such as *.csv. Leave it empty for all files."),
        "station": _FILE_STATION_HELP,
    },
    SourceKind.USGS: {
        "station": _("Leave it empty to use the site number."),
        "secret": _("Optional. A key raises the hourly limit on requests."),
        "url": _("Leave it empty for the public service."),
    },
    SourceKind.SENSORTHINGS: {
        "url": _("The service's root, which ends in /v1.1."),
        "datastreams": _("Their ids, separated by commas. Leave it empty for all."),
        "station": _("Leave it empty to use the name of each Thing."),
    },
    SourceKind.OPEN_METEO: {
        "secret": _("Only with a subscription."),
        "url": _("Leave it empty for the public service."),
    },
}


class RedactedUrlInput(forms.TextInput):
    def format_value(self, value: Any) -> str | None:
        return redact_url(value) if value else None


class SourceForm(forms.ModelForm):
    """Has the fields of the instance's kind. No secret is ever rendered."""

    remove_secret = forms.BooleanField(label=_("Remove the saved key or password"), required=False)

    class Meta:
        model = Source
        fields = ["name", "interval_minutes", *SETTING_NAMES]
        widgets = {
            "url": RedactedUrlInput({"inputmode": "url", "autocomplete": "off"}),
            "secret": forms.PasswordInput({"autocomplete": "new-password"}),
            "username": forms.TextInput({"autocomplete": "off"}),
            "start_date": forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
        }
        help_texts = {
            "start_date": _START_HELP,
            "overlap_hours": _("Each pull reads this far back again, for values that were revised."),
            "secret": _("Optional. With no user name it is sent as a bearer token."),
        }

    def __init__(self, *args: Any, instance: Source, **kwargs: Any) -> None:
        kwargs |= {"instance": instance, "label_suffix": ""}
        super().__init__(*args, **kwargs)
        names = [
            *FIELDS_BY_KIND[instance.kind],
            *["remove_secret"] * instance.has_secret,
            "interval_minutes",
            "name",
        ]
        self.fields = {name: self.fields[name] for name in names}
        self.initial["interval_minutes"] = (
            instance.interval_minutes or DEFAULT_INTERVAL_MINUTES[instance.kind]
        )
        self.initial["secret"] = ""
        if name := REQUIRED_FIELDS.get(instance.kind):
            self.fields[name].required = True
        for name, text in HELP_TEXTS[instance.kind].items():
            self.fields[name].help_text = text
        if instance.has_secret:
            self.fields["secret"].help_text = _("Leave it empty to keep the present one.")

    def clean(self) -> None:
        super().clean()
        if "secret" in self.cleaned_data and not self.cleaned_data.get("remove_secret"):
            self.cleaned_data["secret"] = self.cleaned_data["secret"] or self.instance.secret

    def _post_clean(self) -> None:
        super()._post_clean()  # type: ignore[misc]
        if not self.errors:
            try:
                clean_source(self.instance)
            except forms.ValidationError as error:
                self.add_error(None, error)
