"""Tables that are counted in place: what a hundred million rows cost, and whether verdicts agree with a full read.

Usage: python -m benchmarks.warehouse FOLDER [size|agreement]. The tables are made there, or reused.
"""

import resource
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import duckdb

from monitoring.locations.warehouse import DUCKDB_MEMORY

ROLES = {"target": "bad", "prediction": "risk", "id": "id", "time": "scored", "group": "region"}
ALARMS = ("warn", "fail")
# By day of the month: a column, and what becomes of it. `u` is uniform, and has nothing to do with the other columns.
FAULTS = {
    3: ("income", "case when n % rows_a_day = 77 then 1e15 else income end"),
    5: ("income", "case when u < 0.3 then null else income end"),
    7: ("income", "income * 100"),
    9: ("channel", "case when u < 0.03 then 'post' else channel end"),
    11: ("age", "case when u < 0.02 then 120 else age end"),
    13: ("id", "case when u < 0.1 then id - 1 else id end"),
    15: ("age", "40"),
    17: ("balance", "balance + 0.6"),
    19: ("income", "case when n % rows_a_day = 77 then 'infinity'::double else income end"),
    23: ("risk", "risk / 2"),
    24: ("risk", "risk / 2"),
    **dict.fromkeys((26, 27, 28), ("risk", "0.06 * u")),
}
THIN_DAY = 21


def write_table(path: Path, start: str, days: int, rows: int, faults: dict[int, tuple[str, str]], seed: int) -> None:
    def uniform(stream: int) -> str:
        return f"((hash(hash(n + {seed} * 1000000000::bigint) // 64 + {stream}) >> 11) + 0.5) / 2 ** 53"

    def normal(stream: int) -> str:
        return f"sqrt(-2 * ln({uniform(stream)})) * cos(2 * pi() * {uniform(stream + 1)})"

    def planted(column: str) -> str:
        cases = " ".join(f"when {day} then {value}" for day, (name, value) in faults.items() if name == column)
        return f"case day {cases} else {column} end as {column}" if cases else column

    a_day = rows // days
    columns = ", ".join(map(planted, ["id", "scored", "income", "age", "balance", "channel", "region", "risk", "bad"]))
    thinning = f"where day != {THIN_DAY} or u < 0.05" if faults is FAULTS else ""
    query = f"""
        select {columns} from (
            select n, n as id, {a_day} as rows_a_day, n // {a_day} + 1 as day, {uniform(0)} as u,
                timestamp '{start}' + to_microseconds((n * 86400e6 / {a_day})::bigint) as scored,
                {normal(1)} as balance,
                round(exp(10 + 0.3 * balance + 0.3 * {normal(3)}), 2) as income,
                (18 + floor(62 * {uniform(5)}))::int as age,
                ['web', 'web', 'web', 'branch', 'phone'][1 + floor(5 * {uniform(6)})::int] as channel,
                {uniform(7)} as place,
                case when place < 0.003 then 'isles' when place < 0.4 then 'south' else 'north' end as region,
                1 / (1 + exp(4.5 - 1.5 * balance)) as risk,
                ({uniform(8)} < risk)::int as bad
            from range({a_day * days}) rows(n)
        ) {thinning}"""
    if not path.exists():
        duckdb.execute(f"copy ({query}) to '{path.with_suffix('.part')}' (format parquet)")
        path.with_suffix(".part").rename(path)


def in_engine(path: Path) -> object:
    """With the settings that a source gives DuckDB."""
    import ibis

    spill = str(path.with_suffix(".spill"))
    return ibis.duckdb.connect(threads=1, memory_limit=DUCKDB_MEMORY, temp_directory=spill).read_parquet(path)


def measure_size(folder: Path) -> None:
    """In a process of its own, whose peak includes DuckDB's."""
    from tenure import Baseline

    baseline = Baseline.fit(folder / "reference.parquet", **ROLES)
    start = time.process_time()
    report = baseline.check(in_engine(folder / "large.parquet"), period="month")
    spent = time.process_time() - start
    drawn = sum(each.sampled.rows for each in report.results if each.check == "performance" and each.sampled)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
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
        write_table(folder / "large.parquet", "2025-01-01", 365, 100_000_000 + 365, {200: FAULTS[3]}, seed=4)
        subprocess.run([sys.executable, "-m", "benchmarks.warehouse", folder, "measure size"], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
