"""Against a stand-in that can fail in any way. tests/journeys/test_guard.py follows a real installation."""

import hashlib
import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import time_machine

from tenure import Guard, Refused
from tests.support.servers import HOST, wait_until
from tests.tenure.guard.worlds import ORDINARY, fit, patients

HOUR = 3600


@pytest.fixture(scope="module")
def guard():
    return fit(patients())


@pytest.fixture
def tenure(guard):
    state = SimpleNamespace(guard=guard, halt=None, code=200, body=None, served=None, tokens=set())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = state.guard.to_json().encode()
            digest = hashlib.sha256(content).hexdigest()
            status = json.dumps({"halt": state.halt, "fallback": "The chart", "guard": 1, "sha256": digest}).encode()
            state.tokens.add(self.headers["Authorization"])
            self.send_response(state.code)
            self.end_headers()
            self.wfile.write(state.served or content if "/file/" in self.path else state.body or status)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url, following = f"http://{HOST}:{server.server_port}", []
        state.follow = lambda every=HOUR: (
            following.append(Guard.follow("sepsis/1", state.url, "secret", every, 2 * HOUR)) or following[-1]
        )
        yield state
        for each in following:
            each.close()
        server.shutdown()


def reason(guard):
    return guard.assess_one(ORDINARY)["reason"]


def test_it_learns_by_itself_of_a_suspension_and_of_new_limits(tenure):
    guard = tenure.follow(every=0.02)
    assert reason(guard) == "" and tenure.tokens == {"Bearer secret"}
    tenure.halt = "suspended"
    assert (
        wait_until(lambda: reason(guard), "news")
        == "No score: the model is suspended. Use this in its place: The chart"
    )
    tenure.guard, tenure.halt = tenure.guard.adjusted(ranges={"height": (180, None)}), None
    wait_until(lambda: "height" in reason(guard), "the new limits")


@pytest.mark.parametrize("fault", [{"code": 401}, {"code": 503}, {"code": 302}, {"body": b"<html>"}, {"body": b"{}"}])
def test_without_news_it_answers_for_a_while_and_then_withholds(tenure, fault, caplog):
    guard, sound = tenure.follow(), dict(vars(tenure))
    vars(tenure).update(fault)
    assert not guard.refresh() and reason(guard) == ""
    with time_machine.travel(time.time() + 2 * HOUR + 1):
        assert not guard.refresh() and "cannot be confirmed" in reason(guard)
        vars(tenure).update(sound)
        assert guard.refresh() and reason(guard) == ""
    assert "No news of sepsis/1" in caplog.text and "secret" not in caplog.text


def test_a_file_that_is_not_the_approved_one_is_never_used_and_hides_no_suspension(tenure):
    guard, first = tenure.follow(), tenure.guard
    tenure.guard, tenure.served = first.adjusted(outlier=3), first.adjusted(outlier=10).to_json().encode()
    tenure.halt = "suspended"
    assert not guard.refresh() and guard.limits.outlier == 4 and "suspended" in reason(guard)
    guard.resume()
    assert "suspended" in reason(guard)
    tenure.served = None
    assert guard.refresh() and guard.limits.outlier == 3


def test_a_worker_forked_after_the_guard_was_made_keeps_asking(tenure):
    code = f"""
import os, sys, time, tenure
guard = tenure.Guard.follow("sepsis/1", sys.argv[1], "secret", every=0.5)
if os.fork():
    guard.close()
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
print(guard.assess_one({ORDINARY})["use"], flush=True)
for _ in range(1200):
    if guard.assess_one({ORDINARY})["cause"] == "suspended":
        sys.exit()
    time.sleep(0.05)
sys.exit(1)
"""
    with subprocess.Popen([sys.executable, "-c", code, tenure.url], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "True\n"
        tenure.halt = "suspended"
    assert process.returncode == 0


def test_it_gives_no_copy_that_would_be_deaf_to_a_suspension(tenure):
    with pytest.raises(Refused, match="would not hear"):
        tenure.follow().adjusted(outlier=10)


def test_it_will_not_start_on_a_guess(tenure):
    with pytest.raises(Refused, match="KEY/NUMBER"):
        Guard.follow("sepsis", tenure.url, "secret")
    with pytest.raises(Refused, match="https://"):
        Guard.follow("sepsis/1", tenure.url.replace("http", "ftp"), "secret")
    tenure.body = b'{"halt": null, "fallback": "", "guard": null, "sha256": null}'
    with pytest.raises(Refused, match="no approved guard"):
        tenure.follow()
