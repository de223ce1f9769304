"""POST `measurements/`."""

from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from core.accounts.models import Token
from core.accounts.permissions import get_user
from core.common.api.exceptions import build_error_response
from core.common.api.serializers import FiniteFloatField
from measurements.parsing import limits
lazy from measurements.importing.deliveries import store_delivery

MAX_DELIVERED_VALUES = 20_000
RETRY_AFTER_SECONDS = 30
COUNT_NAMES = ("read", "new", "changed", "unchanged", "skipped", "flagged", "conflicts")


class DeliveredValueSerializer(serializers.Serializer):
    station = serializers.CharField(max_length=limits.MAX_CODE_LENGTH)
    date = serializers.CharField(max_length=40, help_text="ISO 8601. With no offset, in the station's zone")
    parameter = serializers.CharField(max_length=limits.MAX_CODE_LENGTH)
    value = FiniteFloatField(allow_null=True)
    unit = serializers.CharField(
        max_length=limits.MAX_UNIT_LENGTH, required=False, allow_blank=True, allow_null=True
    )
    qualifier = serializers.ChoiceField(["<", ">"], required=False, allow_blank=True)
    depth = FiniteFloatField(required=False, allow_null=True, help_text="In metres")

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict):
            if unknown := data.keys() - self.fields.keys():
                raise serializers.ValidationError(
                    dict.fromkeys(unknown, f"Unknown. Use: {', '.join(self.fields)}.")
                )
            if isinstance(data.get("value"), bool):
                raise serializers.ValidationError({"value": "Give a number."})
        return super().to_internal_value(data)

    def validate_date(self, text: str) -> str:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise serializers.ValidationError("Give ISO 8601, as in 2026-05-14T09:30:00+03:00.") from None
        return moment.isoformat() if len(text) > len("2026-05-14") else moment.date().isoformat()


class DeliveryReceiptSerializer(serializers.Serializer):
    batch = serializers.IntegerField(allow_null=True, help_text="The import; null if nothing was new")
    counts = serializers.DictField(child=serializers.IntegerField())


class DeliveryMixin:
    accepts_delivery_token = True

    @extend_schema(
        request={"application/json": DeliveredValueSerializer(many=True)},
        responses={201: DeliveryReceiptSerializer},
        filters=False,
    )
    def post(self, request: Request) -> HttpResponse:
        """Import a list of values, all or none. They can be read as soon as the response arrives."""
        serializer = serializers.ListSerializer[object](
            child=DeliveredValueSerializer(),
            data=request.data,
            allow_empty=False,
            max_length=MAX_DELIVERED_VALUES,
        )
        serializer.is_valid(raise_exception=True)
        token = request.auth if isinstance(request.auth, Token) else None
        try:
            result = store_delivery(serializer.validated_data, get_user(request), token)
        except TimeoutError:
            response = build_error_response(503, _("Another import is being stored. Send the values again."))
            response["Retry-After"] = RETRY_AFTER_SECONDS
            return response
        counts = {name: result.counts.get(name, 0) for name in COUNT_NAMES}
        return Response({"batch": result.batch_id, "counts": counts}, status=201)
