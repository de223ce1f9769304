"""Writes to standards and their assignments."""

from collections.abc import Mapping

from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.db import transaction
from django.utils.translation import gettext as _

from core.accounts.models import User
from core.common.exceptions import DomainError
from standards.models import Assignment, Criterion, Scope, Standard
from standards.selectors import STATION_SCOPE, StandardRules, Target
from standards.shipped import SHIPPED
from standards.signals import standards_changed
from stations.models import Station
from stations.selectors import find_basin


def validate_editable(standard: Standard) -> None:
    if standard.code in SHIPPED:
        raise DomainError(_("A standard that ships with the product cannot be changed. Edit a copy."))


@transaction.atomic
def save_standard(draft: StandardRules, user: User) -> None:
    standard, action = draft.standard, CHANGE if draft.standard.pk else ADDITION
    validate_editable(standard)
    standard.save()
    standard.criteria.all().delete()
    Criterion.objects.bulk_create(draft.criteria)
    LogEntry.objects.log_actions(user.pk, [standard], action)
    standards_changed.send(Standard)


@transaction.atomic
def delete_standard(standard: Standard, user: User) -> None:
    validate_editable(standard)
    references = (standard.assignments, standard.successors, Station.objects.filter(standard=standard.code))
    if any(rows.exists() for rows in references):
        raise DomainError(
            _("This standard is assigned, or another one replaces it, so it cannot be deleted.")
        )
    LogEntry.objects.log_actions(user.pk, [standard], DELETION)
    standard.delete()


@transaction.atomic
def assign_standards(assignments: Mapping[Target, str], user: User) -> None:
    """An empty code removes the target's assignment."""
    standards = Standard.objects.in_bulk(field_name="code")
    for code in set(assignments.values()):
        targets = [target for target in assignments if assignments[target] == code]
        station_codes = [name for scope, name in targets if scope == STATION_SCOPE]
        Station.objects.filter(code__in=station_codes).update(standard=code)
        for scope, name in (target for target in targets if target[0] != STATION_SCOPE):
            key = {"scope": scope} | ({"basin": find_basin(name)} if scope == Scope.BASIN else {"name": name})
            Assignment.objects.filter(**key).delete()
            if code:
                Assignment.objects.create(standard=standards[code], **key)
        if code:
            message = "→ " + ", ".join(name or scope for scope, name in targets)
            LogEntry.objects.log_actions(user.pk, [standards[code]], CHANGE, message)
    standards_changed.send(Assignment)
