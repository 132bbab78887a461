"""The real settings, with a throwaway home. TENURE_TEST_DATABASE=postgresql puts the suite on its own PostgreSQL."""

import atexit
import os
import shutil
import tempfile

from tenure_site.home import create_home, forget_outside_settings
from tests.support.servers import HOST, spare_port

forget_outside_settings()
os.environ.pop("TENURE_TIME_ZONE", None)
os.environ["TENURE_HOME"] = tempfile.mkdtemp(prefix="tenure-tests-")
atexit.register(shutil.rmtree, os.environ["TENURE_HOME"])
# Test processes already fill the cores.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

create_home()

from tenure_site.settings import *  # noqa: E402, F403

POSTGRES_PORT = spare_port() if os.environ.get("TENURE_TEST_DATABASE") == "postgresql" else None
if POSTGRES_PORT:
    connection = {"HOST": HOST, "PORT": POSTGRES_PORT, "USER": "tenure", "NAME": "postgres"}
    DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", **connection}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise each new test client lists every static file.
WHITENOISE_AUTOREFRESH = True
