"""Settles, for a whole import, the conflicts between its values and corrections made by hand."""

from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from core.accounts.models import User
from measurements import services
from measurements.models import ImportBatch
from measurements.selectors import get_open_conflicts


class ConflictResolution(TextChoices):
    KEEP = "keep", _("Keep the corrections")
    ACCEPT = "accept", _("Take the values of the file")


def resolve_conflicts(batch: ImportBatch, resolution: str, user: User | None) -> int:
    """Apply `resolution`, if any, outside a transaction. Return the number of conflicts left open."""
    conflicts = get_open_conflicts(batch)
    if resolution and conflicts.exists():
        services.decide_conflicts(conflicts, resolution == ConflictResolution.ACCEPT, user)
    return conflicts.count()
