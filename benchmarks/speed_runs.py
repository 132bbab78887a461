"""One measurement of `benchmarks.speed`: a fit and a check, with reading and without imports."""

import json
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

ROLES = {"target": "outcome", "prediction": "score", "id": "case", "time": "scored_at", "group": "site"}
Work = Callable[[Path, Path], object]


def script() -> Work:
    from benchmarks.shared import shared_tool

    count_bins = shared_tool("polars_psi").count_bins
    return lambda reference, current: count_bins(str(reference), str(current))


def tenure(period: str | None = None, **roles: object) -> Work:
    # Tenure loads these only once it needs them.
    import pandas  # noqa: F401

    if sys.argv[2] == "csv":
        import polars  # noqa: F401

    from tenure import Baseline

    def work(reference: Path, current: Path) -> None:
        report = Baseline.fit(reference, **roles).check(current, period).to_dict()
        # Among many days and checks, one may well be unsure.
        if report["verdict"] == "fail" or (period is None and report["verdict"] != "pass"):
            sys.exit(f"The healthy table's verdict is {report['verdict']}: {report['signals']}")

    return work


def nannyml() -> Work:
    import pandas as pd
    from nannyml import UnivariateDriftCalculator

    def work(reference: Path, current: Path) -> None:
        rows = pd.read_parquet(reference)
        UnivariateDriftCalculator(column_names=list(rows.columns)).fit(rows).calculate(pd.read_parquet(current))

    return work


# How to get ready, and which tables to read.
WAYS: dict[str, tuple[Callable[[], Work], str]] = {
    "script": (script, ""),
    "nannyml": (nannyml, ""),
    "whole": (tenure, ""),
    "by_day": (partial(tenure, "day", **ROLES), "_roles"),
    "with_ids": (partial(tenure, id="case", ignore=["outcome", "score", "scored_at", "site"]), "_roles"),
}


def peak_megabytes() -> float:
    # Linux counts in kibibytes.
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def measure(way: str, suffix: str, folder: str) -> tuple[float, float]:
    get_ready, variant = WAYS[way]
    work = get_ready()
    start = time.process_time()
    work(Path(folder, f"reference{variant}.{suffix}"), Path(folder, f"current{variant}.{suffix}"))
    return time.process_time() - start, peak_megabytes()


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:])))
