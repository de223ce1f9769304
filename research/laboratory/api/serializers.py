"""Request and response bodies. A class name determines the name of its OpenAPI component."""

from typing import Any

from drf_spectacular.utils import extend_schema_field, extend_schema_serializer
from rest_framework import serializers

from core.common.api.serializers import StrictSerializer
from forecasting.api.serializers import LeadSerializer, VerdictSerializer
from forecasting.engine.periods import Frequency
from forecasting.messages import format_skill_assessment
from forecasting.models import FREQUENCIES, SavedModel
from measurements.models import Layer
from research.laboratory import saved_models as reuse
from research.laboratory.models import Sweep
from research.laboratory.training import MAX_NAME_LENGTH


class SeriesSerializer(StrictSerializer):
    parameter = serializers.CharField(required=False, help_text="Default: DO")
    layer = serializers.ChoiceField(Layer.values, required=False)


class ModelOptionsSerializer(SeriesSerializer):
    frequency = serializers.ChoiceField(list(FREQUENCIES), required=False)
    family = serializers.CharField(required=False, help_text="See model-families/. Default: narx")
    config = serializers.DictField(required=False, help_text="The family's options. `delays` sets both kinds")
    name = serializers.CharField(required=False, allow_blank=True)


@extend_schema_serializer(component_name="Recipe")
class TrainingRequestSerializer(ModelOptionsSerializer):
    station = serializers.CharField(trim_whitespace=False)


class StudySerializer(SeriesSerializer):
    stations = serializers.ListField(child=serializers.CharField(trim_whitespace=False), required=False)


class GridSerializer(ModelOptionsSerializer, StudySerializer):
    vary = serializers.DictField(
        child=serializers.ListField(), help_text="For each option, the values to try"
    )


class ChangeSerializer(StrictSerializer):
    name = serializers.CharField(required=False, max_length=MAX_NAME_LENGTH)
    issuing = serializers.BooleanField(required=False, help_text="Whether it makes the station's forecasts")


class HorizonSerializer(StrictSerializer):
    horizon = serializers.IntegerField(required=False, min_value=1)


class ModelQuery(serializers.Serializer):
    station = serializers.CharField(required=False, trim_whitespace=False)
    parameter = serializers.CharField(required=False)


class OptionSerializer(serializers.Serializer):
    name = serializers.CharField()
    default = serializers.JSONField()
    limits = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    choices = serializers.ListField(child=serializers.CharField())


class FamilySerializer(serializers.Serializer):
    family = serializers.CharField()
    name = serializers.CharField()
    options = OptionSerializer(many=True)


class PlanSerializer(serializers.Serializer):
    rows = serializers.DictField(child=serializers.IntegerField(), help_text="By subset")
    columns = serializers.IntegerField()
    weights = serializers.IntegerField(allow_null=True, help_text="Null where the training decides it")
    notes = serializers.ListField(child=serializers.CharField())


@extend_schema_serializer(component_name="Figures")
class FitMetricsSerializer(serializers.Serializer):
    rows = serializers.IntegerField()
    weights = serializers.IntegerField()
    epochs = serializers.IntegerField(allow_null=True)
    mse = serializers.FloatField(
        allow_null=True, help_text="One step ahead on all rows, training rows included"
    )
    r_training = serializers.FloatField(allow_null=True)
    r_validation = serializers.FloatField(allow_null=True)
    r_test = serializers.FloatField(allow_null=True)
    r_all = serializers.FloatField(allow_null=True)
    r_squared = serializers.FloatField(allow_null=True, help_text="The square of `r_all`")
    unseen_periods = serializers.IntegerField()
    unseen_rmse = serializers.FloatField(allow_null=True, help_text="In the backtest")
    baseline_rmse = serializers.FloatField(allow_null=True, help_text="The seasonal average's")
    ratio = serializers.FloatField(allow_null=True, help_text="`unseen_rmse` over `baseline_rmse`")


class CheckSerializer(serializers.Serializer):
    code = serializers.CharField()
    value = serializers.FloatField(allow_null=True)
    least = serializers.FloatField(allow_null=True)
    most = serializers.FloatField(allow_null=True)
    passed = serializers.BooleanField(allow_null=True)


