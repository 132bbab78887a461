"""Dossiers of 2,000 models and of a daily year, beside the release: `python -m benchmarks.large_dossiers FOLDER`.

The installations are made there, or reused. The release takes long to live its year, so it does only if asked.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from benchmarks.year import CHECKOUT, check_out_release

MODELS = 2_000
DAYS_BETWEEN_WORK = 20
REPORTED = {"inventory": "--inventory", "year": "loan-default"}
MEASURED_COMMAND = """
import atexit, time
from benchmarks.peaks import peak_megabytes_of
from tenure_site.cli import main

atexit.register(lambda: print(time.process_time(), peak_megabytes_of("self")))
main()
"""


def build(what: str, folder: Path) -> None:
    import time_machine

    from benchmarks import daily_model
    from benchmarks.life import FIRST_DAY
    from benchmarks.throwaway import Site, create_or_upgrade_installation

    with time_machine.travel(FIRST_DAY + timedelta(hours=1)) as clock:
        create_or_upgrade_installation()
        site = Site(folder)
        if what == "inventory":
            return
        from monitoring.services.datasets import add_data
        from tenure_core.jobs.runner import run_due_work

        owner = daily_model.add_staff(site.admin)
        version = daily_model.put_in_service(owner, "Loan default", FIRST_DAY, 0, folder)
        for number in range(365):
            day = FIRST_DAY + timedelta(days=number)
            clock.move_to(day + timedelta(hours=26))
            files = {"batch": daily_model.batch_of(day, 0)}
            if number >= daily_model.OUTCOME_DAYS:
                files["outcomes"] = daily_model.outcomes_of(day - timedelta(daily_model.OUTCOME_DAYS), 0)
            for kind, rows in files.items():
                add_data(owner, version, kind, daily_model.as_upload(rows, folder, f"{kind}-{day:%Y-%m-%d}.csv"))
            if (364 - number) % DAYS_BETWEEN_WORK == 0:
                run_due_work(["run-pdfs", "month-pdfs", "verify-ledger"])


def measure(what: str, code: Path, home: Path) -> tuple[float, float]:
    def run(*arguments: object) -> str:
        own = {"PYTHONPATH": f"{code}{os.pathsep}{CHECKOUT}", "TENURE_HOME": str(home), "OMP_NUM_THREADS": "1"}
        environment = os.environ | own | dict.fromkeys(("DATABASE_URL", "CELERY_BROKER_URL", "EMAIL_URL"), "")
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, cwd=code, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout

    with tempfile.TemporaryDirectory() as scratch:
        if not home.exists():
            run("-m", "benchmarks.large_dossiers", scratch, "--build", what)
            if what == "inventory":
                lines = (
                    f"Credit model {n},live,{('high', 'low')[n % 2]},Ranks applications of segment {n} by their risk"
                    for n in range(MODELS)
                )
                Path(scratch, "models.csv").write_text("\n".join(["name,stage,tier,purpose", *lines]))
                run("-m", "tenure_site", "import", "models", f"{scratch}/models.csv")
        printed = run("-c", MEASURED_COMMAND, "report", REPORTED[what], "--out", f"{scratch}/dossier.pdf")
    seconds, peak = map(float, printed.split()[-2:])
    return seconds, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--release-year", action="store_true", help="let the release live its year too")
    parser.add_argument("--build", choices=REPORTED, help=argparse.SUPPRESS)
    options = parser.parse_args()
    folder = options.folder.resolve()
    if options.build:
        build(options.build, folder)
        return
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        release = check_out_release(Path(scratch).resolve() / "release")
        for what in REPORTED:
            seconds, peak = measure(what, CHECKOUT, folder / f"checkout-{what}")
            print(f"{what}: {seconds:.1f} CPU seconds, {peak:.0f} MB", flush=True)
            if what == "inventory" or options.release_year:
                before, peak_before = measure(what, release, folder / f"release-{what}")
                print(f"  {seconds / before:.2f} of the release's {before:.1f} seconds")
                print(f"  {peak / peak_before:.2f} of its {peak_before:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
