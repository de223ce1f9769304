from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.accounts.models import Role
from core.accounts.permissions import get_authenticated_user
from core.common.api.serializers import validate_data
from core.jobs.api import JobSerializer, build_accepted_response
from research.fieldwork import gpx
from research.fieldwork.api.serializers import RoundSerializer, SurfaceSerializer
from research.fieldwork.models import Round
from research.fieldwork.selectors import get_visible_results
from research.fieldwork.services import start_round, start_surface


class RoundCreateView(APIView):
    write_role = Role.ANALYST

    @extend_schema(request=RoundSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Plan a sampling round. The job's result has the stops in order, and the address of the GPX file."""
        return build_accepted_response(
            request,
            start_round(get_authenticated_user(request), **validate_data(RoundSerializer, request.data)),
        )


class RoundGpxView(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client may accept GPX alone, which no renderer offers."""
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(responses={(200, gpx.MEDIA_TYPE): bytes})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """The round that the job with this id planned."""
        return gpx.build_gpx_response(get_object_or_404(get_visible_results(Round, request.user), pk=pk))


class SurfaceCreateView(APIView):
    write_role = Role.ANALYST

    @extend_schema(request=SurfaceSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Fit both surfaces. The job's result has their errors, and GeoJSON of those that beat the mean."""
        return build_accepted_response(
            request,
            start_surface(get_authenticated_user(request), **validate_data(SurfaceSerializer, request.data)),
        )
