from rest_framework import serializers

from core.common.api.serializers import FiniteFloatField, StrictSerializer
from measurements.models import Layer
from research.fieldwork.engine.surfaces import MAX_HIDDEN, MIN_HIDDEN, TRAINING_OPTIONS
from research.fieldwork.messages import METHOD_LABELS


class _StationListSerializer(StrictSerializer):
    stations = serializers.ListField(child=serializers.CharField(), min_length=1, max_length=2000)


class RoundSerializer(_StationListSerializer):
    start = serializers.CharField(required=False, help_text="A station's code. Default: the first station.")
    latitude = FiniteFloatField(
        required=False, min_value=-90, max_value=90, help_text="Of a start that is no station."
    )
    longitude = FiniteFloatField(required=False, min_value=-180, max_value=180)
    method = serializers.ChoiceField(list(METHOD_LABELS), required=False)
    polish = serializers.BooleanField(default=True)


class SurfaceSerializer(_StationListSerializer):
    parameter = serializers.CharField(required=False)
    layer = serializers.ChoiceField(Layer.choices, required=False)
    first_day = serializers.DateField(required=False, help_text="Default: a year before the last.")
    last_day = serializers.DateField(required=False, help_text="Default: that of the latest value.")
    hidden = serializers.IntegerField(required=False, min_value=MIN_HIDDEN, max_value=MAX_HIDDEN)
    algorithm = serializers.ChoiceField(list(TRAINING_OPTIONS), required=False)
