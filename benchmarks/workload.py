"""An installation of real processes under steady work, and the promises that must hold when it settles."""

import hashlib
import http.client
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from tests.support import servers
from tests.support.installation import Api
from tests.support.stack import Stack, production_settings

MODELS = 3
# Shorter than the default, so that recovery takes seconds.
LEASE_SECONDS = 9
PASSWORD = "a long benchmark password"


@contextmanager
def installed(kind: str, folder: Path, logs: Path, **environment: str) -> Iterator[Any]:
    """`sqlite` has nothing else. `production` has PostgreSQL, Redis and a bucket. This process joins it too."""
    with ExitStack() as running:
        mailbox, beneath = running.enter_context(servers.smtp_server()), {}
        environment = {"EMAIL_URL": mailbox.url, "TENURE_LEASE_SECONDS": str(LEASE_SECONDS)} | environment
        environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "no_proxy": servers.HOST}
        if kind == "production":
            postgres = running.enter_context(servers.postgres_server(servers.spare_port(), folder))
            redis = running.enter_context(servers.redis_server(folder))
            bucket = servers.new_bucket(running.enter_context(servers.s3_server()))
            environment |= production_settings(folder, postgres.new_database(), redis.url, bucket)
            beneath = {"postgres": postgres.process, "redis": redis.process}
        stack: Any = running.enter_context(Stack(folder, **environment))
        stack.mailbox, stack.beneath, stack.log = mailbox, beneath, logs
        os.environ.update(stack.environment)
        from tenure_site.cli.startup import create_or_upgrade_installation

        create_or_upgrade_installation()
        yield stack


class Workload:
    """Batches go in over HTTP, each to fail and get its PDF, and reviews fall due, each to be mailed."""

    def __init__(self, stack: Any) -> None:
        from tenure_core.services import issue_token, set_up

        person = {"username": "owner", "name": "Owner", "email": "owner@example.org"}
        self.stack, self.owner = stack, set_up("Benchmark", person, PASSWORD, alone=True)
        self.api = Api(stack, issue_token(self.owner, self.owner))
        self.acknowledged: dict[int, str] = {}
        self.unanswered, self.numbers = 0, count(1)
        self.keys = [self.monitored(f"Loans {number}") for number in range(MODELS)]

    def monitored(self, name: str) -> str:
        from monitoring.services.checks import add_check
        from registry.inventory.services import register_model
        from tests.support.portfolio import start_monitoring

        model = register_model(self.owner, {"name": name}, stage="validation")
        start_monitoring(model.leading)
        add_check(self.owner, model.leading, "calibration", period="batch")
        return model.key

    def upload(self, key: str = "") -> None:
        from tests.support.portfolio import loans

        number = next(self.numbers)
        content = loans("2025-01", 200, worse_by=2, seed=number).to_csv(index=False).encode()
        try:
            answer = self.api.upload("datasets/", f"{number}.csv", content, version=key or self.keys[number % MODELS])
            self.acknowledged[answer["id"]] = hashlib.sha256(content).hexdigest()
        except (OSError, http.client.HTTPException):
            self.unanswered += 1

    def make_a_review_due(self) -> None:
        from django.db import Error, connection
        from django.utils import timezone

        from registry.inventory.services import register_model
        from tenure_core.ledger.write import writing
        from tenure_core.models import SYSTEM, Grant, User

        with suppress(Error), writing(SYSTEM, "administer") as write:
            # A person gets one digest a day, so each review has an owner of its own.
            name = f"person{(number := next(self.numbers))}"
            owner = write.add(User(username=name, name=name, email=f"{name}@example.org", password="!"))
            write.add(Grant(user=owner, role="owner"))
            model = register_model(owner, {"name": f"Due {number}"})
            write.change(model, {"next_review_on": timezone.localdate()})
        connection.close()

    @contextmanager
    def going_on(self, pause: float) -> Iterator[None]:
        stopped = threading.Event()

        def repeat(action: Callable[[], None]) -> None:
            while not stopped.wait(pause):
                action()

        threads = [threading.Thread(target=repeat, args=[each]) for each in (self.upload, self.make_a_review_due)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stopped.set()
            for thread in threads:
                thread.join()

    def restart_ended(self) -> None:
        """What systemd would do."""
        for name, part in (self.stack.beneath | self.stack.parts).items():
            if part.has_ended:
                print(f"The {name} process ended by itself, and is started again.")
                part.kill()
                part.start()

    def settle(self, seconds: float = 240) -> bool:
        """Waits for the promises to hold, and prints how things stand."""
        from django.db import connection

        from tenure_core.ledger.verify import verify_ledger

        connection.close()
        deadline = time.monotonic() + seconds
        while (broken := self.broken_promises()) and time.monotonic() < deadline:
            time.sleep(2)
            self.restart_ended()
        broken += verify_ledger()
        print(self.tally(), *broken[:10] or ["Every promise holds, and the ledger verifies."], sep="\n", flush=True)
        return not broken

    def broken_promises(self) -> list[str]:
        from monitoring.models import Dataset, Run
        from tenure_core.models import Job

        batches = dict(
            Dataset.objects.filter(kind="batch", version__model__key__in=self.keys).values_list("pk", "original")
        )
        results = Counter(Run.objects.exclude(verdict="error").values_list("period_key", flat=True))
        mailed = self.mailed()
        # These are tallied. Each is drawn when someone asks for it, or the next day.
        given_up = Job.objects.filter(kind="run-pdfs", state="failed").values("target")
        alarms = Run.objects.filter(verdict="fail", state="current")
        return [
            *(f"Upload {pk} is lost." for pk, digest in self.acknowledged.items() if batches.get(pk) != digest),
            *(f"Batch {pk} has {results[f'batch:{pk}']} results." for pk in batches if results[f"batch:{pk}"] != 1),
            *(
                f"Run {pk} has no PDF."
                for pk in alarms.filter(pdf="").exclude(pk__in=given_up).values_list("pk", flat=True)
            ),
            *(f"No reminder of {name} was mailed." for name, message_ids in mailed.items() if not message_ids),
        ]

    def mailed(self) -> dict[str, list[str]]:
        """The Message-ID of each mail that names each review."""
        from registry.models import PredictiveModel

        texts = [
            (each["Message-ID"], f"{each['Subject']} {each.get_content()}") for each in self.stack.mailbox.messages
        ]
        due = PredictiveModel.objects.filter(name__startswith="Due ").values_list("name", flat=True)
        return {name: [message_id for message_id, text in texts if f"{name}:" in text] for name in due}

    def tally(self) -> str:
        from monitoring.models import Run
        from tenure_core.models import Job

        mailed = self.mailed().values()
        errors, failed = (
            Run.objects.filter(verdict="error").count(),
            list(Job.objects.filter(state="failed").values_list("kind", flat=True)),
        )
        return (
            f"{len(self.acknowledged)} uploads acknowledged and {self.unanswered} not; "
            f"{Run.objects.count() - errors} results and {errors} errors; "
            f"{len(mailed)} reminders, {sum(len(ids) > 1 for ids in mailed)} mailed again, "
            f"{sum(len(set(ids)) > 1 for ids in mailed)} of those under a new Message-ID; "
            f"{Job.objects.filter(attempts__gt=1).count()} jobs run again, given up: {failed}."
        )
