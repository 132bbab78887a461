"""CPU time and peak memory for a million rows, beside a Polars script, NannyML and the release.

`python -m benchmarks.speed FOLDER`. The tables and NannyML's environment are made there, or reused. Each measurement
has a process of its own and one thread.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.year import CHECKOUT, check_out_release

NANNYML = ["nannyml==0.13.1", "pandas<3", "statsmodels"]
ROWS = 1_000_000
MANY_ROWS = 10_000_000
FORMATS = ("parquet", "csv")
PARTS = ("library", "nannyml", "app")
THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS")
QUIET = dict.fromkeys((*THREADS, "NML_DISABLE_USAGE_LOGGING"), "1")


def run(module: str, *arguments: object, python: Path | str = sys.executable, code: Path = CHECKOUT) -> Any:
    """What the module prints last. A child's peak memory starts from its parent's, so this process stays small."""
    environment = os.environ | QUIET | {"PYTHONPATH": f"{code}{os.pathsep}{CHECKOUT}"}
    command = [python, "-m", f"benchmarks.{module}", *map(str, arguments)]
    done = subprocess.run(command, cwd=code, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def nannyml_python(folder: Path) -> Path:
    python = folder / "nannyml" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder / "nannyml"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *NANNYML], check=True)
    return python


def show(label: str, seconds: float, megabytes: float, comparison: str = "") -> None:
    print(f"{label:44} {seconds:6.2f} CPU s {megabytes:6,.0f} MB  {comparison}", flush=True)


def library(tables: Path, rounds: int) -> dict[tuple[str, str], float]:
    """The median time and the highest peak. Each round takes every case in turn, so that all meet the same noise."""
    labels = {"script": "Polars script", "whole": "Tenure", "by_day": "Tenure, by day with all roles"}
    cases = [(way, suffix) for suffix in FORMATS for way in labels]
    taken = [{case: run("speed_runs", *case, tables) for case in cases} for _ in range(rounds)]
    seconds = {case: median(each[case][0] for each in taken) for case in cases}
    for way, suffix in cases:
        ratio = median(each[way, suffix][0] / each["script", suffix][0] for each in taken)
        peak = max(each[way, suffix][1] for each in taken)
        show(f"{labels[way]}, {suffix}", seconds[way, suffix], peak, f"{ratio:.2f} of the script's time")
    return seconds


def app(tables: Path, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        release = check_out_release(Path(scratch).resolve() / "release")
        taken = [[run("speed_app", tables, *FORMATS, code=code) for code in (release, CHECKOUT)] for _ in range(rounds)]
    for step in taken[0][1]:
        ratios = sorted(now[step][0] / before[step][0] for before, now in taken)
        released, seconds = (median(pair[side][step][0] for pair in taken) for side in (0, 1))
        comparison = f"{median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f}) of the release's {released:.2f} s"
        show(f"App, {step}", seconds, max(now[step][1] for _, now in taken), comparison)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", type=int, default=ROWS, help="in the batch")
    parser.add_argument("--many", action="store_true", help=f"also {MANY_ROWS:,} rows from Parquet, which take 8 GB")
    options = parser.parse_args()
    folder = options.folder.resolve()
    tables = folder / str(options.rows)
    run("speed_tables", tables, options.rows, *FORMATS)
    whole = None
    if "library" in options.only:
        whole = library(tables, options.rounds)["whole", "parquet"]
    if "nannyml" in options.only:
        seconds, peak = run("speed_runs", "nannyml", "parquet", tables, python=nannyml_python(folder))
        show("NannyML, parquet", seconds, peak, f"Tenure takes {whole / seconds:.3f} of that" if whole else "")
    if "app" in options.only:
        app(tables, options.rounds)
    if options.many:
        run("speed_tables", folder / str(MANY_ROWS), MANY_ROWS, "parquet")
        for way, label in (("whole", ""), ("with_ids", " with ids")):
            seconds, peak = run("speed_runs", way, "parquet", folder / str(MANY_ROWS))
            growth = f"{seconds / whole:.1f} times as long as {options.rows:,}" if whole else ""
            show(f"Tenure, {MANY_ROWS:,} rows{label}, parquet", seconds, peak, growth)


if __name__ == "__main__":
    main()
