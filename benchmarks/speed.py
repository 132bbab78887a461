"""CPU time and peak memory of a fit and the default checks, beside NannyML's default univariate drift.

Usage: python benchmarks/speed.py FOLDER. The tables and NannyML's environment are made there, or reused.
"""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

NANNYML = ["nannyml==0.13.1", "pandas<3", "statsmodels"]
ROWS = (1_000_000, 10_000_000)
ROUNDS = 3
QUIET = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "NML_DISABLE_USAGE_LOGGING": "1"}


def run_tenure(folder: Path) -> float:
    import pandas  # noqa: F401

    from tenure import Baseline

    start = time.process_time()
    report = Baseline.fit(folder / "reference.parquet").check(folder / "current.parquet").to_dict()
    spent = time.process_time() - start
    if report["verdict"] != "pass":
        sys.exit(f"The healthy table did not pass: {report['signals']}")
    return spent


def run_nannyml(folder: Path) -> float:
    import nannyml
    import pandas as pd

    start = time.process_time()
    reference, current = (pd.read_parquet(folder / f"{name}.parquet") for name in ("reference", "current"))
    nannyml.UnivariateDriftCalculator(column_names=list(reference.columns)).fit(reference).calculate(current)
    return time.process_time() - start


def measure(python: Path | str, tool: str, folder: Path) -> tuple[float, float]:
    """In a process of its own, so that the peak is this run's."""
    done = subprocess.run([python, __file__, folder, tool], env=os.environ | QUIET, stdout=subprocess.PIPE, check=True)
    seconds, megabytes = json.loads(done.stdout.splitlines()[-1])
    return seconds, megabytes


def prepare(folder: Path) -> Path:
    from shared import SHARED

    for rows in ROWS:
        if not (folder / str(rows) / "current.parquet").exists():
            subprocess.run([sys.executable, SHARED / "tools/synthetic.py", folder / str(rows), str(rows)], check=True)
    python = folder / "nannyml" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder / "nannyml"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *NANNYML], check=True)
    return python


def main(folder: Path) -> None:
    nannyml = prepare(folder)
    runs = [("nannyml", nannyml, ROWS[0]), *(("tenure", sys.executable, rows) for rows in ROWS)]
    rounds = [[measure(python, tool, folder / str(rows)) for tool, python, rows in runs] for _ in range(ROUNDS)]
    medians = []
    for (tool, _, rows), figures in zip(runs, zip(*rounds, strict=True), strict=True):
        medians.append(sorted(seconds for seconds, _ in figures)[ROUNDS // 2])
        print(f"{tool:8} {rows:>11,} rows {medians[-1]:6.2f} CPU s {max(peak for _, peak in figures):6,.0f} MB")
    print(f"Tenure takes {medians[1] / medians[0]:.3f} of NannyML's time.")
    print(f"Ten times the rows take {medians[2] / medians[1]:.1f} times as long.")


if __name__ == "__main__":
    if len(sys.argv) == 2:
        main(Path(sys.argv[1]))
    else:
        cpu_seconds = {"tenure": run_tenure, "nannyml": run_nannyml}[sys.argv[2]](Path(sys.argv[1]))
        # Linux counts in kibibytes.
        print(json.dumps([cpu_seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6]))
