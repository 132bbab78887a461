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
from itertools import chain
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlencode

from benchmarks.peaks import peak_megabytes_of
from benchmarks.speed_runs import peak_megabytes
from benchmarks.throwaway import PASSWORD, Site, throwaway_site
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
        return peak_megabytes_of(self._process.name)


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


def send_by_page(web: Web, version: Any, path: Path) -> float:
    """As a browser would. Gives the server's time for the upload and the page that follows the upload."""
    browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
    address = web.address + version.url("monitoring:upload")
    with browser.open(address) as page:
        login = hidden_fields(page) | {"username": "admin", "password": PASSWORD}
    with browser.open(page.url, urlencode(login).encode()) as page:
        fields = hidden_fields(page) | {"kind": "batch"}
    part = '--edge\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n'
    texts = [part.format(name, "") + f"{value}\r\n" for name, value in fields.items()]
    head = "".join([*texts, part.format("file", f'; filename="{path.name}"')]).encode()
    tail = b"\r\n--edge--\r\n"
    headers = {
        "Content-Type": "multipart/form-data; boundary=edge",
        "Content-Length": str(len(head) + path.stat().st_size + len(tail)),
    }
    started = web.seconds()
    with path.open("rb") as file:
        body = chain([head], iter(lambda: file.read(2**20), b""), [tail])
        browser.open(urllib.request.Request(address, body, headers)).close()
    return web.seconds() - started


def hidden_fields(page: IO[bytes]) -> dict[str, str]:
    return dict(re.findall(r'<input type="hidden" name="([^"]+)" value="([^"]*)"', page.read().decode()))


def measure(folder: Path, formats: list[str]) -> Figures:
    os.environ["no_proxy"] = HOST
    figures: Figures = {}
    with throwaway_site(quick_passwords=False) as site:
        for suffix in formats:
            with web_process() as web:
                figures |= uploads(site, web, folder, suffix, then_check=not figures)
    return figures


def uploads(site: Site, web: Web, folder: Path, suffix: str, then_check: bool) -> Figures:
    from monitoring.models import Dataset, Run
    from registry.models import Version
    from tenure import Client
    from tenure_core.services import issue_token

    client = Client(web.address, issue_token(site.admin, site.admin), progress=False)
    batch = folder / f"current.{suffix}"
    # The references also load what a process needs on first use, which is no part of an upload's cost.
    by_api = client.register(f"By API, {suffix}", reference=folder / f"reference.{suffix}")
    client.register(f"By page, {suffix}", reference=folder / "reference.parquet")
    by_page = Version.objects.get(model__name=f"By page, {suffix}")
    if then_check:
        site.work()

    own = time.process_time()
    served = web.seconds()
    by_api.send(batch)
    served = web.seconds() - served
    figures = {
        f"upload by API, {suffix}": (served, web.peak_megabytes()),
        f"client's send and server, {suffix}": (served + time.process_time() - own, web.peak_megabytes()),
    }
    if then_check:
        own = time.process_time()
        site.work()
        figures["check"] = time.process_time() - own, peak_megabytes()
        assert Run.objects.exists()
    figures[f"upload by page, {suffix}"] = send_by_page(web, by_page, batch), web.peak_megabytes()
    assert Dataset.objects.filter(name=batch.name).count() == 2
    return figures


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), sys.argv[2:])))
