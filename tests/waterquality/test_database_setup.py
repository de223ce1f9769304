from waterquality.database import setup, sqlite


def describe_tables(database):
    """Each table's row count, columns and constraints, without generated names and the order of columns."""
    tables, introspection = {}, database.introspection
    with database.cursor() as cursor:
        for table in introspection.table_names(cursor):
            constraints = introspection.get_constraints(cursor, table).values()
            tables[table] = (
                cursor.execute(f'SELECT COUNT(*) FROM "{table}"').fetchone(),
                sorted(column[1:] for column in cursor.execute(f'PRAGMA table_info("{table}")').fetchall()),
                sorted(map(repr, constraints)),
            )
    return tables


def test_create_schema_gives_the_tables_and_rows_of_the_migrations(tmp_path, django_db_blocker):
    """A migration that adds rows or raw SQL to an empty database fails here, as a new one would lack them."""
    with django_db_blocker.unblock():
        with sqlite.create_database_atomically(tmp_path / "migrated.sqlite3") as database:
            setup.run_migrate_command(database)
            expected = describe_tables(database)
        with sqlite.create_database_atomically(tmp_path / "created.sqlite3") as database:
            setup.create_schema(database)
            assert not setup.has_pending_migrations(database)
            setup.apply_migrations(database)
            assert describe_tables(database) == expected
