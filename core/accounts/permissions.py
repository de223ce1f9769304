"""Role-based access control. By default a page requires a viewer for GET and an analyst for POST."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.deprecation import MiddlewareMixin
lazy from rest_framework.request import Request

from core.accounts.models import Role, User
from core.common.navigation import get_return_url


def has_role(user: User | AnonymousUser, role: Role) -> bool:
    if not isinstance(user, User):
        return role == Role.VIEWER and settings.PUBLIC_READING
    return Role.values.index(user.role) >= Role.values.index(role)


def get_authenticated_user(request: HttpRequest | Request) -> User | None:
    return request.user if isinstance(request.user, User) else None


def get_user(request: HttpRequest | Request) -> User:
    """Return the user, in a view that requires authentication."""
    assert isinstance(request.user, User)
    return request.user


def get_client_address(request: HttpRequest | Request) -> str | None:
    """Return REMOTE_ADDR, which the server sets from a trusted proxy. Request headers are ignored."""
    return request.META.get("REMOTE_ADDR")


def get_post_data(role: Role, request: HttpRequest) -> QueryDict | None:
    """Return the POST data, or None for other methods. Raise PermissionDenied for a user below `role`."""
    if request.method != "POST":
        return None
    if not has_role(request.user, role):
        raise PermissionDenied
    return request.POST


def require_role[View: Callable[..., Any]](role: Role | None) -> Callable[[View], View]:
    def set_role(view: View) -> View:
        view.role = role  # type: ignore[attr-defined]
        return view

    return set_role


def allow_anonymous[View: Callable[..., Any]](view: View) -> View:
    return require_role(None)(view)


class AccessMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        if hasattr(view, "cls"):  # an API view, which `HasRole` guards
            return None
        in_admin = request.resolver_match and request.resolver_match.namespace == "admin"
        default_role = Role.VIEWER if request.method in ("GET", "HEAD", "OPTIONS") else Role.ANALYST
        role = Role.ADMIN if in_admin else getattr(view, "role", default_role)
        if role is None or has_role(request.user, role):
            return None
        if request.user.is_authenticated:
            raise PermissionDenied
        if "HX-Request" in request.headers:  # or the sign-in page would be put into a part of this one
            return HttpResponse(status=401, headers={"HX-Refresh": "true"})
        form_url = get_return_url(request) if request.method == "POST" else ""  # the action may refuse GET
        return redirect_to_login(form_url or request.get_full_path())


def get_permission_context(request: HttpRequest) -> dict[str, bool]:
    """For templates, to show only what the user may do."""
    user = getattr(request, "user", AnonymousUser())
    return {
        "can_read": has_role(user, Role.VIEWER),
        "can_analyse": has_role(user, Role.ANALYST),
        "can_administer": has_role(user, Role.ADMIN),
    }
