from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.accounts.models import Role
from core.accounts.permissions import get_user
from core.common.api.views import ListView
from sources import selectors, services
from sources.api.serializers import SourceSerializer
from sources.models import Source


def _build_response(request: Request, source: Source, status: int) -> Response:
    location = request.build_absolute_uri(reverse("api:source", args=[source.pk]))
    data = SourceSerializer(selectors.get_sources().get(pk=source.pk)).data
    return Response(data, status=status, headers={"Location": location})


class SourceList(ListView):
    serializer_class = SourceSerializer
    filterset_fields = ["kind"]
    read_role = Role.ADMIN

    def get_queryset(self) -> QuerySet[Source]:
        return selectors.get_sources().filter(is_draft=False)

    @extend_schema(responses={201: SourceSerializer})
    def post(self, request: Request) -> Response:
        """Add a source. Its first pull starts at once."""
        source = SourceSerializer(data=request.data).build_source()
        services.save_source(source, get_user(request))
        return _build_response(request, source, 201)


class SourceDetail(generics.RetrieveDestroyAPIView):
    """A source with its status. DELETE keeps the values that it imported."""

    serializer_class = SourceSerializer
    read_role = Role.ADMIN

    def get_queryset(self) -> QuerySet[Source]:
        return selectors.get_sources()

    def patch(self, request: Request, pk: int) -> Response:
        source = SourceSerializer(self.get_object(), data=request.data, partial=True).build_source()
        services.save_source(source, get_user(request))
        return _build_response(request, source, 200)

    def perform_destroy(self, instance: Source) -> None:
        services.delete_source(instance, get_user(self.request))


class SourcePull(APIView):
    @extend_schema(request=None, responses={202: SourceSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Pull now, without waiting for the next run."""
        source = get_object_or_404(Source, pk=pk)
        services.request_pull(source)
        return _build_response(request, source, 202)
