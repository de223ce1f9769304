"""The audit log of users and tokens, shared with the Django admin, and the first admin's link."""

from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.contrib.admin.utils import construct_change_message
from django.db.models import Model
from django.forms import BaseForm
from django.urls import reverse
from django.utils.crypto import salted_hmac

from core.accounts.models import User, get_active_admins

__all__ = ["ADDITION", "CHANGE", "DELETION", "log_action"]


def log_action(user: User, subject: Model, action: int, form: BaseForm | None = None) -> None:
    changes = construct_change_message(form, [], add=False) if form and action == CHANGE else ""
    LogEntry.objects.log_actions(user.pk, [subject], action, changes)


def get_welcome_path() -> str | None:
    """Return the link's path, or None if an admin can sign in. A new user invalidates earlier links."""
    if get_active_admins().exists():
        return None
    latest_user_id = User.objects.order_by("id").values_list("id", flat=True).last()
    token = salted_hmac("welcome", str(latest_user_id), algorithm="sha256").hexdigest()[:32]
    return reverse("accounts:welcome", args=[token])
