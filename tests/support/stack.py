"""Tenure's parts as separate processes, the way that production runs them."""

import secrets
import sys

from tests.support.installation import Installation
from tests.support.servers import Process, is_listening, wait_until

KEY_FILES = {"TENURE_SIGNING_KEY": "signing-key.pem", "TENURE_SIGNING_CERTIFICATE": "signing-certificate.pem"}


def production_settings(folder, database, broker, bucket):
    """With these, no two processes need the same folder. The first start makes the signing key's files."""
    return {
        "DATABASE_URL": database,
        "CELERY_BROKER_URL": broker,
        "TENURE_SECRET_KEY": secrets.token_urlsafe(50),
        **{f"TENURE_BUCKET_{name.upper()}": value for name, value in bucket.items()},
        **{name: str(folder / file) for name, file in KEY_FILES.items()},
    }


class Stack(Installation):
    def __init__(self, folder, **environment):
        super().__init__(folder, **environment)
        self.parts = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for part in self.parts.values():
            part.kill()

    def start(self, name, *arguments, launcher=("-m", "tenure_site")):
        home = {"TENURE_HOME": str(self.folder / name)} if "TENURE_BUCKET_URL" in self.environment else {}
        log = self.log.open("a")
        command = [sys.executable, *launcher, *map(str, arguments)]
        self.parts[name] = Process(
            command, env=self.environment | home, cwd=self.folder, stdout=log, stderr=log
        ).start()

    def start_web(self, name="web", port=None):
        self.start(name, "web", "--port", port or self.port)
        wait_until(lambda: is_listening(port or self.port) or self.parts[name].has_ended, name)
        assert not self.parts[name].has_ended, self.log.read_text()

    def start_all(self, **options):
        self.start("light", "worker", "--jobs", "light", **options)
        self.start("heavy", "worker", "--jobs", "heavy", "--concurrency", 1, **options)
        self.start("scheduler", "scheduler")
        self.start_web()
