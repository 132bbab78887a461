"""Everything that differs between installations comes from the environment. Importing this creates nothing."""

import logging
from urllib.parse import urlsplit

from environ import Env

from tenure_site import appearance
from tenure_site.environment import number, required, text
from tenure_site.home import DATABASE_FILE, home, secret_key

TENURE_HOME = home()
TENURE_URL = text("TENURE_URL", "http://127.0.0.1:8000").rstrip("/")
TENURE_SOURCES = text("TENURE_SOURCES", str(TENURE_HOME / "sources.toml"))
TENURE_ENDPOINTS = text("TENURE_ENDPOINTS", str(TENURE_HOME / "endpoints.toml"))
TENURE_WEBHOOKS = text("TENURE_WEBHOOKS", str(TENURE_HOME / "webhooks.toml"))
TENURE_MLFLOW = text("TENURE_MLFLOW", str(TENURE_HOME / "mlflow.toml"))
TENURE_SIGNING_KEY = text("TENURE_SIGNING_KEY") or str(TENURE_HOME / "signing-key.pem")
TENURE_SIGNING_CERTIFICATE = text("TENURE_SIGNING_CERTIFICATE") or str(TENURE_HOME / "signing-certificate.pem")
TENURE_SIGNING_PASSPHRASE = text("TENURE_SIGNING_PASSPHRASE")
TENURE_VERIFY_HOURS = number("TENURE_VERIFY_HOURS", float, 24.0)
TENURE_VERIFY_WHOLE_DAYS = number("TENURE_VERIFY_WHOLE_DAYS", float, 7.0)
TENURE_TICK_SECONDS = number("TENURE_TICK_SECONDS", float, 5.0)
TENURE_LEASE_SECONDS = number("TENURE_LEASE_SECONDS", float, 90.0)
TENURE_MOST_UPLOAD_MB = number("TENURE_MOST_UPLOAD_MB", int, 0) or None
TENURE_BACKUP_PASSPHRASE = text("TENURE_BACKUP_PASSPHRASE")
TENURE_METRICS_TOKEN = text("TENURE_METRICS_TOKEN")
TENURE_DEMO_SECONDS = number("TENURE_DEMO_SECONDS", float, 90.0)
TENURE_BUCKET = text("TENURE_BUCKET_URL") and {
    "url": text("TENURE_BUCKET_URL"),
    "region": text("TENURE_BUCKET_REGION", "us-east-1"),
    "access_key": required("TENURE_BUCKET_ACCESS_KEY"),
    "secret_key": required("TENURE_BUCKET_SECRET_KEY"),
}
_issuer = text("TENURE_OIDC_ISSUER")
TENURE_OIDC = {
    "issuer": _issuer,
    "client_id": _issuer and required("TENURE_OIDC_CLIENT_ID"),
    "client_secret": text("TENURE_OIDC_CLIENT_SECRET"),
    "name": text("TENURE_OIDC_NAME", "your organisation’s login"),
    "scopes": text("TENURE_OIDC_SCOPES", "openid profile email"),
    "groups_claim": text("TENURE_OIDC_GROUPS_CLAIM", "groups"),
    "username_claim": text("TENURE_OIDC_USERNAME_CLAIM", "preferred_username"),
}

# What lower packages ask of higher ones.
TENURE_SUBJECT_MODEL = "registry.PredictiveModel"
TENURE_WAYS_TO_REGISTER = [
    ("Register from a data file", "monitoring:register"),
    ("Register by form", "admin:registry_predictivemodel_add"),
    ("Import a spreadsheet", "registry:import"),
]
# A notice about a record of one of these kinds also goes to the webhooks that take its topic.
TENURE_WEBHOOK_TOPICS = {
    "registry.Finding": "alarms",
    "monitoring.Check": "alarms",
    "monitoring.Source": "alarms",
    "registry.Decision": "lifecycle",
    "registry.RetrainingTask": "lifecycle",
    "guards.GuardRevision": "lifecycle",
}
# A feed's daily work, which changes nothing that is due unless it also opens a finding or a task.
TENURE_ROUTINE_RECORDS = ["monitoring.dataset", "monitoring.run", "monitoring.monthlyreport"]

DEBUG = False
SECRET_KEY = secret_key()
_address = urlsplit(TENURE_URL)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", _address.hostname]
CSRF_FAILURE_VIEW = "tenure_core.views.stale_form"
CSRF_TRUSTED_ORIGINS = [f"{_address.scheme}://{_address.netloc}"]
TENURE_HAS_TLS = _address.scheme == "https"
TENURE_PROXY = text("TENURE_PROXY", "127.0.0.1" if TENURE_HAS_TLS else "")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = TENURE_HAS_TLS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = TENURE_HAS_TLS
SECURE_HSTS_SECONDS = 365 * 86_400 if TENURE_HAS_TLS else 0
# Browsers share cookies among a host's ports, so a demo beside a real installation would sign its users out.
SESSION_COOKIE_NAME = f"tenure_session_{_address.port or _address.scheme}"
CSRF_COOKIE_NAME = f"tenure_csrf_{_address.port or _address.scheme}"

