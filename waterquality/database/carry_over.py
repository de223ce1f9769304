"""What a restore must not rewind: who has access, and the ids and leases that running processes hold."""

import logging

from django.contrib.sessions.models import Session
from django.db import DatabaseError, connection
from django.db.backends.base.base import BaseDatabaseWrapper

from core.accounts.models import Token, User
from core.common.models import Submission
from core.jobs.models import Job, SchedulerHeartbeat

logger = logging.getLogger(__name__)
# Named one by one, because the live database may have the schema of another release.
ACCESS_FIELDS = ("password", "role", "is_active", "is_staff", "is_superuser")
TOKEN_FIELDS = ("name", "digest", "created_at", "expires_at", "last_used_at", "is_delivery_only")


def apply_live_state(staged: BaseDatabaseWrapper) -> None:
    """Edit `staged`, a migrated copy of a backup, before it replaces the live database."""
    for model in (Session, Submission, SchedulerHeartbeat):
        model._default_manager.using(staged.alias).all().delete()
    Job.objects.using(staged.alias).filter(finished_at=None).update(lease=None)
    try:
        if Token._meta.db_table in connection.introspection.table_names():
            _copy_access(staged.alias)
            if connection.vendor == "sqlite":  # PostgreSQL's sequences are advanced as it loads
                _advance_sequences(staged)
    except DatabaseError as error:
        Token.objects.using(staged.alias).all().delete()
        logger.warning("All API tokens are revoked, because the current ones cannot be read: %s", error)


def _copy_access(alias: str) -> None:
    """Give each user who is in both databases their current password, role, active state and tokens."""
    staged_users, staged_tokens = User.objects.using(alias), Token.objects.using(alias)
    with connection.cursor() as cursor:
        columns = connection.introspection.get_table_description(cursor, Token._meta.db_table)
    token_fields = [column.name for column in columns if column.name in TOKEN_FIELDS]
    for user_id, date_joined, *access in User.objects.values_list("id", "date_joined", *ACCESS_FIELDS):
        same_user = staged_users.filter(pk=user_id, date_joined=date_joined)
        if not same_user.update(**dict(zip(ACCESS_FIELDS, access, strict=True))):
            continue
        tokens = list(Token.objects.filter(user=user_id).values(*token_fields))
        staged_tokens.filter(user=user_id).exclude(digest__in=[token["digest"] for token in tokens]).delete()
        for token in tokens:
            staged_tokens.update_or_create(user_id=user_id, digest=token["digest"], defaults=token)


def _advance_sequences(staged: BaseDatabaseWrapper) -> None:
    """Prevent the reuse of any id that the live database has issued."""
    with connection.cursor() as live_cursor, staged.cursor() as staged_cursor:
        last_ids = dict(staged_cursor.execute("SELECT name, seq FROM sqlite_sequence").fetchall())
        for table, last_id in live_cursor.execute("SELECT name, seq FROM sqlite_sequence").fetchall():
            if last_id > last_ids.get(table, 0):
                staged_cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                staged_cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last_id])
