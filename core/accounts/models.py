import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import AbstractUser
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

MAX_TOKEN_DAYS = 3650


class Role(models.TextChoices):
    """Each role includes the permissions of the roles listed before it."""

    VIEWER = "viewer", _("Viewer")
    ANALYST = "analyst", _("Analyst")
    ADMIN = "admin", _("Admin")


class User(AbstractUser):
    role = models.CharField(_("role"), max_length=10, choices=Role, default=Role.VIEWER)

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.is_superuser and self._state.adding:  # made by `createsuperuser`
            self.role = Role.ADMIN
        self.is_staff = self.is_superuser = self.role == Role.ADMIN
        if self.pk and User.objects.filter(pk=self.pk).exclude(is_active=self.is_active).exists():
            self.delete_sessions()  # otherwise reactivation would make them valid again
        super().save(*args, **kwargs)

    def delete_sessions(self) -> None:
        keys = [
            session.pk
            for session in Session.objects.iterator()
            if session.get_decoded().get(SESSION_KEY) == str(self.pk)
        ]
        Session.objects.filter(pk__in=keys).delete()

    def clean(self) -> None:
        super().clean()
        remains_admin = self.role == Role.ADMIN and self.is_active
        if not remains_admin and list(get_active_admins().values_list("pk", flat=True)) == [self.pk]:
            raise ValidationError(_("This is the only admin who can sign in. Make another admin first."))


def get_active_admins() -> models.QuerySet[User]:
    """Return the admins who can sign in."""
    admins = User.objects.filter(role=Role.ADMIN, is_active=True)
    return admins.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX)


class Token(models.Model):
    """An API token. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(_("name"), max_length=100)
    is_delivery_only = models.BooleanField(default=False)  # it may only POST `measurements/`
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    last_used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.name} ({self.user})"

    @property
    def is_expired(self) -> bool:
        return self.expires_at <= timezone.now()

    @staticmethod
    def compute_digest(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()

    @classmethod
    def issue(cls, user: User, name: str, days: int = 365, is_delivery_only: bool = False) -> str:
        """Create a token and return its secret, which is not stored."""
        secret = secrets.token_hex(32)
        expiry = timezone.now() + timedelta(days=days)
        cls.objects.create(
            user=user,
            name=name,
            digest=cls.compute_digest(secret),
            expires_at=expiry,
            is_delivery_only=is_delivery_only,
        )
        return secret
