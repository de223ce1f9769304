from typing import Any

from django.core.exceptions import ValidationError
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from core.common.api.serializers import StrictSerializer, validate_data
from measurements.api.serializers import ChoicesSerializer
from measurements.importing.saved_options import SerializedOptions, merge_options
from sources import selectors
from sources.models import Source
from sources.validation import FIELDS_BY_KIND, SETTING_NAMES, clean_source


class SourceSerializer(StrictSerializer, serializers.ModelSerializer):
    dry_run = serializers.BooleanField(
        source="is_draft",
        required=False,
        help_text="Pull once and store no values. Unset it to start the source",
    )
    options = serializers.JSONField(required=False, help_text="Answers for the importer, as in `imports/`")
    status = serializers.SerializerMethodField(help_text=", ".join(selectors.SourceStatus.values))
    has_secret = serializers.BooleanField(read_only=True)
    last_error = serializers.CharField(read_only=True, allow_blank=True)
    question = serializers.CharField(
        read_only=True, allow_null=True, help_text="Why a file waits for an admin"
    )
    waiting_import = serializers.IntegerField(read_only=True, allow_null=True)
    preview = serializers.SerializerMethodField(help_text="The import report of a dry run")

    class Meta:
        model = Source
        read_only_fields = ["last_success_at", "last_error_at", "failure_count", "next_run_at"]
        fields = [
            *("id", "kind", "name", "interval_minutes", "is_enabled", "dry_run", *SETTING_NAMES, "options"),
            *(
                "has_secret",
                "status",
                "last_error",
                *read_only_fields,
                "question",
                "waiting_import",
                "preview",
            ),
        ]
        extra_kwargs = {
            "secret": {"write_only": True},
            "interval_minutes": {"required": False},
            "is_enabled": {"default": True},
            "url": {"help_text": "Its credentials and query values are masked in responses"},
        }

    def get_status(self, source: Source) -> str:
        return selectors.get_status(source).value

    @extend_schema_field(serializers.JSONField(allow_null=True))
    def get_preview(self, source: Source) -> dict[str, Any] | None:
        delivery = selectors.get_preview(source)
        return delivery.batch.report if delivery else None

    def to_representation(self, instance: Source) -> dict[str, Any]:
        return super().to_representation(instance) | {"url": instance.redacted_url}

    def validate_options(self, options: Any) -> SerializedOptions:
        if not isinstance(options, dict) or "conflicts" in options:
            raise serializers.ValidationError(
                'Give an object such as {"date_order": "dmy"}, without `conflicts`.'
            )
        return merge_options({}, validate_data(ChoicesSerializer, options))

    def build_source(self) -> Source:
        """Return the instance, or a new source, with the validated data. Nothing is saved."""
        self.is_valid(raise_exception=True)
        data, source = self.validated_data, self.instance or Source()
        if source.pk and data.get("kind", source.kind) != source.kind:
            raise serializers.ValidationError({"kind": "The kind of a source cannot change."})
        if source.pk and data.get("is_draft") and not source.is_draft:
            raise serializers.ValidationError({"dry_run": "Only a new source can be a dry run."})
        kind = data.get("kind", source.kind)
        foreign_names = (data.keys() & SETTING_NAMES) - set(FIELDS_BY_KIND[kind])
        if errors := {
            name: f"Not a setting of the kind {kind}."
            for name in foreign_names
            if data[name] != getattr(source, name)
        }:
            raise serializers.ValidationError(errors)
        for name, value in data.items():
            setattr(source, name, value)
        try:
            clean_source(source)
        except ValidationError as error:
            raise serializers.ValidationError(error.message_dict) from None
        return source
