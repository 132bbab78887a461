"""Tables that are counted in place: what a hundred million rows cost, and whether verdicts agree with a full read.

Usage: python -m benchmarks.warehouse FOLDER [size|agreement]. The tables are made there, or reused.
"""

import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.peaks import peak_megabytes_of
from monitoring.locations.warehouse import duckdb_settings

ROLES = {"target": "bad", "prediction": "risk", "id": "id", "time": "scored", "group": "region"}
ALARMS = ("warn", "fail")
LEVELS = {"channel": ["web", "branch", "phone", "post"], "region": ["north", "south", "isles"]}
# A column, and what becomes of it. `u` is uniform, and has nothing to do with the columns.
Fault = tuple[str, Callable[[np.ndarray, np.ndarray], np.ndarray]]
ABSURD: Fault = ("income", lambda values, u: np.where(u == u.min(), 1e15, values))
# By day.
FAULTS: dict[int, Fault] = {
    3: ABSURD,
    5: ("income", lambda values, u: np.where(u < 0.3, np.nan, values)),
    7: ("income", lambda values, u: values * 100),
    9: ("channel", lambda values, u: np.where(u < 0.03, 3, values)),
    11: ("age", lambda values, u: np.where(u < 0.02, 120, values)),
    13: ("id", lambda values, u: values - (u < 0.1)),
    15: ("age", lambda values, u: np.full_like(values, 40)),
    17: ("balance", lambda values, u: values + 0.6),
    19: ("income", lambda values, u: np.where(u == u.min(), np.inf, values)),
    21: ("is_kept", lambda values, u: u < 0.05),
    **dict.fromkeys((23, 24), ("risk", lambda values, u: values / 2)),
    **dict.fromkeys((26, 27, 28), ("risk", lambda values, u: 0.06 * u)),
}


def one_day(random: np.random.Generator, midnight: np.datetime64, rows: int, fault: Fault | None) -> pa.Table:
    balance = random.normal(size=rows)
    risk = 1 / (1 + np.exp(4.5 - 1.5 * balance))
    columns = {
        "id": midnight.astype(int) * 10**7 + np.arange(rows),
        "scored": midnight + np.sort(random.integers(86_400_000_000, size=rows)).astype("timedelta64[us]"),
        "balance": balance,
        "income": np.exp(10 + 0.3 * balance + 0.3 * random.normal(size=rows)).round(2),
        "age": random.integers(18, 80, size=rows),
        "channel": np.searchsorted([0.6, 0.9], random.random(rows)),
        "region": np.searchsorted([0.6, 0.997], random.random(rows)),
        "risk": risk,
        "bad": (random.random(rows) < risk).astype(np.int8),
        "is_kept": np.ones(rows, bool),
    }
    if fault:
        name, spoil = fault
        columns[name] = spoil(columns[name], random.random(rows))
    is_kept = columns.pop("is_kept")
    labelled = {name: pa.array(labels).take(columns[name]) for name, labels in LEVELS.items()}
    return pa.table(columns | labelled).filter(is_kept)


def write_table(path: Path, start: str, days: int, rows: int, faults: dict[int, Fault], seed: int) -> None:
    if path.exists():
        return
    random = np.random.default_rng(seed)
    first = np.datetime64(start)
    unfinished = path.with_suffix(".part")
    with pq.ParquetWriter(unfinished, one_day(random, first, 1, None).schema, use_dictionary=list(LEVELS)) as writer:
        for day, size in enumerate(random.multinomial(rows, [1 / days] * days)):
            writer.write_table(one_day(random, first + day, size, faults.get(day + 1)))
    unfinished.rename(path)


def in_engine(path: Path) -> object:
    """With the settings that a source gives DuckDB."""
    import ibis

    spill = str(path.with_suffix(".spill"))
    settings = duckdb_settings(pq.read_metadata(path).num_columns)
    return ibis.duckdb.connect(temp_directory=spill, **settings).read_parquet(path)


def measure_size(folder: Path) -> None:
    """In a process of its own, whose peak includes DuckDB's."""
    from tenure import Baseline

    baseline = Baseline.fit(folder / "reference.parquet", **ROLES)
    start = time.process_time()
    report = baseline.check(in_engine(folder / "large.parquet"), period="month")
    spent = time.process_time() - start
    drawn = sum(each.sampled.rows for each in report.results if each.check == "performance" and each.sampled)
    peak = peak_megabytes_of("self")
    print(f"{report.rows:,} rows: {drawn / report.rows:.2%} copied, {peak:.0f} MB at the peak, {spent:.0f} CPU seconds")
    for signal in report.signals:
        if signal.verdict in ALARMS:
            print(f"  {signal.period} {signal.verdict}: {signal.message}")


def measure_agreement(folder: Path) -> None:
    from tenure import Baseline

    baseline = Baseline.fit(folder / "reference.parquet", **ROLES)
    for name, period in (("faulty", "day"), ("faulty", "week"), ("sound", "day")):
        path = folder / f"{name}.parquet"
        whole, in_place = (baseline.check(rows, period=period) for rows in (path, in_engine(path)))
        pairs = list(zip(whole.results, in_place.results, strict=True))
        print(f"{name}, by {period}: {whole.verdict} from a full read, and {in_place.verdict} in place")
        for (full, sampled), count in sorted(Counter((one.verdict, other.verdict) for one, other in pairs).items()):
            print(f"  {count:3} results: {full} from a full read, {sampled} in place")
        for one, other in pairs:
            if (one.verdict != other.verdict or name == "sound") and {one.verdict, other.verdict} & {*ALARMS}:
                print(f"  {one.period} {one.check}: {one.summary[:100]} | {other.summary[:100]}")


def main(folder: Path, part: str = "") -> None:
    if part == "measure size":
        measure_size(folder)
        return
    folder.mkdir(parents=True, exist_ok=True)
    write_table(folder / "reference.parquet", "2024-09-02", 91, 200_000, {}, seed=1)
    if part != "size":
        write_table(folder / "faulty.parquet", "2025-09-01", 28, 5_200_000, FAULTS, seed=2)
        write_table(folder / "sound.parquet", "2025-09-01", 28, 5_000_000, {}, seed=3)
        measure_agreement(folder)
    if part != "agreement":
        write_table(folder / "large.parquet", "2025-01-01", 365, 100_000_000, {200: ABSURD}, seed=4)
        subprocess.run([sys.executable, "-m", "benchmarks.warehouse", folder, "measure size"], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
