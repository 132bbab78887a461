"""A scoring endpoint on loopback that answers as MLflow's server does."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Scorer(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"], request))
        body = json.dumps(self.server.answer(request["dataframe_split"]["data"])).encode()
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        with suppress(OSError):
            for part in [bytes([byte]) for byte in body] if self.server.pause else [body]:
                self.wfile.write(part)
                time.sleep(self.server.pause)

    def log_message(self, *arguments):
        pass


@contextmanager
def scoring_server(answer):
    """`answer` is given the rows as lists. Set `status` or `pause` on the server to make it misbehave."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Scorer) as server:
        server.seen, server.status, server.pause, server.answer = [], 200, 0, answer
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
