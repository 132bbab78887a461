"""The real application behind a loopback socket, inside the test's own transaction, with faults on demand."""

import threading
from contextlib import contextmanager
from wsgiref.simple_server import WSGIRequestHandler, make_server

from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, connections

from tests.support.servers import HOST


class Quiet(WSGIRequestHandler):
    def log_message(self, *args):
        pass


@contextmanager
def serving(application, port=0):
    with make_server(HOST, port, application, handler_class=Quiet) as server:
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01})
        thread.start()
        try:
            yield f"http://{HOST}:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def connection_kept_open():
    """As Django's own test client does, since closing it would end the test's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    try:
        yield
    finally:
        for signal in (request_started, request_finished):
            signal.connect(close_old_connections)


class Served:
    """Each of `faults` takes the place of one answer, after the request was carried out: "cut", or a status line."""

    def __init__(self):
        self.connection, self.handler, self.faults, self.requests = connections["default"], WSGIHandler(), [], []

    def __call__(self, environ, start_response):
        connections["default"] = self.connection
        self.requests.append(f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}")
        heading = []
        # For each request, since Django's test client undoes it after any of its own.
        with connection_kept_open():
            response = self.handler(environ, lambda *given: heading.extend(given))
            # Read and closed before the answer goes out, so that only one thread uses the connection at a time.
            body = b"".join(response)
            response.close()
        fault = self.faults.pop(0) if self.faults else None
        if fault == "cut":
            raise ConnectionAbortedError
        start_response(*((fault, [("Content-Type", "text/html")]) if fault else heading))
        return [b"<h1>A proxy's own page</h1>" if fault else body]


@contextmanager
def served():
    application = Served()
    application.connection.inc_thread_sharing()
    try:
        with serving(application) as application.url:
            yield application
    finally:
        application.connection.dec_thread_sharing()
