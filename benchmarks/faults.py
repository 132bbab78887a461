"""Kills, outages and races on real processes: `python -m benchmarks.faults sqlite|production [SCENARIO ...]`.

`full-disk` mounts a small file system of its own, which needs root.
"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import urllib.error
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from benchmarks.workload import LEASE_SECONDS, Workload, installed
from tests.support.servers import is_listening, wait_until

PDFS = ("run-pdfs", "month-pdfs")
KILLS = int(os.environ.get("KILLS", 100))
WRITERS, EDITS_EACH = 8, 15
OUTAGE_SECONDS = 3 * LEASE_SECONDS
# A worker as usual, but for one model whose check kills the process that runs it.
POISONED = """
import os
from tenure_site.cli import main, startup
startup.load_django()
from monitoring.evaluation.judging import CheckJudge
usual = CheckJudge.steps
def poisoned(self):
    if self.check.version.model.key == "poison" and self.plan.tasks:
        os.kill(os.getpid(), 9)
    return usual(self)
CheckJudge.steps = poisoned
main()
"""


def kills(work: Workload) -> None:
    from tenure_core.models import Job

    chance, stack, tally = random.Random(0), work.stack, Counter[str]()
    targets = ["web", "scheduler", "light", "heavy", "light job", "light job", "heavy job"]
    targets += ["redis"] * ("redis" in stack.beneath)
    with work.going_on(pause=3):
        while tally.total() < KILLS:
            time.sleep(chance.uniform(0.3, 1.5))
            target = chance.choice(targets)
            name, _, job_only = target.partition(" ")
            part = (stack.parts | stack.beneath)[name]
            # Most moments are idle, so wait a little for one that is not.
            running = Job.objects.filter(state="running", attempts=1)
            running = running.filter(kind__in=PDFS) if name == "heavy" else running.exclude(kind__in=PDFS)
            for _ in range(150 * (name in ("light", "heavy"))):
                if running.exists():
                    break
                time.sleep(0.02)
            if not job_only:
                part.kill()
                part.start()
                # Otherwise most kills would meet a process that is still starting.
                wait_until(part.children if name in ("light", "heavy") else lambda: is_listening(stack.port), name)
            elif children := part.children():
                with suppress(ProcessLookupError):
                    os.kill(chance.choice(children), signal.SIGKILL)
            else:
                continue
            tally[target] += 1
    print(f"Killed: {dict(tally)}")


def database_restart(work: Workload) -> None:
    postgres = work.stack.beneath.get("postgres")
    for seconds in (0, 2, OUTAGE_SECONDS) if postgres else ():
        with work.going_on(pause=0.7):
            time.sleep(6)
            postgres.kill()
            time.sleep(seconds)
            postgres.start()
            time.sleep(6)


def full_disk(work: Workload) -> None:
    ballast = work.stack.folder / "ballast"
    with work.going_on(pause=1):
        time.sleep(6)
        began = time.monotonic()
        while time.monotonic() < began + OUTAGE_SECONDS:
            with suppress(OSError), ballast.open("ab", buffering=0) as file:
                while file.write(bytes(2**16)):
                    pass
            time.sleep(0.2)
        ballast.unlink()
        work.restart_ended()
        time.sleep(10)


def poison(work: Workload) -> None:
    from monitoring.models import Run

    work.stack.parts["light"].kill()
    work.stack.start("light", "worker", "--jobs", "light", launcher=("-c", POISONED))
    wait_until(work.stack.parts["light"].children, "the worker")
    before = set(work.acknowledged)
    work.upload(work.monitored("Poison"))
    work.acknowledged.pop(*work.acknowledged.keys() - before)
    with work.going_on(pause=2):
        run = wait_until(Run.objects.filter(of_check__version__model__key="poison").first, "the poisoned check")
    print(f"The poisoned check ended as {run.verdict}: {run.summary}")


def races(work: Workload) -> None:
    """Each writer adds its own words to one text, starting again after a conflict, and uploads in between."""
    route = f"models/{work.keys[0]}/"

    def write(writer: int) -> int:
        conflicts = 0
        for number in range(EDITS_EACH):
            while not _saved(work, route, f"{writer}.{number}"):
                conflicts += 1
            if number % 5 == 0:
                work.upload()
        return conflicts

    work.stack.start("second scheduler", "scheduler")
    with work.going_on(pause=2), ThreadPoolExecutor(WRITERS) as pool:
        conflicts = sum(pool.map(write, range(WRITERS)))
    words = Counter(work.api.get(route)["purpose"].split())
    assert set(words.values()) == {1} and len(words) == WRITERS * EDITS_EACH, words
    print(f"All {len(words)} edits are there once, after {conflicts} conflicts.")


def _saved(work: Workload, route: str, word: str) -> bool:
    seen = work.api.get(route)
    body = json.dumps({"purpose": f"{seen['purpose']} {word}", "revision": seen["revision"]}).encode()
    try:
        return bool(work.api.send(route, body, "application/json", "PATCH"))
    except urllib.error.HTTPError as error:
        if error.code != 409:
            raise
        return False


@contextmanager
def small_disk(folder: str) -> Iterator[None]:
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m,mode=755", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


SCENARIOS = {
    "kills": kills,
    "database-restart": database_restart,
    "full-disk": full_disk,
    "races": races,
    "poison": poison,
}

if __name__ == "__main__":
    kind, names, held = sys.argv[1], sys.argv[2:] or list(SCENARIOS), []
    log = Path(tempfile.mkstemp(prefix="tenure-faults-", suffix=".log")[1])
    print(f"The processes write to {log}.")
    with tempfile.TemporaryDirectory() as folder, small_disk(folder) if "full-disk" in names else nullcontext():
        Path(folder).chmod(0o755)
        with installed(kind, Path(folder), log) as stack:
            work = Workload(stack)
            stack.start_all()
            for name in names:
                print(f"== {name}", flush=True)
                SCENARIOS[name](work)
                held.append(work.settle())
    sys.exit(not all(held))
