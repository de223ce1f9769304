"""A database's migration state relative to this release."""

from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from core import __version__
from core.common.exceptions import DomainError
from measurements.models import HourlyBlock, Series


def get_applied_migrations(database: BaseDatabaseWrapper) -> set[tuple[str, str]]:
    return set(MigrationRecorder(database).applied_migrations())


def _list_migration_files() -> set[tuple[str, str]]:
    return {
        (config.label, path.stem)
        for config in apps.get_app_configs()
        for path in Path(config.path).glob("migrations/[!_]*.py")
    }


def has_pending_migrations(database: BaseDatabaseWrapper) -> bool:
    """Return whether `database` needs migrating. Raise DomainError if it is from a newer release."""
    if _list_migration_files() == get_applied_migrations(database):  # the usual case, without importing them
        return False
    executor = MigrationExecutor(database)
    shipped = executor.loader.disk_migrations
    known_migrations = {
        *shipped,
        *(replaced for migration in shipped.values() for replaced in migration.replaces),
    }
    if unknown := sorted(get_applied_migrations(database) - known_migrations):
        raise DomainError(
            f"The database is from a newer release than {__version__}: it has migration "
            f"{'.'.join(unknown[0])}. Install that release, or restore a backup from before the upgrade."
        )
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def create_schema(database: BaseDatabaseWrapper) -> None:
    """Create an empty database's tables from the models, and record every migration as applied.

    Replaying the migrations gives the same result, but takes seconds.
    """
    executor = MigrationExecutor(database)
    executor.recorder.ensure_schema()
    with database.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(database):
                editor.create_model(model)
        for app_label, name in executor.loader.graph.nodes:
            executor.recorder.record_applied(app_label, name)


def apply_migrations(database: BaseDatabaseWrapper) -> None:
    """Bring `database`, which may be empty, to this release's schema."""
    if not get_applied_migrations(database):
        create_schema(database)
    run_migrate_command(database)  # which also creates the content types and permissions
    if database.vendor == "postgresql":
        _disable_array_compression(database)


def run_migrate_command(database: BaseDatabaseWrapper) -> None:
    call_command("migrate", database=database.alias, verbosity=0, interactive=False, skip_checks=True)


def _disable_array_compression(database: BaseDatabaseWrapper) -> None:
    """Every delivery rewrites these arrays, and compressing them would be most of that work."""
    with database.cursor() as cursor:
        for model in (Series, HourlyBlock):
            cursor.execute(f"ALTER TABLE {model._meta.db_table} ALTER packed SET STORAGE EXTERNAL")
