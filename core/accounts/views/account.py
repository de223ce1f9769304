"""The signed-in user's tokens and password."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from core.accounts import services
from core.accounts.forms import TokenForm
from core.accounts.models import Role, Token, User
from core.accounts.permissions import get_user, has_role, require_role


def build_token_context(request: HttpRequest, owner: User, *, creating: bool) -> dict[str, object]:
    """What accounts/tokens.html shows. A new token's secret is in this one response and nowhere else."""
    form, secret = TokenForm(request.POST if creating else None, owner=owner), ""
    if form.is_valid():
        secret = Token.issue(owner, **form.cleaned_data)
        services.log_action(
            get_user(request), owner.tokens.get(digest=Token.compute_digest(secret)), services.ADDITION
        )
        form = TokenForm(owner=owner)
    return {"token_form": form, "secret": secret, "tokens": owner.tokens.order_by("-id")}


@require_role(Role.VIEWER)
@login_required
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    context = build_token_context(request, get_user(request), creating=request.method == "POST")
    return render(request, "accounts/account.html", context)


@require_role(Role.VIEWER)
@login_required
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_user(request)
    token = get_object_or_404(Token.objects.all() if has_role(user, Role.ADMIN) else user.tokens.all(), pk=pk)
    services.log_action(user, token, services.DELETION)
    token.delete()
    messages.success(request, _("The token “%(name)s” no longer works.") % {"name": token.name})
    return redirect("accounts:account") if token.user == user else redirect("accounts:user", token.user_id)


@require_role(Role.VIEWER)
@login_required
def change_password(request: HttpRequest) -> HttpResponse:
    form = PasswordChangeForm(get_user(request), request.POST or None, label_suffix="")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password is changed, and your other browsers are signed out."))
        return redirect("accounts:account")
    return render(request, "accounts/password.html", {"form": form})
