from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core.accounts.permissions import get_authenticated_user
from stations.models import Station
lazy from measurements.jobs import change_station_zone


class CorrectionAdmin(admin.ModelAdmin):
    """For stations and parameters, whose values are deleted only by a correction, which can be undone."""

    actions = ["delete_selected"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        """Keep the code first, where Django would list it last for being read-only."""
        return sorted(super().get_fields(request, obj), key=lambda name: name != "code")

    def build_correction_url(self, obj: Any, route: str, *route_arguments: str) -> str:
        return reverse(route, args=route_arguments, query={self.opts.model_name: obj.code})

    def redirect_to_deletion(self, obj: Any) -> HttpResponse:
        url = self.build_correction_url(obj, "measurements:correct", f"delete-{self.opts.model_name}")
        return redirect(f"{url}&preview=1")

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        if (obj := self.get_object(request, unquote(object_id))) is None:
            raise Http404
        return self.redirect_to_deletion(obj)

    @admin.action(description=gettext_lazy("Delete the selected one"))
    def delete_selected(self, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        if queryset.count() == 1:
            return self.redirect_to_deletion(queryset.get())
        messages.warning(request, _("Select only one: each deletion has its own preview and undo."))
        return None

    @admin.display(description=gettext_lazy("Corrections"))
    def corrections_link(self, obj: Any) -> str:
        url = self.build_correction_url(obj, "measurements:corrections")
        return format_html('<a href="{}">{}</a>', url, _("Rename, merge, convert or delete"))


@admin.register(Station)
class StationAdmin(CorrectionAdmin):
    list_per_page = 50
    list_display = ["code", "name", "basin", "water_body", "order", "latitude", "longitude"]
    list_editable = ["order"]
    list_filter = ["basin", "water_body_type"]
    list_select_related = ["basin"]
    search_fields = ["code", "name"]
    ordering = ["code"]

    def get_readonly_fields(self, request: HttpRequest, obj: Station | None = None) -> list[str]:
        """A code is changed by a correction, which keeps the old one as an alias."""
        return ["code", "corrections_link"] if obj else []

    def save_model(self, request: HttpRequest, obj: Station, form: ModelForm, change: bool) -> None:
        if change and "time_zone" in form.changed_data:
            # A job changes the zone and rebuilds the daily series in one transaction.
            arguments = {"station": obj.pk, "zone": obj.time_zone}
            obj.time_zone = form.initial["time_zone"]
            title = _("Change the time zone of %(station)s") % {"station": obj}
            change_station_zone.enqueue(arguments, title, user=get_authenticated_user(request))
            messages.info(request, _("The time zone changes as soon as the station's days are cut again."))
        super().save_model(request, obj, form, change)