INSTALLED_APPS = [
    # Before Unfold, so that its templates can stand in for Unfold's.
    "tenure_core",
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "csp",
    "registry",
    "monitoring",
    "diagnostics",
    "retraining",
    "guards",
    "fmea",
    "audits",
    "tenure_site",
]
MIDDLEWARE = [
    "tenure_core.operations.middleware.Operations",
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "tenure_core.accounts.sessions.ExpireSessions",
    "tenure_core.accounts.limits.LimitPages",
    "tenure_core.accounts.trail.RecordWhatLeaves",
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        # Unfold's Alpine.js evaluates attributes, and its pages have inline styles.
        "script-src": ["'self'", "'unsafe-eval'"],
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}
ROOT_URLCONF = "tenure_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["tenure_core.templatetags.tenure", "django.contrib.humanize.templatetags.humanize"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "tenure_core.operations.pulses.banner",
            ],
        },
    }
]
UNFOLD = appearance.UNFOLD
MESSAGE_TAGS = appearance.MESSAGE_TONES
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

if text("DATABASE_URL"):
    DATABASES = {"default": Env.db_url_config(text("DATABASE_URL"))}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": TENURE_HOME / DATABASE_FILE}}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # With any of the three missing, simultaneous writers fail as "database is locked".
    DATABASES["default"]["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    }
else:
    # Otherwise it waits over two minutes for a server that does not answer.
    DATABASES["default"]["OPTIONS"] = {"connect_timeout": 10} | DATABASES["default"].get("OPTIONS", {})
    DATABASES["default"] |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "tenure_core.User"
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = LOGIN_URL
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

LANGUAGE_CODE = "en-gb"
TIME_ZONE = text("TENURE_TIME_ZONE", "UTC")
FORMAT_MODULE_PATH = "tenure_site.formats"

FILE_UPLOAD_HANDLERS = ["tenure_core.uploads.HashingHandler"]
FILE_UPLOAD_TEMP_DIR = TENURE_HOME / "scratch"
# The page that confirms a file's columns posts two fields for each.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 25_000

TENURE_SENDS_MAIL = bool(text("EMAIL_URL"))
if TENURE_SENDS_MAIL:
    globals().update(Env.email_url_config(text("EMAIL_URL")))
DEFAULT_FROM_EMAIL = text("TENURE_MAIL_FROM", "tenure@localhost")
EMAIL_TIMEOUT = 30

CELERY_BROKER_URL = text("CELERY_BROKER_URL") or f"sqla+sqlite:///{TENURE_HOME / 'broker.sqlite3'}"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# Without these, sending to a Redis that vanished would wait for ever. The SQLite transport rejects them.
CELERY_BROKER_TRANSPORT_OPTIONS = (
    {} if CELERY_BROKER_URL.startswith("sqla+") else {"socket_timeout": 30, "socket_connect_timeout": 10}
)
CELERY_TASK_DEFAULT_QUEUE = "urgent"
CELERY_BEAT_SCHEDULE = {
    # A tick that waited behind busy workers is dropped, since the next one does the same.
    "tick": {"task": "tenure_core.tasks.tick", "schedule": TENURE_TICK_SECONDS, "options": {"expires": 60}},
    "pulse": {"task": "tenure_core.tasks.heavy_pulse", "schedule": 30, "options": {"expires": 60, "queue": "heavy"}},
}

REST_FRAMEWORK = {
    # The FMEA grid and the audit form save through the API with the page's session.
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "tenure_core.accounts.bearer.TokenAuthentication",
        "tenure_core.accounts.page_session.PageSessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["tenure_core.accounts.permission.WithinLimits"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["registry.api.filters.VersionFilters"],
    "DEFAULT_PAGINATION_CLASS": "tenure_core.api.paging.Pages",
    "DEFAULT_SCHEMA_CLASS": "tenure_core.api.description.Description",
    "DEFAULT_PARSER_CLASSES": [
        "tenure_core.api.parsing.Json",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "tenure_core.api.parsing.AnyAccept",
    "EXCEPTION_HANDLER": "tenure_core.api.errors.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Tenure",
    "VERSION": "1",
    "DESCRIPTION": "A model goes by its key, a version by `KEY/NUMBER`, a person by username and a team by name. "
    "Send a token as `Authorization: Bearer TOKEN`.",
    # Some answers are described by pydantic, whose JSON Schema only 3.1 allows.
    "OAS_VERSION": "3.1.0",
    "GET_LIB_DOC_EXCLUDES": "tenure_core.api.description.undescribed_bases",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [],
}

_log_format = text("TENURE_LOG_FORMAT", "plain")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": "%(levelname)s %(name)s %(process)d %(message)s",
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": "time",
            # Django and Celery attach whole requests and task contexts, which may hold secrets.
            "reserved_attrs": [*vars(logging.makeLogRecord({})), "message", "asctime", "request", "data"],
        },
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _log_format}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "tenure_core": {"level": "INFO" if _log_format == "json" else "WARNING"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
