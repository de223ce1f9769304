"""Tokens, roles and the rate limit, for the API."""

import time
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.core.cache import cache
from django.db import OperationalError
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle
lazy from rest_framework.views import APIView

from core.accounts.models import Role, Token, User
from core.accounts.permissions import get_client_address, has_role
from core.common.compiled_queries import CompiledModelQuery

_TOKEN_QUERY = CompiledModelQuery(Token, lambda digest: Q(digest=digest), relations=["user"])


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        """Restricts delivery tokens here, so that no view's own permission classes can admit one."""
        credentials = super().authenticate(request)
        if credentials and credentials[1].is_delivery_only:
            view = (request.parser_context or {}).get("view")
            if request.method != "POST" or not getattr(view, "accepts_delivery_token", False):
                raise PermissionDenied(_("This token can only deliver measurements."))
        return credentials

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        now = timezone.now()
        token = _TOKEN_QUERY.fetch_first(digest=Token.compute_digest(key))
        if token is None or token.is_expired or not token.user.is_active:
            raise AuthenticationFailed(_("The token is unknown, expired or revoked."))
        # Recording every use would make each read a write.
        if token.last_used_at is None or now - token.last_used_at > timedelta(minutes=5):
            with suppress(OperationalError):  # a full disk does not stop reading
                Token.objects.filter(pk=token.pk).update(last_used_at=now)
        return token.user, token


class HasRole(BasePermission):
    """Reading needs a view's `read_role` (viewer by default), and writing its `write_role` (admin)."""

    def has_permission(self, request: Request, view: APIView) -> bool:
        if request.method in SAFE_METHODS:
            return has_role(request.user, getattr(view, "read_role", Role.VIEWER))
        return has_role(request.user, getattr(view, "write_role", Role.ADMIN))


class RateLimit(BaseThrottle):
    """So many requests in each minute of the clock for a token, a signed-in user or else an address.

    DRF's own throttles keep the time of every request, which at this rate costs more than the request.
    """

    def allow_request(self, request: Request, view: APIView | None) -> bool:
        if isinstance(request.auth, Token):
            client = f"token-{request.auth.pk}"
        else:
            client = f"user-{request.user.pk or get_client_address(request)}"
        key = f"requests-{int(time.time() // 60)}-{client}"
        return cache.add(key, 1, timeout=120) or cache.incr(key) <= settings.RATE_LIMIT

    def wait(self) -> float:
        return 60 - time.time() % 60
