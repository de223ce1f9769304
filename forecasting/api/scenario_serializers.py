from rest_framework import serializers

from core.common.api.serializers import FiniteFloatField, StrictSerializer
from forecasting.api.serializers import PeriodSerializer
from forecasting.scenarios import Operation

MAX_CHANGES = 1000


class InputChangeSerializer(StrictSerializer):
    input = serializers.CharField(help_text="A parameter code from `inputs`")
    operation = serializers.ChoiceField(Operation.values)
    value = FiniteFloatField(help_text="In the input's unit, or the factor of `scale`")
    start = serializers.DateField(required=False, help_text="Default: the forecast's first period")
    end = serializers.DateField(required=False, help_text="Inclusive. Default: its last period")


class ScenarioRequestSerializer(StrictSerializer):
    changes = serializers.ListField(
        child=serializers.DictField(),
        max_length=MAX_CHANGES,
        help_text="Each has `input`, `operation` (shift, scale, replace), `value`, optionally `start`, `end`",
    )


class ScenarioInputSerializer(serializers.Serializer):
    input = serializers.CharField()
    unit = serializers.CharField(allow_blank=True)
    is_forecast = serializers.BooleanField(help_text="`assumed` comes from an imported forecast")
    dates = serializers.ListField(child=serializers.DateField())
    assumed = serializers.ListField(child=serializers.FloatField(), help_text="By the published forecast")
    scenario = serializers.ListField(child=serializers.FloatField())
    lower = serializers.ListField(child=serializers.FloatField(), help_text="The least that is accepted")
    upper = serializers.ListField(child=serializers.FloatField(), help_text="The most that is accepted")


class DriversSerializer(serializers.Serializer):
    """By lead, the parts that add up to the published mean."""

    season = serializers.ListField(child=serializers.FloatField())
    recent = serializers.ListField(child=serializers.FloatField())
    inputs = serializers.ListField(child=serializers.FloatField())


class OutcomeSerializer(serializers.Serializer):
    risk = serializers.FloatField(allow_null=True, help_text="The highest `chance_below` still to end")
    periods = PeriodSerializer(many=True)


class ScenarioSerializer(serializers.Serializer):
    forecast = serializers.IntegerField(help_text="The id of the published forecast")
    threshold = serializers.FloatField(allow_null=True)
    caveat = serializers.CharField()
    inputs = ScenarioInputSerializer(many=True, help_text="Those whose effect the record supports")
    drivers = DriversSerializer(allow_null=True)
    published = OutcomeSerializer()
    scenario = OutcomeSerializer()
