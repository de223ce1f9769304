from typing import Any

import django_filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics
from rest_framework.exceptions import NotAuthenticated, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from alerts import selectors, services
from alerts.api.serializers import AlertSerializer, RuleSerializer, SavedRuleSerializer
from alerts.models import Episode, Rule
from core.accounts.models import Role
from core.accounts.permissions import get_authenticated_user, get_user, has_role
from core.common.api.views import ListView
from core.jobs.api import JobSerializer, build_accepted_response
from stations.models import Station
from stations.selectors import find_station


class RuleView(generics.GenericAPIView):
    serializer_class = RuleSerializer
    write_role = Role.ANALYST

    def get_queryset(self) -> QuerySet[Rule]:
        return selectors.get_visible_rules(self.request.user)

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), "is_admin": has_role(self.request.user, Role.ADMIN)}

    def build_rule(self, stored: Rule | None = None) -> tuple[Rule, list[Station]]:
        serializer = RuleSerializer(stored, data=self.request.data, partial=stored is not None)
        serializer.is_valid(raise_exception=True)
        return serializer.build_rule()

    def save_rule(self, stored: Rule | None = None) -> Response:
        rule, stations = self.build_rule(stored)
        secret = services.save_rule(
            rule, stations, get_user(self.request), services.get_site_url(self.request)
        )
        serializer = SavedRuleSerializer(rule, context=self.get_serializer_context() | {"secret": secret})
        return Response(serializer.data, status=200 if stored else 201)


class RuleList(RuleView, ListView):
    @extend_schema(responses={201: SavedRuleSerializer})
    def post(self, request: Request) -> Response:
        """Create a rule, and subscribe its author. Only an admin may set `webhook_url` or `emails`."""
        return self.save_rule()


class RuleDetail(RuleView, generics.RetrieveAPIView):
    def get_editable_rule(self) -> Rule:
        rule = self.get_object()
        if not selectors.can_edit_rule(self.request.user, rule):
            raise PermissionDenied
        return rule

    @extend_schema(responses={200: SavedRuleSerializer})
    def patch(self, request: Request, pk: int) -> Response:
        """Change the rule. Pausing it or changing its condition cancels its open alerts."""
        return self.save_rule(self.get_editable_rule())

    def delete(self, request: Request, pk: int) -> Response:
        """Delete the rule with its alerts."""
        services.delete_rule(self.get_editable_rule())
        return Response(status=204)


class RuleReplay(RuleView):
    @extend_schema(responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Replay a rule over the past two years, without saving it. The job's result has the counts."""
        return build_accepted_response(request, services.start_replay(*self.build_rule(), get_user(request)))


class AlertFilter(django_filters.FilterSet):
    open = django_filters.BooleanFilter("ended_at", "isnull")
    station = django_filters.CharFilter(method="filter_station", strip=False)

    class Meta:
        model = Episode
        fields = ["kind"]

    def filter_station(self, episodes: QuerySet[Episode], name: str, code: str) -> QuerySet[Episode]:
        return episodes.filter(station=find_station(code))


class AlertView(generics.GenericAPIView):
    serializer_class = AlertSerializer

    def get_queryset(self) -> QuerySet[Episode]:
        return selectors.get_visible_episodes(self.request.user)

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), "site_url": services.get_site_url(self.request)}


class AlertList(AlertView, ListView):
    """One entry for each episode, the open ones first."""

    filterset_class = AlertFilter


class AlertDetail(AlertView, generics.RetrieveAPIView):
    """One episode."""


class AlertAcknowledge(AlertView):
    write_role = Role.VIEWER

    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        """Record that you have taken the alert on."""
        if not (user := get_authenticated_user(request)):
            raise NotAuthenticated
        services.acknowledge_episode(self.get_object(), user)
        return Response(self.get_serializer(self.get_object()).data)
