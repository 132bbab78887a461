import os
import signal

from tests.support.installation import processes_of_session
from tests.support.servers import wait_until
from tests.support.stack import Stack

SHORT_REST = """
from tenure_site.cli import main, startup
startup.load_django()
from tenure_site import worker
worker.REST_SECONDS = 1
main()
"""


def test_work_goes_on_after_a_workers_idle_children_are_killed(tmp_path):
    with Stack(tmp_path, TENURE_LOG_FORMAT="json") as tenure:
        tenure.run("manage", "check")
        tenure.start("light", "worker", "--jobs", "light")
        wait_until(tenure.parts["light"].children, "the worker")
        # Long enough for them to settle down to wait.
        tenure.run("manage", "check")
        for child in tenure.parts["light"].children():
            os.kill(child, signal.SIGKILL)
        tenure.start("scheduler", "scheduler")
        wait_until(lambda: "Job done" in tenure.log.read_text(), "a job")


def test_a_worker_is_replaced_after_its_jobs_and_none_outlives_the_supervisor(tmp_path):
    with Stack(tmp_path, TENURE_LOG_FORMAT="json") as tenure:
        tenure.run("manage", "check")
        tenure.start("light", "worker", "--jobs", "light", "--concurrency", 1, launcher=("-c", SHORT_REST))
        (first,) = wait_until(tenure.parts["light"].children, "the worker")
        tenure.start("scheduler", "scheduler")
        (second,) = wait_until(lambda: set(tenure.parts["light"].children()) - {first}, "a fresh worker")
        assert "Job done" in tenure.log.read_text()

        os.kill(tenure.parts["light"].popen.pid, signal.SIGKILL)
        wait_until(lambda: second not in processes_of_session(os.getsid(0)), "the worker to end")
