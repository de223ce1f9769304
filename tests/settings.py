"""The product's settings, on a temporary data directory and with nothing fetched from outside.

`TEST_DATABASE=postgresql pytest` runs the suite on a throwaway PostgreSQL server instead of SQLite.
"""

import atexit
import os
import tempfile
from contextlib import ExitStack

from waterquality.console import configure_environment

configure_environment()
_temporary = ExitStack()
atexit.register(_temporary.close)

# A developer's own servers and settings are never touched.
for _name in list(os.environ):
    if _name in ("DATABASE_URL", "REDIS_URL") or _name.startswith("WATERQUALITY_"):
        del os.environ[_name]
os.environ["WATERQUALITY_MAP_TILES"] = ""
os.environ["WATERQUALITY_DATA_DIR"] = _temporary.enter_context(
    tempfile.TemporaryDirectory(prefix="waterquality-tests-", ignore_cleanup_errors=True)
)
if os.environ.get("TEST_DATABASE") == "postgresql":
    from tests.support.services import PostgreSQL

    os.environ["DATABASE_URL"] = _temporary.enter_context(PostgreSQL()).url

from waterquality.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test client would index every static file
