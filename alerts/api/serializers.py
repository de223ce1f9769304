from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers

from alerts.messages import describe_condition, describe_end, describe_start
from alerts.models import Episode, Rule
from alerts.services import complete_rule
from core.common.api.serializers import FiniteFloatField, StrictSerializer
from core.common.exceptions import NotFound
from core.common.outbound import MAX_URL_LENGTH
from measurements.selectors import find_parameter
from stations.models import Station
from stations.selectors import find_basin, find_station

MAX_STATION_COUNT = 5000


class RuleSerializer(StrictSerializer, serializers.ModelSerializer):
    """With neither `stations` nor `basin`, a rule covers all stations."""

    parameter = serializers.CharField(required=False, allow_null=True, help_text="A code. Default: DO")
    threshold = FiniteFloatField(
        required=False, allow_null=True, help_text="For DO, null means that of each station's standard"
    )
    hysteresis = FiniteFloatField(required=False, allow_null=True, min_value=0)
    chance = FiniteFloatField(required=False, min_value=0.01, max_value=0.99)
    stations = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        required=False,
        max_length=MAX_STATION_COUNT,
        source="station_codes",
    )
    basin = serializers.CharField(required=False, allow_null=True, help_text="A name")
    emails = serializers.ListField(child=serializers.EmailField(max_length=254), required=False)
    webhook_url = serializers.CharField(
        required=False, allow_blank=True, write_only=True, max_length=MAX_URL_LENGTH
    )
    webhook_host = serializers.CharField(read_only=True)
    description = serializers.SerializerMethodField()

    class Meta:
        model = Rule
        fields = [
            *("id", "name", "description", "kind", "parameter", "layer", "direction", "threshold"),
            *("hysteresis", "duration_minutes", "chance", "days", "silence_hours", "stations", "basin"),
            *("covers_network", "emails", "webhook_url", "webhook_host", "language", "is_active"),
        ]
        read_only_fields = ["covers_network"]

    def get_description(self, rule: Rule) -> str:
        return describe_condition(rule)

    def to_representation(self, rule: Rule) -> dict[str, Any]:
        data = super().to_representation(rule)
        data["parameter"] = rule.parameter.code if rule.parameter else None
        data["emails"] = rule.emails if self.context["is_admin"] else []
        return data

    def build_rule(self) -> tuple[Rule, list[Station]]:
        """Return the completed, unsaved rule with its stations. Call after validation."""
        rule: Rule = self.instance or Rule()
        values = dict(self.validated_data)
        stations = list(rule.stations.all()) if rule.pk else []
        has_new_scope = "station_codes" in values or "basin" in values
        try:
            if "station_codes" in values:
                stations = list(dict.fromkeys(map(find_station, values.pop("station_codes"))))
            for name, find_object in (("parameter", find_parameter), ("basin", find_basin)):
                if values.get(name):
                    values[name] = find_object(values[name])
            if values.get("parameter", rule.parameter) != rule.parameter:
                rule.hysteresis = rule.threshold = None  # they were in the former parameter's unit
            for name, value in values.items():
                setattr(rule, name, value)
            if has_new_scope:
                rule.covers_network = not (stations or rule.basin_id)
            complete_rule(rule, stations)
        except NotFound as error:
            raise serializers.ValidationError(str(error)) from None
        except ValidationError as error:
            raise serializers.ValidationError(error.message_dict) from None
        return rule, stations


class SavedRuleSerializer(RuleSerializer):
    webhook_secret = serializers.SerializerMethodField(
        help_text="The signing secret, only in the response that set `webhook_url`"
    )

    class Meta(RuleSerializer.Meta):
        fields = [*RuleSerializer.Meta.fields, "webhook_secret"]

    def get_webhook_secret(self, rule: Rule) -> str | None:
        return self.context["secret"] or None


class AlertSerializer(serializers.ModelSerializer):
    """One episode. The context has `site_url`."""

    state = serializers.SerializerMethodField(help_text="`open` or `ended`")
    station = serializers.SlugRelatedField[Station](slug_field="code", read_only=True)
    source = serializers.IntegerField(source="source_id", allow_null=True)  # type: ignore[assignment]
    parameter = serializers.CharField(source="parameter.code", allow_null=True)
    unit = serializers.CharField(source="parameter.unit", allow_null=True)
    chance = serializers.FloatField(source="forecast_chance", allow_null=True)
    message = serializers.SerializerMethodField()
    url = serializers.SerializerMethodField()

    class Meta:
        model = Episode
        fields = [
            *("id", "rule", "kind", "state", "station", "source", "parameter", "layer", "direction"),
            *("threshold", "value", "qualifier", "worst_value", "unit", "chance", "forecast_date"),
            *("started_at", "opened_at", "ended_at", "end_reason", "acknowledged_at", "message", "url"),
        ]

    def get_state(self, episode: Episode) -> str:
        return "ended" if episode.ended_at else "open"

    def get_message(self, episode: Episode) -> str:
        return " ".join([describe_start(episode), *([describe_end(episode)] if episode.ended_at else [])])

    def get_url(self, episode: Episode) -> str:
        return self.context["site_url"] + episode.get_absolute_url()
