"""What `tenure serve` holds once it has rested after a large reference and batch. It needs Linux."""

import sqlite3
import time
from contextlib import closing, redirect_stdout
from io import StringIO
from pathlib import Path

from benchmarks.features import inputs
from benchmarks.features.meter import Meter
from benchmarks.features.world import World
from tenure import Client
from tenure_site.home import DATABASE_FILE
from tenure_site.worker import REST_SECONDS
from tests.support.installation import Installation, processes_of_session
from tests.support.servers import wait_until

SECONDS_TO_REPLACE = 10


def megabytes(pid: int) -> dict[str, float]:
    lines = map(str.split, Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()[1:])
    return {name.rstrip(":"): int(kilobytes) / 1024 for name, kilobytes, _ in lines}


def has_jobs(tenure: Installation) -> bool:
    with closing(sqlite3.connect(tenure.home / DATABASE_FILE)) as database:
        return bool(database.execute("SELECT 1 FROM tenure_core_job WHERE state IN ('queued', 'running')").fetchone())


def weigh_idle(world: World, meter: Meter) -> None:
    if meter.size == "small":
        return
    rows = inputs.SCALES[meter.size].rows
    tenure = Installation(world.bare_home.parent, TENURE_TICK_SECONDS="5")
    with redirect_stdout(StringIO()), tenure.running(), Client(tenure.address, world.token, progress=False) as client:
        version = client.register("Fraud", inputs.claims(rows, "2025-01"), outcome_days=0, **inputs.ROLES)
        version.send(inputs.claims(rows, "2025-02"))
        version.wait()
        version.dossier(world.folder)
        wait_until(lambda: not has_jobs(tenure), "the jobs", 300)
        time.sleep(REST_SECONDS + SECONDS_TO_REPLACE)
        held = [megabytes(pid) for pid in processes_of_session(tenure.leader)]
        one = megabytes(tenure.leader)["Rss"]
    rss, pss = (sum(each[name] for each in held) for name in ("Rss", "Pss"))
    meter.notes.append(
        f"Idle, `tenure serve` has {len(held)} processes, with {rss:.0f} MB of RSS and {pss:.0f} MB of PSS, "
        f"which is {pss / one:.1f} times what one holds once Tenure is loaded."
    )
