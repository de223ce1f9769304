from typing import Any

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created


class WaterQualityConfig(AppConfig):
    name = "waterquality"

    def ready(self) -> None:
        connection_created.connect(disable_jit)


def disable_jit(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    """PostgreSQL compiles a query that probes every series, which takes longer than running it.

    This is not a start-up option, because connection poolers refuse those.
    """
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off")
