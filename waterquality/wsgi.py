"""For a WSGI server other than `serve`."""

from django.core.wsgi import get_wsgi_application
from django.db import connection

from waterquality.console import configure_environment

configure_environment()
application = get_wsgi_application()

from waterquality.database import prepare_database  # noqa: E402
from waterquality.preloading import preload_application  # noqa: E402

prepare_database()
preload_application()
connection.close()  # the server may fork
