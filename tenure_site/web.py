"""The web server."""

import tempfile
import threading
import time
from typing import Any

import waitress
from django.conf import settings
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.urls import resolve
from waitress.channel import HTTPChannel

from tenure.errors import Refused
from tenure.memory import give_back_memory
from tenure.tables import MAX_FILE_BYTES
from tenure_core.operations.tidying import tidy_now_and_then
from tenure_core.storage.stores import scratch_folder

from .spooling import LoginFirst

# Room for the other fields of a form that carries a file of the greatest size.
FORM_BYTES = 1024**2
THREADS = 8
REST_SECONDS = 10


def serve_pages(host: str, port: int) -> None:
    application = get_wsgi_application()
    # Loads every view now, so that the first visitor does not wait for it.
    resolve("/")
    request_started.connect(tidy_now_and_then)
    threading.Thread(target=_give_back_memory_after_requests, daemon=True).start()
    # Waitress spools each request's body there, and the system's folder may be small or held in memory.
    tempfile.tempdir = str(scratch_folder())
    HTTPChannel.parser_class = LoginFirst
    most_bytes = settings.TENURE_MOST_UPLOAD_MB * 2**20 if settings.TENURE_MOST_UPLOAD_MB else MAX_FILE_BYTES
    options: dict[str, Any] = {"url_scheme": "https" if settings.TENURE_HAS_TLS else "http"}
    if settings.TENURE_PROXY:
        options |= {
            "trusted_proxy": settings.TENURE_PROXY,
            "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
        }
    try:
        waitress.serve(
            application,
            host=host,
            port=port,
            threads=THREADS,
            # In pieces of its usual 8 kB, a large file takes longer to receive than to read.
            recv_bytes=2**18,
            max_request_body_size=most_bytes + FORM_BYTES,
            **options,
        )
    except OSError as error:
        raise Refused(f"Cannot listen on {host}:{port}: {error.strerror}.") from None


def _give_back_memory_after_requests() -> None:
    has_answered = threading.Event()
    request_finished.connect(lambda **_: has_answered.set(), weak=False)
    while has_answered.wait():
        time.sleep(REST_SECONDS)
        has_answered.clear()
        give_back_memory()
