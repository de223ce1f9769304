"""The first admin's registration, and the lockout page."""

from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _

from core.accounts.forms import FirstAdminForm
from core.accounts.models import Role, User
from core.accounts.permissions import allow_anonymous
from core.accounts.services import get_welcome_path
from core.common.exceptions import NotFound
from core.common.locks import acquire_lock


@allow_anonymous
def welcome(request: HttpRequest, token: str) -> HttpResponse:
    with acquire_lock("welcome"):  # concurrent requests must not both find the link unused
        if not constant_time_compare(request.path, get_welcome_path() or ""):
            raise NotFound(_("This link has been used, or is not the one that the server printed."))
        form = FirstAdminForm(request.POST or None, instance=User(role=Role.ADMIN))
        if form.is_valid():
            login(request, form.save(), backend="django.contrib.auth.backends.ModelBackend")
            return redirect("/")
    return render(request, "accounts/welcome.html", {"form": form})


def render_lockout(request: HttpRequest, *attempt: Any) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    reason = _("Too many wrong passwords. Try again in %(minutes)d minutes, or ask an admin for a new one.")
    response = render(request, "403.html", {"reason": reason % {"minutes": seconds // 60}}, status=429)
    response["Retry-After"] = seconds
    return response
