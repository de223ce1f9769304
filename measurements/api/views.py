from django.db.models import F, QuerySet
from django.shortcuts import get_object_or_404
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.accounts.models import Role
from core.accounts.permissions import get_user
from core.common.api.renderers import Table
from core.common.api.serializers import validate_data
from core.common.api.views import ListView
from core.jobs.api import JobSerializer, build_accepted_response
from measurements.api.deliveries import DeliveryMixin
from measurements.api.filters import MeasurementFilter
from measurements.api.pagination import MeasurementPagination
from measurements.api.serializers import (
    BatchSerializer,
    ChoicesSerializer,
    MeasurementSerializer,
    ParameterSerializer,
    ReportSerializer,
    UploadSerializer,
)
from measurements.export import HEADER, export_rows
from measurements.importing import services
from measurements.importing.saved_options import merge_options
from measurements.models import BatchKind, ImportBatch, Measurement, Parameter
from measurements.selectors import get_batches
from stations.selectors import find_station


class ParameterList(ListView):
    queryset = Parameter.objects.all()
    serializer_class = ParameterSerializer
    filterset_fields = ["code"]


class MeasurementList(DeliveryMixin, ListView):
    """The values that count: those of imports in effect that nothing has superseded."""

    queryset = Measurement.objects.current().prefetch_related("station", "parameter")
    serializer_class = MeasurementSerializer
    filterset_class = MeasurementFilter
    pagination_class = MeasurementPagination

    def build_full_table(self, rows: QuerySet[Measurement]) -> Table:
        """The product's own long form, which can be imported again."""
        code = self.request.query_params.get("station")
        return HEADER, export_rows(
            [find_station(code)] if code else None, queryset=rows.prefetch_related(None)
        )


_BATCHES = ImportBatch.objects.select_related("user").defer("created").annotate(counts=F("report__counts"))


class ImportFilter(filters.FilterSet):
    automatic = filters.BooleanFilter(
        method=lambda batches, _name, _value: batches,
        help_text="List the deliveries of loggers and sources, in place of the users' own imports",
    )

    class Meta:
        model = ImportBatch
        fields = ["state", "kind"]

    def filter_queryset(self, queryset: QuerySet[ImportBatch]) -> QuerySet[ImportBatch]:
        batches = get_batches(is_automatic=bool(self.form.cleaned_data["automatic"]))
        return super().filter_queryset(queryset) & batches


class ImportList(ListView):
    queryset = _BATCHES.defer("report")
    serializer_class = BatchSerializer
    filterset_class = ImportFilter
    parser_classes = [MultiPartParser]
    read_role = Role.ADMIN

    @extend_schema(request=UploadSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Import one `file` or several. The job's result has the counts and the number of the import."""
        data, user = validate_data(UploadSerializer, request.data), get_user(request)
        files, kind, dry_run, fresh = (data.pop(name) for name in ("file", "kind", "dry_run", "fresh"))
        conflicts = data.pop("conflicts", "")
        if dry_run and conflicts:
            raise serializers.ValidationError({"conflicts": "Give it when you confirm the dry run."})
        batch = services.receive_uploads(files, user, BatchKind.FILE if kind == "measurements" else kind)
        arguments = {"choices": merge_options({}, data), "remember": not fresh, "scripted": True}
        if dry_run:
            return build_accepted_response(request, services.start_preview(batch, user, **arguments))
        return build_accepted_response(
            request, services.start_import(batch, user, conflicts=conflicts, **arguments)
        )


class ImportDetail(generics.RetrieveDestroyAPIView):
    """An import with its report. DELETE discards one that was never stored."""

    queryset = _BATCHES
    serializer_class = ReportSerializer
    read_role = Role.ADMIN

    def perform_destroy(self, instance: ImportBatch) -> None:
        services.discard_batch(instance)


class ImportConfirm(APIView):
    @extend_schema(request=ChoicesSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Store an import that was a dry run or was refused, with any further choices."""
        batch = get_object_or_404(ImportBatch, pk=pk)
        data = validate_data(ChoicesSerializer, request.data)
        conflicts = data.pop("conflicts", "")
        options = merge_options(
            batch.choices, {name: value for name, value in data.items() if value is not None}
        )
        job = services.start_import(batch, get_user(request), choices=options, conflicts=conflicts)
        return build_accepted_response(request, job)


class ImportUndo(APIView):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Undo an import of measurements or stations, and restore what it replaced."""
        return build_accepted_response(
            request, services.start_undo(get_object_or_404(ImportBatch, pk=pk), get_user(request))
        )
