"""The app's part of `benchmarks.speed`: one batch sent to a real web process, and then checked as a worker would."""

import json
import os
import re
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.speed_runs import peak_megabytes
from benchmarks.throwaway import Site, throwaway_site
from tests.support.servers import HOST, is_listening, spare_port, wait_until

Figures = dict[str, tuple[float, float]]


class Web:
    def __init__(self, pid: int, port: int) -> None:
        self.address = f"http://{HOST}:{port}"
        self._process = Path(f"/proc/{pid}")

    def seconds(self) -> float:
        ticks = (self._process / "stat").read_text().rpartition(")")[2].split()[11:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        return int((self._process / "status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


@contextmanager
def web_process() -> Iterator[Web]:
    port = spare_port()
    command = [sys.executable, "-m", "tenure_site", "web", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: is_listening(port), "the web process")
            yield Web(process.pid, port)
        finally:
            process.kill()


def send_by_page(web: Web, site: Site, version: Any, path: Path) -> None:
    from django.test import Client

    visitor = Client()
    visitor.force_login(site.admin)
    opener = urllib.request.build_opener(cookies := urllib.request.HTTPCookieProcessor())
    address = web.address + version.url("monitoring:upload")
    session = visitor.cookies.output(attrs=[], header="", sep=";").strip()
    with opener.open(urllib.request.Request(address, headers={"Cookie": session})) as page:
        fields = dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.read().decode()))
    part = '--edge\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n'
    head = "".join(part.format(name, "") + f"{value}\r\n" for name, value in (fields | {"kind": "batch"}).items())
    ends = (head + part.format("file", f'; filename="{path.name}"')).encode(), b"\r\n--edge--\r\n"
    headers = {
        "Cookie": "; ".join([session, *(f"{cookie.name}={cookie.value}" for cookie in cookies.cookiejar)]),
        "Content-Type": "multipart/form-data; boundary=edge",
        "Content-Length": str(sum(map(len, ends)) + path.stat().st_size),
    }

    def body() -> Iterator[bytes]:
        yield ends[0]
        with path.open("rb") as file:
            yield from iter(lambda: file.read(2**20), b"")
        yield ends[1]

    opener.open(urllib.request.Request(address, body(), headers)).close()


def measure(suffix: str, folder: Path) -> Figures:
    from tenure import Client

    os.environ["no_proxy"] = HOST
    batch = folder / f"current.{suffix}"
    figures: Figures = {}
    with throwaway_site() as site, web_process() as web:
        from monitoring.models import Dataset, Run
        from tenure_core.services import issue_token

        reference = pd.read_parquet(folder / "reference.parquet")
        by_api, by_page, warming = (site.monitored(name, reference, {}) for name in ("By API", "By page", "Warming"))
        del reference
        client = Client(web.address, issue_token(site.admin, site.admin), progress=False)
        # What a process loads on first use is no part of an upload's cost.
        send_by_page(web, site, warming, folder / f"reference.{suffix}")
        site.work()

        remote = client.version(by_api.model.key)
        own = time.process_time()
        served = web.seconds()
        remote.send(batch)
        figures["upload by API"] = web.seconds() - served, web.peak_megabytes()
        figures["the client's send, on both sides"] = (
            time.process_time() - own + web.seconds() - served,
            web.peak_megabytes(),
        )
        own = time.process_time()
        site.work()
        figures["check"] = time.process_time() - own, peak_megabytes()
        served = web.seconds()
        send_by_page(web, site, by_page, batch)
        figures["upload by page"] = web.seconds() - served, web.peak_megabytes()
        assert Dataset.objects.filter(name=batch.name).count() == 2
        assert Run.objects.filter(version=by_api).exists()
    return figures


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]))))