class CorrelogramSerializer(serializers.Serializer):
    lags = serializers.ListField(child=serializers.IntegerField())
    r = serializers.ListField(child=serializers.FloatField())
    pairs = serializers.ListField(child=serializers.IntegerField())


class DiagnosticsSerializer(serializers.Serializer):
    checks = CheckSerializer(many=True)
    by_lead = LeadSerializer(many=True)
    errors_by_epoch = serializers.DictField(child=serializers.ListField(child=serializers.FloatField()))
    autocorrelation = CorrelogramSerializer()
    cross_correlations = serializers.DictField(child=CorrelogramSerializer())
    details = serializers.DictField(help_text="Particular to the family")


class SavedModelSerializer(serializers.ModelSerializer):
    station = serializers.CharField(source="station.code")
    parameter = serializers.CharField(source="parameter.code")
    trained_until = serializers.SerializerMethodField(
        help_text="The first day of the last period that it saw"
    )
    figures = serializers.SerializerMethodField()
    verdict = serializers.SerializerMethodField(help_text="Null for a model that only estimates the present")
    notes = serializers.SerializerMethodField()

    class Meta:
        model = SavedModel
        fields = [
            *("id", "name", "station", "parameter", "layer", "frequency", "family", "config"),
            *("issuing", "created_at", "trained_until", "figures", "verdict", "notes"),
        ]

    @extend_schema_field(serializers.DateField)
    def get_trained_until(self, model: SavedModel) -> str:
        return str(Frequency(model.frequency).get_first_day(model.trained_until))

    @extend_schema_field(FitMetricsSerializer)
    def get_figures(self, model: SavedModel) -> dict[str, Any]:
        return reuse.get_metrics(model).to_rounded_dict()

    @extend_schema_field(VerdictSerializer(allow_null=True))
    def get_verdict(self, model: SavedModel) -> dict[str, Any] | None:
        verdict = reuse.get_skill_assessment(model)
        horizon = Frequency(model.frequency).default_horizon
        return vars(verdict) | {"sentence": format_skill_assessment(verdict, horizon)} if verdict else None

    def get_notes(self, model: SavedModel) -> list[str]:
        return reuse.format_notes(model)


class DiagnosedModelSerializer(SavedModelSerializer):
    diagnostics = serializers.SerializerMethodField()

    class Meta(SavedModelSerializer.Meta):
        fields = [*SavedModelSerializer.Meta.fields, "diagnostics"]

    @extend_schema_field(DiagnosticsSerializer)
    def get_diagnostics(self, model: SavedModel) -> dict[str, Any]:
        diagnosis, summary = model.diagnosis, reuse.restore_fit(model).summary
        return {
            "checks": CheckSerializer(diagnosis.checklist, many=True).data,
            "by_lead": diagnosis.by_lead,
            "errors_by_epoch": summary.errors,
            "autocorrelation": diagnosis.autocorrelation,
            "cross_correlations": dict(diagnosis.cross_correlations),
            "details": summary.details,
        }


class OneStepSerializer(serializers.Serializer):
    date = serializers.DateField()
    observed = serializers.FloatField(allow_null=True)
    predicted = serializers.FloatField()
    subset = serializers.CharField(
        allow_blank=True, help_text="training, validation, test, or new since training"
    )


class SweepSerializer(serializers.ModelSerializer):
    parameter = serializers.CharField(source="parameter.code")

    class Meta:
        model = Sweep
        fields = ["id", "name", "parameter", "layer", "frequency", "fits", "job", "created_at"]


class TrialSerializer(serializers.Serializer):
    stage = serializers.IntegerField()
    station = serializers.CharField()
    config = serializers.DictField()
    rank = serializers.IntegerField(
        allow_null=True, help_text="By error on unseen periods, at its stage and station"
    )
    thesis_rank = serializers.IntegerField(allow_null=True, help_text="By the lowest R of the three subsets")
    figures = FitMetricsSerializer(allow_null=True)
    notes = serializers.ListField(child=serializers.CharField(), help_text="Without figures, the reason")


class SweepTrialsSerializer(SweepSerializer):
    trials = TrialSerializer(many=True, help_text="Those that have ended")

    class Meta(SweepSerializer.Meta):
        fields = [*SweepSerializer.Meta.fields, "trials"]
