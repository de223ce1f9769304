"""Bring the database to the state that this release needs, so that no command has a set-up step."""

import logging

from django.conf import settings
from django.db import connection

from core import __version__
from core.common.locks import acquire_lock
from forecasting.services import install_activation_functions
from measurements.services import install_catalogue, rebuild_outdated_series
from standards.shipped import install_shipped_standards
from waterquality.database import setup, sqlite

logger = logging.getLogger(__name__)


def prepare_database() -> None:
    if setup.has_pending_migrations(connection):
        with acquire_lock("migrate"):
            if setup.has_pending_migrations(connection):  # or another process was first
                _copy_before_migrating()
                setup.apply_migrations(connection)
    install_reference_data()
    rebuild_outdated_series()


def install_reference_data() -> None:
    """Add the rows that ship with the product, leaving an admin's edits as they are."""
    install_catalogue()
    install_shipped_standards()
    install_activation_functions()


def _copy_before_migrating() -> None:
    # Named by the steps so far: a migration that fails again and again leaves one copy, and one
    # that got half-way does not replace the copy from before it began.
    if connection.vendor == "sqlite" and (steps := len(setup.get_applied_migrations(connection))):
        path = settings.DATA_DIR / "backups" / f"before-{__version__}-at-step-{steps}.sqlite3"
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with sqlite.create_database_atomically(path) as copy:
            sqlite.copy_pages(connection, copy)
        logger.warning("Upgrading the database. It was copied to %s", path)
