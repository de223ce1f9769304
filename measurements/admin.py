from functools import cached_property
from typing import Any, cast

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core.accounts.permissions import get_authenticated_user
from measurements.correction_admin import CorrectionAdmin
from measurements.models import Measurement, Parameter
lazy from measurements.jobs import recheck_parameter_range

MAX_LISTED_VALUES = 10_000


@admin.register(Parameter)
class ParameterAdmin(CorrectionAdmin):
    list_display = ["code", "name", "name_tr", "unit", "lowest", "highest"]
    search_fields = ["code", "name", "name_tr"]
    ordering = ["id"]

    def get_readonly_fields(self, request: HttpRequest, obj: Parameter | None = None) -> list[str]:
        """Stored values are in the unit, and models and files know the parameter by its code."""
        return ["code", "unit", "corrections_link"] if obj else []

    def save_model(self, request: HttpRequest, obj: Parameter, form: ModelForm, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if change and {"lowest", "highest"} & set(form.changed_data):
            title = _("Check the values of %(parameter)s against its range") % {"parameter": obj.code}
            recheck_parameter_range.enqueue(
                {"parameter": obj.pk}, title, user=get_authenticated_user(request)
            )


class CappedCountPaginator(Paginator):
    """Counts at most MAX_LISTED_VALUES rows: a full count takes seconds on a national network."""

    @cached_property
    def count(self) -> int:
        return cast(QuerySet, self.object_list).order_by()[:MAX_LISTED_VALUES].count()


@admin.register(Measurement)
class MeasurementAdmin(admin.ModelAdmin):
    """Read-only. Values are corrected on their station's page, which keeps their history."""

    list_display = ("station", "parameter", "date", "depth", "qualifier", "value", "flag", "batch")
    fields = list_display
    list_select_related = ()
    sortable_by = ()
    search_fields = ["station__code__exact"]
    show_full_result_count = False
    paginator = CappedCountPaginator
    search_help_text = gettext_lazy(
        "Search by a station's code. The list ends after the newest 10,000 values."
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Measurement]:
        return Measurement.objects.current().prefetch_related("station", "parameter", "batch")

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission
