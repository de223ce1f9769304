import math
from typing import Any

from rest_framework import serializers


class FiniteFloatField(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if not math.isfinite(value := super().to_internal_value(data)):
            self.fail("invalid")
        return value


class StrictSerializer(serializers.Serializer):
    """Refuses unknown fields: a misspelt "station" would otherwise mean the whole network."""

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if unknown := set(self.initial_data) - set(self.fields) - {"csrfmiddlewaretoken"}:
            raise serializers.ValidationError(
                {name: f"Unknown. Use: {', '.join(self.fields)}." for name in unknown}
            )
        return attrs


def validate_data(serializer_class: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    serializer = serializer_class(data=data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
