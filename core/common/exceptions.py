"""Domain errors, whose message is shown to the user, and the classification of infrastructure errors."""

import errno

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _


class DomainError(Exception):
    """The request cannot be fulfilled. Pages, the API, commands and jobs all show the message."""


class NotFound(DomainError):
    """The requested object does not exist."""


POSTGRESQL_DISK_FULL = "53100"
SQLITE_DISK_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR")
SQLITE_TRANSIENT_ERRORS = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTOCOL")


def is_disk_full_error(error: BaseException | None) -> bool:
    cause = error and (error.__cause__ or error)
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        or getattr(cause, "sqlstate", None) == POSTGRESQL_DISK_FULL
        or getattr(cause, "sqlite_errorname", "").startswith(SQLITE_DISK_ERRORS)
    )


def is_connection_error(error: BaseException | None) -> bool:
    """Return whether the database is restarting, unreachable or busy, so that a retry may succeed."""
    if not isinstance(error, OperationalError | InterfaceError) or is_disk_full_error(error):
        return False
    # SQLite also calls a mistake in a query "operational".
    return getattr(error.__cause__, "sqlite_errorname", SQLITE_TRANSIENT_ERRORS[0]).startswith(
        SQLITE_TRANSIENT_ERRORS
    )


def describe_outage(error: BaseException | None) -> str | None:
    """Return the user's message for a disk, database or memory error, and None for any other."""
    if is_disk_full_error(error):
        return _("The disk is full or cannot be written. The stored data is as it was.")
    if is_connection_error(error):
        return _("The database does not answer. Nothing stored is lost, and waiting jobs are kept.")
    if isinstance(error, MemoryError):
        return _("The server ran out of memory. The stored data is as it was.")
    return None
