from typing import Any

from django import forms
from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from assessment import geojson
from assessment.models import MapLayer
from core.common.exceptions import DomainError


class MapLayerForm(forms.ModelForm):
    file = forms.FileField(label=_("GeoJSON file"), help_text=_("Rivers, lakes or boundaries, in WGS 84."))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["file"].required = self.instance.pk is None

    def clean_file(self) -> None:
        if not (upload := self.cleaned_data["file"]):
            return
        if upload.size > geojson.MAX_FILE_MEGABYTES << 20:
            message = _("The file is larger than %(size)s MB. Simplify its lines first.")
            raise forms.ValidationError(message % {"size": geojson.MAX_FILE_MEGABYTES})
        try:
            self.instance.geojson = geojson.clean_geojson(upload.read())
        except DomainError as error:
            raise forms.ValidationError(str(error)) from None


@admin.register(MapLayer)
class MapLayerAdmin(admin.ModelAdmin):
    form = MapLayerForm
    fields = ["name", "file", "shown"]
    list_display = ["name", "shown"]
    view_on_site = False
