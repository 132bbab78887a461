"""What a daily model costs over a year, beside release 0.1.0: `python -m benchmarks.year`.

`--days 60 --alone` takes two minutes. Each life has a process of its own, and the release's come first.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
RELEASE = "4f72357"
# Each of its days judges every earlier one again.
RELEASE_EXTRACT_DAYS = 120
WAYS = ("daily", "extracts")


def check_out_release(folder: Path) -> Path:
    """Without its benchmarks, so that both sides live the same life."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=CHECKOUT, check=True, capture_output=True).stdout
    folder.mkdir()
    subprocess.run(["tar", "-x", "--exclude=benchmarks", "-C", folder], input=archive, check=True)
    return folder


def live(code: Path, figures: Path, **terms: object) -> None:
    if figures.exists():
        return
    print(f"Living {figures.stem}", file=sys.stderr, flush=True)
    environment = {"PYTHONPATH": f"{code}{os.pathsep}{CHECKOUT}", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "benchmarks.life", str(figures), json.dumps(terms)]
    subprocess.run(command, cwd=code, env=os.environ | environment, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--alone", action="store_true", help="leave the release out")
    parser.add_argument("--only", choices=WAYS, help="one way of sending outcomes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for each life's figures; one that is there is not redone")
    options = parser.parse_args()
    ways = [options.only] if options.only else WAYS
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        if not options.alone:
            release = check_out_release(Path(scratch).resolve() / "release")
            for way in ways:
                days = min(options.days, RELEASE_EXTRACT_DAYS) if way == "extracts" else options.days
                terms = {"days": days, "extracts": way == "extracts", "sampled": True, "seed": options.seed}
                live(release, folder / f"release-{way}.json", **terms)
        for way in ways:
            terms = {"days": options.days, "extracts": way == "extracts", "sampled": False, "seed": options.seed}
            live(CHECKOUT, folder / f"checkout-{way}.json", **terms)
        from benchmarks.year_report import report

        for way in ways:
            report(way, folder / f"checkout-{way}.json", None if options.alone else folder / f"release-{way}.json")


if __name__ == "__main__":
    main()
