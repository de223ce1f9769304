"""Corrections of a range of values, through the API."""

from dataclasses import asdict, fields
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.accounts.permissions import get_user
from core.common.api.serializers import FiniteFloatField, StrictSerializer, validate_data
from core.jobs.api import JobSerializer, build_accepted_response
from measurements import maintenance
from measurements.corrections.forms import MAX_REASON_LENGTH
from measurements.corrections.jobs import start_correction
from measurements.maintenance.services import OPERATIONS
from measurements.models import Layer

RANGE_KINDS = ["flag_values", "clear_flags", "rescale_values", "correct_drift", "remove_values"]


class RangeCorrectionSerializer(StrictSerializer):
    kind = serializers.ChoiceField(RANGE_KINDS)
    station = serializers.CharField()
    parameter = serializers.CharField()
    layer = serializers.ChoiceField(Layer.values, required=False, help_text="By default every depth")
    since = serializers.CharField(help_text="A day or a time, on the station's clock unless it has an offset")
    until = serializers.CharField(help_text="Like `since`. Both are included")
    factor = FiniteFloatField(required=False, help_text="For rescale_values")
    offset = FiniteFloatField(required=False, help_text="For rescale_values: added after `factor`")
    start_offset = FiniteFloatField(required=False, help_text="For correct_drift: added at `since`")
    end_offset = FiniteFloatField(required=False, help_text="For correct_drift: added at `until`")
    reason = serializers.CharField(required=False, max_length=MAX_REASON_LENGTH, help_text="Unless `dry_run`")
    dry_run = serializers.BooleanField(default=False, help_text="Return the preview, and change nothing")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        accepted = {"kind", "reason", "dry_run", *(field.name for field in fields(OPERATIONS[attrs["kind"]]))}
        if unused := attrs.keys() - accepted:
            raise serializers.ValidationError(dict.fromkeys(unused, f"{attrs['kind']} does not take it."))
        if not attrs["dry_run"] and "reason" not in attrs:
            raise serializers.ValidationError({"reason": self.fields["reason"].error_messages["required"]})
        return super().validate(attrs)


class CorrectionPreviewSerializer(serializers.Serializer):
    title = serializers.CharField()
    value_count = serializers.IntegerField()
    first_date = serializers.DateField()
    last_date = serializers.DateField()
    notes = serializers.ListField(child=serializers.CharField())
    examples = serializers.ListField(child=serializers.DictField(child=serializers.CharField()))


class CorrectionList(APIView):
    @extend_schema(
        request=RangeCorrectionSerializer, responses={200: CorrectionPreviewSerializer, 202: JobSerializer}
    )
    def post(self, request: Request) -> Response:
        """Correct a range of values. The job's result has the number of the import that undoes it."""
        data = validate_data(RangeCorrectionSerializer, request.data)
        is_dry_run, reason = data.pop("dry_run"), data.pop("reason", "")
        operation = maintenance.deserialize_operation(data)
        preview = maintenance.preview_operation(operation)
        if is_dry_run:
            return Response(CorrectionPreviewSerializer(asdict(preview)).data)
        job = start_correction(operation, preview.value_count, get_user(request), reason, preview.title)
        return build_accepted_response(request, job)
