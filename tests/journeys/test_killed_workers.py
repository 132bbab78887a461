import os
import signal

from tests.support.servers import wait_until
from tests.support.stack import Stack


def test_work_goes_on_after_a_workers_idle_children_are_killed(tmp_path):
    with Stack(tmp_path, TENURE_LOG_FORMAT="json") as tenure:
        tenure.run("manage", "check")
        tenure.start("light", "worker", "--jobs", "light")
        wait_until(lambda: len(tenure.parts["light"].children()) == 2, "the worker")
        # Long enough for them to settle down to wait.
        tenure.run("manage", "check")
        for child in tenure.parts["light"].children():
            os.kill(child, signal.SIGKILL)
        tenure.start("scheduler", "scheduler")
        wait_until(lambda: "Job done" in tenure.log.read_text(), "a job")
