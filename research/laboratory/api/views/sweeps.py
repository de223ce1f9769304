from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.accounts.models import Role
from core.accounts.permissions import get_authenticated_user
from core.common.api.renderers import Table, build_table
from core.common.api.serializers import validate_data
from core.common.api.views import ListView
from core.jobs.api import JobSerializer, build_accepted_response
from research.laboratory import sweeps
from research.laboratory.api import serializers
from research.laboratory.models import Sweep
from research.laboratory.sweep_results import load_results


class SweepList(ListView):
    write_role = Role.ANALYST
    queryset = Sweep.objects.select_related("parameter").defer("stages")
    serializer_class = serializers.SweepSerializer
    filter_backends = ()

    @extend_schema(request=serializers.GridSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Try each combination in `vary` at each station (default: all). The job names the `sweep`."""
        sweep = sweeps.build_sweep(**validate_data(serializers.GridSerializer, request.data))
        return build_accepted_response(request, sweeps.start_sweep(sweep, get_authenticated_user(request)))


class ThesisStudyView(APIView):
    write_role = Role.ANALYST

    @extend_schema(request=serializers.StudySerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Reproduce the thesis, by default at the eight stations with the most data."""
        sweep = sweeps.build_thesis_study(**validate_data(serializers.StudySerializer, request.data))
        return build_accepted_response(request, sweeps.start_sweep(sweep, get_authenticated_user(request)))


class SweepView(APIView):
    write_role = Role.ANALYST

    def table(self, sweep_data: list[dict[str, Any]]) -> Table:
        """In CSV, a row for each trial."""
        header = (
            "stage",
            "station",
            "config",
            "rank",
            "thesis_rank",
            *serializers.FitMetricsSerializer().fields,
        )
        return build_table(header, (trial | (trial["figures"] or {}) for trial in sweep_data[0]["trials"]))

    @extend_schema(responses=serializers.SweepTrialsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        sweep = sweeps.find_sweep(pk)
        # Plain dicts, because serializer fields take seconds for thousands of rows.
        trials = [
            {
                name: getattr(result, name)
                for name in ("stage", "station", "config", "rank", "thesis_rank", "notes")
            }
            | {"figures": result.metrics and result.metrics.to_rounded_dict()}
            for stage in sweep.stage_numbers
            for result in load_results(sweep, stage)
        ]
        return Response({**serializers.SweepSerializer(sweep).data, "trials": trials})

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        sweeps.delete_sweep(sweeps.find_sweep(pk))
        return Response(status=204)
