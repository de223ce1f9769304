from typing import Any

from rest_framework import serializers

from core.common.api.serializers import StrictSerializer
from measurements.importing.conflicts import ConflictResolution
from measurements.models import DETAIL_COLUMNS, ImportBatch, Measurement, Parameter
from measurements.parsing.types import CodeAnswer


class ParameterSerializer(serializers.ModelSerializer):
    class Meta:
        model = Parameter
        exclude = ["id"]


class MeasurementSerializer(serializers.ModelSerializer):
    station = serializers.CharField(source="station.code")
    date = serializers.CharField(
        help_text="ISO 8601 in the station's zone, with no time where none was given"
    )
    parameter = serializers.CharField(source="parameter.code")
    unit = serializers.CharField(source="parameter.unit", allow_blank=True)

    class Meta:
        model = Measurement
        fields = [
            "id",
            "station",
            "date",
            "parameter",
            "value",
            "unit",
            "qualifier",
            "depth",
            "flag",
            "flag_code",
            "flag_source",
            "layer",
            *DETAIL_COLUMNS,
            "batch",
        ]


MAX_TEXT_LENGTH = 600


class TextMappingField(serializers.JSONField):
    """An object of texts, which a form sends as JSON."""

    def to_internal_value(self, data: Any) -> Any:
        pairs = super().to_internal_value(data)
        texts = [*pairs, *pairs.values()] if isinstance(pairs, dict) else [None]
        if not all(
            isinstance(text, str) and text.isprintable() and 0 < len(text.strip()) <= MAX_TEXT_LENGTH
            for text in texts
        ):
            raise serializers.ValidationError('Give an object of texts, such as {"O2": "DO (mg/L)"}.')
        return pairs


class ChoicesSerializer(StrictSerializer):
    station = serializers.CharField(required=False, max_length=100, help_text="For a file that names none")
    station_from = serializers.ChoiceField(["sheet", "file"], required=False)
    date_order = serializers.ChoiceField(["dmy", "mdy", "ymd"], required=False)
    decimal = serializers.ChoiceField(["point", "comma"], required=False)
    columns = TextMappingField(
        required=False, help_text='What columns mean: {"Punkt": "station", "O2": "DO (mg/L)"}'
    )
    stations = TextMappingField(
        required=False, help_text='The file\'s codes, and ours for them: {"A 1": "A1"}'
    )
    codes = TextMappingField(
        required=False,
        help_text=f'What codes mean, as in {{"Remark:X": "flag"}}. The answers are {", ".join(CodeAnswer)}',
    )
    # None, so that a form without the field does not unset an option of the dry run.
    include_other_media = serializers.BooleanField(
        default=None, allow_null=True, help_text="Also store groundwater, effluent and so on"
    )
    include_controls = serializers.BooleanField(
        default=None, allow_null=True, help_text="Also store blanks and other control samples"
    )
    conflicts = serializers.ChoiceField(
        ConflictResolution.values,
        required=False,
        help_text="Where a new value meets a correction by hand. By default the conflict stays open",
    )

    def validate_codes(self, codes: dict[str, str]) -> dict[str, str]:
        if not all(":" in key and answer in CodeAnswer for key, answer in codes.items()):
            answers = ", ".join(CodeAnswer)
            raise serializers.ValidationError(
                f'Give {{"COLUMN:CODE": ANSWER}}, with ANSWER one of {answers}.'
            )
        return codes


class UploadSerializer(ChoicesSerializer):
    file = serializers.ListField(child=serializers.FileField(), allow_empty=False)
    kind = serializers.ChoiceField(["measurements", "stations", "forecasts"], default="measurements")
    dry_run = serializers.BooleanField(default=False, help_text="Store nothing until the import is confirmed")
    fresh = serializers.BooleanField(default=False, help_text="Use no choices remembered from earlier files")


class BatchSerializer(serializers.ModelSerializer):
    user = serializers.StringRelatedField(allow_null=True)  # type: ignore[var-annotated]
    counts = serializers.JSONField(read_only=True, allow_null=True)

    class Meta:
        model = ImportBatch
        fields = [
            "id",
            "name",
            "kind",
            "state",
            "user",
            "job",
            "created_at",
            "published_at",
            "undone_at",
            "counts",
        ]


class ReportSerializer(BatchSerializer):
    class Meta(BatchSerializer.Meta):
        fields = [*BatchSerializer.Meta.fields, "choices", "report"]
