"""A real installation in a folder of its own, driven through the `tenure` command as a user would."""

import json
import os
import re
import signal
import subprocess
import sys
import urllib.request
from contextlib import contextmanager, suppress

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from tests.support.servers import HOST, spare_port, wait_until


class Installation:
    def __init__(self, folder, **environment):
        self.folder, self.home, self.port = folder, folder / "home", spare_port()
        self.address = f"http://{HOST}:{self.port}"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("TENURE_", "DJANGO_"))}
        self.environment = inherited | {"TENURE_HOME": str(self.home), "TENURE_TICK_SECONDS": "0.5"} | environment
        self.log = folder / "output.log"

    def run(self, *arguments, expect=0, **options):
        return self._python_with("-m", "tenure_site", *arguments, expect=expect, **options)

    def script(self, code, *arguments):
        """Like `python`, for code that must set Django up by itself."""
        return self._python_with("-c", code, *arguments).stdout.strip()

    def _python_with(self, *arguments, expect=0, **options):
        command = [sys.executable, *map(str, arguments)]
        ended = subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True, **options
        )
        assert ended.returncode == expect, ended.stdout + ended.stderr
        return ended

    def python(self, code):
        """What this code prints when it is run inside the installation."""
        return self.run("manage", "shell", "--no-imports", "--verbosity=0", "--command", code).stdout.strip()

    def printed(self, pattern):
        return wait_until(lambda: re.search(pattern, self.log.read_text()), f"{pattern} in the output")[0]

    @contextmanager
    def running(self, command="serve"):
        """Ends it with Ctrl-C, and insists that this stops every process cleanly."""
        arguments = [sys.executable, "-m", "tenure_site", command, "--port", str(self.port)]
        with self.log.open("w") as log:
            process = subprocess.Popen(
                arguments, env=self.environment, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        self.leader = process.pid
        try:
            wait_until(lambda: "is running" in self.log.read_text() or process.poll() is not None, "the server")
            assert process.poll() is None, self.log.read_text()
            yield self
            os.killpg(process.pid, signal.SIGINT)
            assert process.wait(60) == 0
            wait_until(lambda: not processes_of_session(process.pid), "every process to end", 20)
            assert "Traceback" not in self.log.read_text()
        finally:
            print(self.log.read_text())
            for pid in processes_of_session(process.pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            process.wait()


def processes_of_session(leader):
    listed = subprocess.run(["ps", "-A", "-o", "pid=,sess=,stat="], capture_output=True, text=True, check=True).stdout
    rows = map(str.split, listed.splitlines())
    return [int(pid) for pid, session, state in rows if int(session) == leader and not state.startswith("Z")]


class Api:
    """The REST API over real HTTP."""

    def __init__(self, installation, token):
        self.root, self.token = f"{installation.address}/api/v1/", token

    def get(self, route):
        return self.send(route)

    def all(self, route):
        return self.get(route)["results"]

    def post(self, route, **body):
        return self.send(route, json.dumps(body).encode(), "application/json")

    def patch(self, route, **body):
        return self.send(route, json.dumps(body).encode(), "application/json", "PATCH")

    def upload(self, route, name, content, /, **fields):
        body = encode_multipart(BOUNDARY, fields | {"file": SimpleUploadedFile(name, content)})
        return self.send(route, body, MULTIPART_CONTENT)

    def send(self, route, body=None, content_type="", method=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(
            urllib.request.Request(self.root + route, body, headers, method=method), timeout=120
        ) as response:
            return json.load(response) if response.headers.get_content_type() == "application/json" else response.read()
