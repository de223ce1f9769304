"""Queries whose SQL is generated once. Building a queryset and its SQL takes ten times as long as running it.

These are for the few queries of the most frequent requests. Only the SQL is cached, never a result.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, Error, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Expression, Model, Q, QuerySet, TextField
from django.db.models.sql.compiler import SQLCompiler
lazy import psycopg

type Rows = tuple[tuple[Any, ...], ...]  # as the database driver returns them; hashable


class _Placeholder(Expression):
    """Stands for the keyword argument `name` of `fetch_rows`."""

    def __init__(self, name: str) -> None:
        super().__init__(TextField())
        self.name = name

    def as_sql(self, compiler: SQLCompiler, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class _Statement(NamedTuple):
    sql: str
    parameters: tuple[Any, ...]
    compiler: SQLCompiler
    converters: Any  # by column index


class CompiledQuery:
    """`build_queryset` returns a `values_list`, and may use its arguments only as the values of lookups."""

    def __init__(self, build_queryset: Callable[..., QuerySet[Any, Any]]) -> None:
        self._build_queryset = build_queryset
        self._statement: _Statement | None = None

    def fetch_rows(self, **arguments: object) -> Rows:
        """Neither `arguments` nor the rows are converted: only numbers and text suit every database."""
        if self._statement is None:
            self._statement = self._compile_statement(arguments)
        parameters = [
            arguments[parameter.name] if isinstance(parameter, _Placeholder) else parameter
            for parameter in self._statement.parameters
        ]
        database = connections[DEFAULT_DB_ALIAS]
        database.ensure_connection()
        try:
            return _execute_query(database, self._statement.sql, parameters)
        except Error:
            # A request's health check costs a round trip, so here it follows a failure instead.
            database.close_if_health_check_failed()
            if database.connection is not None:
                raise
        database.ensure_connection()
        return _execute_query(database, self._statement.sql, parameters)

    def _compile_statement(self, argument_names: Iterable[str]) -> _Statement:
        queryset = self._build_queryset(**{name: _Placeholder(name) for name in argument_names})
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, _sql, _alias in compiler.select])
        return _Statement(sql, tuple(parameters), compiler, converters)


class CompiledModelQuery[Instance: Model](CompiledQuery):
    """Selects instances with their non-null foreign keys `relations`, and without the `deferred` fields."""

    def __init__(
        self,
        model: type[Instance],
        build_filter: Callable[..., Q],
        relations: Sequence[str] = (),
        deferred: Sequence[str] = (),
        for_update: bool = False,
    ) -> None:
        self._model = model
        self._field_names = [name for name in _get_field_names(model) if name not in deferred]
        self._related_models = {name: model._meta.get_field(name).related_model for name in relations}
        columns = self._field_names + [
            f"{relation}__{name}"
            for relation, related_model in self._related_models.items()
            for name in _get_field_names(related_model)
        ]
        queryset = model._default_manager.select_for_update() if for_update else model._default_manager.all()
        super().__init__(lambda **arguments: queryset.filter(build_filter(**arguments)).values_list(*columns))

    def fetch_first(self, **arguments: str | int) -> Instance | None:
        return next(iter(self.build_instances(self.fetch_rows(**arguments))), None)

    def get_value(self, row: Sequence[Any], field_name: str) -> Any:
        return row[self._field_names.index(field_name)]

    def build_instances(self, rows: Rows) -> list[Instance]:
        """`rows` is a result of `fetch_rows`."""
        assert self._statement
        instances = []
        for values in map(iter, self._statement.compiler.apply_converters(rows, self._statement.converters)):
            instance = _build_instance(self._model, self._field_names, values)
            for relation, model in self._related_models.items():
                setattr(instance, relation, _build_instance(model, _get_field_names(model), values))
            instances.append(instance)
        return instances


def _execute_query(database: BaseDatabaseWrapper, sql: str, parameters: list[Any]) -> Rows:
    make_cursor = database.make_debug_cursor if database.queries_logged else database.make_cursor
    with (
        database.wrap_database_errors,
        _open_driver_cursor(database) as driver_cursor,
        make_cursor(driver_cursor) as cursor,
    ):
        cursor.execute(sql, parameters)
        return tuple(driver_cursor.fetchall())


@contextmanager
def _open_driver_cursor(database: BaseDatabaseWrapper) -> Iterator[Any]:
    """On PostgreSQL, yield a cursor that prepares its statement, since planning is most of the cost."""
    if database.vendor != "postgresql":
        yield database.create_cursor()
        return
    driver_connection = database.connection
    previous_threshold, driver_connection.prepare_threshold = driver_connection.prepare_threshold, 0
    try:
        yield psycopg.Cursor(driver_connection)
    finally:
        driver_connection.prepare_threshold = previous_threshold


def _get_field_names(model: Any) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def _build_instance(model: Any, field_names: list[str], values: Iterator[Any]) -> Any:
    """Consume one element of `values` for each of `field_names`."""
    return model.from_db(DEFAULT_DB_ALIAS, field_names, list(islice(values, len(field_names))))
