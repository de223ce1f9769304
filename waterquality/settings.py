"""Every setting, driven by the environment. docs/operations.md lists the variables."""

from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from django.utils.csp import CSP
from environ import Env
from platformdirs import user_data_path

from core import __version__
from waterquality import environment as env
from waterquality.data_directory import load_secret_key, prepare_sqlite_file

BASE_DIR = Path(__file__).parents[1]  # the checkout, or where the wheel is installed
DEMO = env.read_boolean("WATERQUALITY_DEMO")
DATA_DIR = Path(env.read_text("WATERQUALITY_DATA_DIR") or user_data_path("waterquality", appauthor=False))
DATA_DIR = DATA_DIR.expanduser().absolute()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
if DEMO:
    DATA_DIR /= "demo"
    DATA_DIR.mkdir(mode=0o700, exist_ok=True)

DEBUG = env.read_boolean("WATERQUALITY_DEBUG")
SECRET_KEY = env.read_text("WATERQUALITY_SECRET_KEY") or load_secret_key(DATA_DIR)
HOSTS = env.read_hosts("WATERQUALITY_HOSTS")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *HOSTS]
PROXY = env.read_proxy("WATERQUALITY_PROXY")  # the address of a TLS proxy in front of `serve`, or "*"
RATE_LIMIT = env.read_integer(
    "WATERQUALITY_RATE_LIMIT", 6000, minimum=1200
)  # API requests a minute, for each client
PUBLIC_READING = env.read_boolean("WATERQUALITY_PUBLIC_READING")
OUTBOUND_ALLOW = env.read_networks("WATERQUALITY_OUTBOUND_ALLOW")
SOURCE_DIRECTORY = env.read_text("WATERQUALITY_SOURCE_DIRECTORY")  # watched directories lie under it
MAP_TILES = env.read_text("WATERQUALITY_MAP_TILES", "https://tile.openstreetmap.org/{z}/{x}/{y}.png")
MAP_ATTRIBUTION = env.read_text("WATERQUALITY_MAP_ATTRIBUTION", "© OpenStreetMap contributors")

_email_url = "" if DEMO else env.read_url("WATERQUALITY_EMAIL_URL", "smtp+tls", "smtp+ssl", "smtp")
_email = Env.email_url_config(_email_url or "smtp://localhost")
EMAIL_ENABLED = bool(_email_url)
MAILERS = {
    "default": {
        "OPTIONS": {
            "host": _email["EMAIL_HOST"],
            "port": _email["EMAIL_PORT"],
            "username": _email["EMAIL_HOST_USER"],
            "password": _email["EMAIL_HOST_PASSWORD"],
            "use_tls": _email.get("EMAIL_USE_TLS"),
            "use_ssl": _email.get("EMAIL_USE_SSL"),
            "timeout": 15,
        }
    }
}
_email_user = _email["EMAIL_HOST_USER"] or ""
DEFAULT_FROM_EMAIL = env.read_text("WATERQUALITY_EMAIL_FROM") or (
    _email_user if "@" in _email_user else f"waterquality@{_email['EMAIL_HOST']}"
)

# The demo never touches an agency's database or broker.
REDIS_URL = "" if DEMO else env.read_url("REDIS_URL", "redis", "rediss")
if not DEMO and (_url := env.read_url("DATABASE_URL", "postgres", "postgresql")):
    _database = Env.db_url_config(_url)
    # Notice within a minute a server that has vanished, rather than in the system's two hours.
    _timeouts = {
        "connect_timeout": 5,
        "keepalives_idle": 30,
        "keepalives_interval": 10,
        "keepalives_count": 3,
    }
    _database["OPTIONS"] = _timeouts | _database.get("OPTIONS", {})
    DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": prepare_sqlite_file(DATA_DIR),
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # A transaction that began as a reader cannot wait for the write lock.
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                # The limit gives back the disk that the log of a large import took.
                "init_command": "PRAGMA cache_size=-32000; PRAGMA journal_size_limit=67108864",
            },
        }
    }

