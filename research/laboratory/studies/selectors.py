"""Stored rankings and reservoir studies, newest first. Reading them requires an authenticated user."""

from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet

from core.accounts.models import User
from research.laboratory.models import Ranking, ReservoirStudy


def get_visible_rankings(user: User | AnonymousUser) -> QuerySet[Ranking]:
    rankings = Ranking.objects.order_by("-id")
    return rankings if user.is_authenticated else rankings.none()


def get_visible_reservoir_studies(user: User | AnonymousUser) -> QuerySet[ReservoirStudy]:
    studies = ReservoirStudy.objects.select_related("station").order_by("-id")
    return studies if user.is_authenticated else studies.none()
