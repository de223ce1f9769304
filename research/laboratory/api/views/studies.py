from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.accounts.models import Role
from core.accounts.permissions import get_authenticated_user
from core.common.api.serializers import StrictSerializer, validate_data
from core.jobs.api import JobSerializer, build_accepted_response
from forecasting.engine.evaluation.reservoir import LONGEST_DELAY
from forecasting.models import FREQUENCIES
from measurements.models import Layer
from research.laboratory.forms.studies import STORAGE_TIMES
from research.laboratory.studies import lag_selection, ranking, reservoir


class SeriesSerializer(serializers.Serializer):
    station = serializers.CharField()
    parameter = serializers.CharField(required=False)
    layer = serializers.ChoiceField(Layer.choices, required=False)
    frequency = serializers.ChoiceField(list(FREQUENCIES.items()), required=False)


class DelaysQuery(SeriesSerializer):
    inputs = serializers.ListField(child=serializers.CharField(), required=False)


class RankingSerializer(SeriesSerializer, StrictSerializer):
    horizon = serializers.IntegerField(required=False, min_value=1)


class ReservoirSerializer(StrictSerializer):
    station = serializers.CharField()
    release = serializers.CharField(default=reservoir.ReservoirRequest.release)
    inflow = serializers.CharField(default=reservoir.ReservoirRequest.inflow)
    storage = serializers.CharField(default=reservoir.ReservoirRequest.storage)
    storage_at = serializers.ChoiceField(list(STORAGE_TIMES.items()), required=False)
    longest_delay = serializers.IntegerField(required=False, min_value=0, max_value=LONGEST_DELAY)


class SuggestedDelaysView(APIView):
    @extend_schema(parameters=[DelaysQuery], responses=dict)
    def get(self, request: Request) -> Response:
        """Correlations by delay, and in `config` the inputs and delays that they suggest for a model."""
        return Response(lag_selection.suggest_delays(**validate_data(DelaysQuery, request.query_params)))


class RankingView(APIView):
    write_role = Role.ANALYST

    @extend_schema(request=RankingSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Rank every model for a station on the same unseen periods. The job's result is the ranking."""
        task = ranking.plan_ranking(**validate_data(RankingSerializer, request.data))
        return build_accepted_response(request, ranking.start_ranking(task, get_authenticated_user(request)))


class ReservoirStudyView(APIView):
    write_role = Role.ANALYST

    @extend_schema(request=ReservoirSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Estimate each day's release from inflow and storage. The job's result is the study's table."""
        study_request = reservoir.ReservoirRequest(**validate_data(ReservoirSerializer, request.data))
        return build_accepted_response(
            request, reservoir.start_reservoir_study(study_request, get_authenticated_user(request))
        )