INSTALLED_APPS = [
    "waterquality",
    "core.common",
    "core.accounts",
    "core.jobs",
    "stations",
    "measurements",
    "standards",
    "forecasting",
    "research.laboratory",
    "assessment",
    "sources",
    "research.fieldwork",
    "alerts",
    "django.contrib.admin.apps.SimpleAdminConfig",  # urls.py loads the admin, so that commands need not
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "rest_framework",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "django.middleware.http.ConditionalGetMiddleware",
    "core.accounts.response_cache.ResponseCacheMiddleware",
    "core.common.static.CompressedStaticMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "core.accounts.middleware.DownloadTokenMiddleware",
    "core.accounts.permissions.AccessMiddleware",
    "core.common.middleware.NoNulMiddleware",
    "core.common.submissions.IdempotentFormMiddleware",
    "core.common.navigation.ReturnUrlMiddleware",
    "axes.middleware.AxesMiddleware",
    "measurements.thresholds.ThresholdCookieMiddleware",
    "core.common.middleware.DomainErrorMiddleware",
]
ROOT_URLCONF = "waterquality.urls"
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "measurements.importing.upload_handler.SharedFileUploadHandler",  # one open file for a whole request
]
DATA_UPLOAD_MAX_NUMBER_FILES = 2000  # the limit of one import
DATA_UPLOAD_MAX_NUMBER_FIELDS = 60_000  # a form may have a field for each station, or three for each column
# OpenStreetMap's tile policy asks for a Referer, which Django's default withholds.
SECURE_REFERRER_POLICY = "strict-origin-when-cross-origin"
CSRF_FAILURE_VIEW = "waterquality.views.csrf_failure"
if PROXY:
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    # Joining the browsers' preload list binds a whole domain for years, which is for its owner to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]
_tile_server = urlsplit(MAP_TILES.replace("{s}", "*")).netloc
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "style-src": [CSP.SELF, CSP.UNSAFE_INLINE],  # Plotly writes its styles into the page
    "img-src": [CSP.SELF, "data:", "blob:", *filter(None, [_tile_server])],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
}

FORM_RENDERER = "core.common.form_renderer.FormRenderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "core.common.templatetags.common",
                "core.common.slots",
                "core.menus",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "core.accounts.permissions.get_permission_context",
                "core.common.context_processors.get_site_context",
                "core.jobs.health.get_health_context",
                "sources.context_processors.get_credit_context",
            ],
        },
    }
]

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# By name and address together, so that a stranger can lock out neither a user nor an office.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
# Left alone, axes believes a client's own X-Forwarded-For wherever django-ipware happens to be installed.
AXES_CLIENT_IP_CALLABLE = "core.accounts.permissions.get_client_address"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_CALLABLE = "core.accounts.views.authentication.render_lockout"
CACHES = {  # holds only the counts of the rate limit
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    }
}
LOGIN_URL = "accounts:sign-in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "/"
# Browsers share cookies between ports, so the demo would otherwise sign a user out of the real thing.
SESSION_COOKIE_NAME = "waterquality-demo" if DEMO else "waterquality"

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("tr", "Türkçe")]
LOCALE_PATHS = [Path(__file__).parent / "locale"]
TIME_ZONE = env.read_time_zone("WATERQUALITY_TIME_ZONE")


def _find_package_directory(name: str) -> Path:
    """Where a package is installed, without the cost of importing it."""
    spec = find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).parent


STATIC_URL = "/static/"
STATICFILES_DIRS = [
    BASE_DIR / "static",
    ("plotly", _find_package_directory("plotly") / "package_data"),
    _find_package_directory("leaflet") / "static",
    _find_package_directory("django_htmx") / "static",
]
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "core.common.static.VersionedStorage"},
}
WHITENOISE_USE_FINDERS = True  # served from the installed packages: no collectstatic step
WHITENOISE_MAX_AGE = 0 if DEBUG else 365 * 24 * 3600

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "core.accounts.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["core.accounts.authentication.HasRole"],
    "DEFAULT_THROTTLE_CLASSES": ["core.accounts.authentication.RateLimit"],
    "DEFAULT_PARSER_CLASSES": [
        "core.common.api.parsers.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": [
        "rest_framework.renderers.JSONRenderer",
        "core.common.api.renderers.CSVRenderer",
    ],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "core.common.api.pagination.Pagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "core.common.api.exceptions.handle_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Water Quality Forecast API",
    "VERSION": __version__,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["core.accounts.authentication.HasRole"],
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["core.common.api.schema.add_shared_responses"],
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
