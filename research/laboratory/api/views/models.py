from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.accounts.models import Role
from core.accounts.permissions import get_authenticated_user
from core.common.api.serializers import validate_data
from core.common.api.views import ListView
from core.jobs.api import JobSerializer, build_accepted_response
from forecasting.engine.options import get_options
from forecasting.engine.registry import FAMILIES
from forecasting.messages import format_message
from forecasting.models import SavedModel
from forecasting.services import start_forecast
from measurements.selectors import find_parameter
from research.laboratory import labels, saved_models
from research.laboratory.api import serializers
from research.laboratory.training import TrainingRequest, start_training, validate_training_request
from stations.selectors import find_station


class FamilyList(APIView):
    @extend_schema(responses=serializers.FamilySerializer(many=True))
    def get(self, request: Request) -> Response:
        """The families that can be built, with their options."""
        return Response(
            [
                {
                    "family": family,
                    "name": labels.get_family_label(family),
                    "options": [vars(option) for option in get_options(model_class).values()],
                }
                for family, model_class in FAMILIES.items()
            ]
        )


class PlanView(APIView):
    write_role = Role.ANALYST

    @extend_schema(request=serializers.TrainingRequestSerializer, responses=serializers.PlanSerializer)
    def post(self, request: Request) -> Response:
        """Rows against weights, without training."""
        plan = validate_training_request(
            TrainingRequest.from_fields(**validate_data(serializers.TrainingRequestSerializer, request.data))
        ).plan_training()
        notes = [format_message(note) for note in plan.notes]
        return Response(
            {"rows": plan.rows, "columns": len(plan.layout.columns), "weights": plan.weights, "notes": notes}
        )


@extend_schema_view(get=extend_schema(parameters=[serializers.ModelQuery]))
class ModelList(ListView):
    write_role = Role.ANALYST
    queryset = SavedModel.objects.none()
    serializer_class = serializers.SavedModelSerializer
    filter_backends = ()

    def get_queryset(self) -> QuerySet[SavedModel]:
        query, models = (
            validate_data(serializers.ModelQuery, self.request.query_params),
            saved_models.get_saved_models(),
        )
        if "station" in query:
            models = models.filter(station=find_station(query["station"]))
        if "parameter" in query:
            models = models.filter(parameter=find_parameter(query["parameter"]))
        return models

    @extend_schema(request=serializers.TrainingRequestSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Train and save a model. The job's result names it as `model`."""
        training_request = TrainingRequest.from_fields(
            **validate_data(serializers.TrainingRequestSerializer, request.data)
        )
        return build_accepted_response(
            request, start_training(training_request, get_authenticated_user(request))
        )


class ModelView(APIView):
    write_role = Role.ANALYST

    @extend_schema(responses=serializers.DiagnosedModelSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return Response(serializers.DiagnosedModelSerializer(saved_models.find_model(pk)).data)

    @extend_schema(request=serializers.ChangeSerializer, responses=serializers.SavedModelSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Rename it, or change `issuing`, which also starts a new forecast of its station."""
        model, changes = (
            saved_models.find_model(pk),
            validate_data(serializers.ChangeSerializer, request.data),
        )
        with transaction.atomic():
            if "name" in changes:
                model.name = changes["name"]
                model.save(update_fields=["name"])
            if changes.get("issuing", model.issuing) != model.issuing:
                saved_models.switch_issuing(model, changes["issuing"], get_authenticated_user(request))
        return Response(serializers.SavedModelSerializer(saved_models.find_model(pk)).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        saved_models.delete_model(saved_models.find_model(pk))
        return Response(status=204)


class ModelForecastView(APIView):
    write_role = Role.ANALYST

    @extend_schema(request=serializers.HorizonSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Forecast in closed loop from the latest data, without retraining."""
        forecast_request = saved_models.build_forecast_request(
            saved_models.find_model(pk), **validate_data(serializers.HorizonSerializer, request.data)
        )
        return build_accepted_response(
            request, start_forecast(forecast_request, get_authenticated_user(request))
        )


class OneStepView(APIView):
    @extend_schema(responses=serializers.OneStepSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The model run one period ahead over today's record, without retraining."""
        rows = saved_models.build_one_step_rows(saved_models.find_model(pk))
        return Response([dict(zip(saved_models.ONE_STEP_HEADER, row, strict=True)) for row in rows])
