"""An admin's pages for users."""

from axes.utils import reset
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from core.accounts import services
from core.accounts.forms import UserForm
from core.accounts.models import Role, User
from core.accounts.permissions import get_user, require_role
from core.accounts.views.account import build_token_context


@require_role(Role.ADMIN)
def user_list(request: HttpRequest) -> HttpResponse:
    form = UserForm(request.POST or None)
    if _save_user(request, form):
        return redirect("accounts:user", form.instance.pk)
    active_token_count = Count("tokens", filter=Q(tokens__expires_at__gt=timezone.now()))
    users = User.objects.annotate(live_tokens=active_token_count).order_by("-is_active", "username")
    return render(request, "accounts/users.html", {"form": form, "users": users})


@require_role(Role.ADMIN)
@never_cache
def user_page(request: HttpRequest, pk: int) -> HttpResponse:
    person, creating = get_object_or_404(User, pk=pk), "days" in request.POST
    form = UserForm(None if creating else request.POST or None, instance=person)
    if _save_user(request, form):
        update_session_auth_hash(request, person)
        return redirect("accounts:users" if person != request.user or person.is_staff else "/")
    context = {"form": form, "person": person} | build_token_context(request, person, creating=creating)
    return render(request, "accounts/user.html", context)


def _save_user(request: HttpRequest, form: UserForm) -> bool:
    if not form.is_bound:
        return False
    action = services.CHANGE if form.instance.pk else services.ADDITION
    with transaction.atomic():
        # Two admins who demote each other at once must not both succeed.
        list(User.objects.filter(role=Role.ADMIN).order_by("pk").select_for_update())
        if not form.is_valid():
            return False
        person = form.save()
        services.log_action(get_user(request), person, action, form)
    if form.cleaned_data["new_password"]:
        reset(username=person.username)  # lifts a lock-out
    messages.success(request, _("%(user)s is saved.") % {"user": person.username})
    return True
