"""Files made to be too much, each read under a cap on memory and time: `python -m benchmarks.refusals`.

Each is set beside reading a sound file of 100,000 rows in the same way.
"""

import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from multiprocessing import Process
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

MOST_BYTES, MOST_SECONDS = 3 * 2**30, 30
READ = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({MOST_BYTES}, {MOST_BYTES}))
resource.setrlimit(resource.RLIMIT_CPU, ({MOST_SECONDS}, {MOST_SECONDS}))
from tenure import Refused
from tenure.tables import propose_schema, read_table
try:
    read_table(sys.argv[1], propose_schema(sys.argv[1])).save(sys.argv[1] + ".typed")
    print("READ")
except Refused as refusal:
    print(str(refusal)[:130])
"""


def sound(path: Path) -> None:
    pd.DataFrame(np.random.default_rng(0).normal(size=(100_000, 10))).add_prefix("x").to_csv(path, index=False)


def oversized(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(17 * 2**30)


def workbook(path: Path, rows: Iterable[bytes], strings: Iterable[bytes] = (b"<si><t>a</t></si>",)) -> None:
    plain = path.with_name("plain.xlsx")
    pd.DataFrame({"a": ["b"]}).to_excel(plain, engine="xlsxwriter")
    parts = {
        "xl/worksheets/sheet1.xml": chain([b"<worksheet><sheetData>"], rows, [b"</sheetData></worksheet>"]),
        "xl/sharedStrings.xml": chain([b"<sst>"], strings, [b"</sst>"]),
    }
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for name in source.namelist():
            with target.open(name, "w") as part:
                part.writelines(parts.get(name, [source.read(name)]))


def sheet_rows(count: int, cells: int = 2) -> Iterable[bytes]:
    """Every cell is the first shared text."""
    return (b'<row r="%d">%b</row>' % (number + 1, b'<c t="s"><v>0</v></c>' * cells) for number in range(count))


def parquet(path: Path, column: pa.Array, groups: int) -> None:
    table = pa.table({"a": column})
    with pq.ParquetWriter(path, table.schema, compression="zstd") as writer:
        for _ in range(groups):
            writer.write_table(table)


FILES: dict[str, Callable[[Path], object]] = {
    "sound.csv": sound,
    "17-gigabytes.csv": oversized,
    "one-endless-line.csv": lambda path: path.write_text("a,b\n" + "x" * 200_000_000),
    "a-million-columns.csv": lambda path: path.write_text(("1," * 1_000_000 + "\n") * 3),
    "nested-a-million-deep.jsonl": lambda path: path.write_text('{"a":' + "[" * 10**6 + "]" * 10**6 + "}\n"),
    "a-new-key-on-each-line.jsonl": lambda path: path.write_text("".join(f'{{"k{n}":1}}\n' for n in range(10**6))),
    "unpacks-to-1.1-gigabytes.xlsx": lambda path: workbook(path, repeat(b" " * 2**20, 1100)),
    "one-cell-in-the-far-corner.xlsx": lambda path: workbook(
        path, [*sheet_rows(1), b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>']
    ),
    "50-million-unused-texts.xlsx": lambda path: workbook(
        path, sheet_rows(3), repeat(b"<si><t>a</t></si>" * 10**5, 500)
    ),
    "one-long-text-in-every-cell.xlsx": lambda path: workbook(
        path, sheet_rows(200_000), [b"<si><t>%b</t></si>" % (b"x" * 32_000)]
    ),
    "cells-with-no-address.xlsx": lambda path: workbook(
        path, repeat(b"<row>%b</row>" % (b"<c><v>1</v></c>" * 1000), 50_000)
    ),
    "nested-a-million-deep.xlsx": lambda path: workbook(path, [b"<row>" * 10**6, b"</row>" * 10**6]),
    "200-million-zeros.parquet": lambda path: parquet(path, pa.array(np.zeros(10**6, np.int8)), 200),
    "a-billion-values-in-lists.parquet": lambda path: parquet(path, pa.array([np.zeros(10**7, np.int64)]), 100),
    "one-long-text-in-every-row.parquet": lambda path: parquet(
        path, pa.DictionaryArray.from_arrays(np.zeros(10**6, np.int32), ["x" * 10**6]), 1
    ),
    "unpacks-to-4-gigabytes.parquet": lambda path: parquet(
        path, pa.array([f"{n}{'x' * 10**7}" for n in range(4)]), 100
    ),
}


def make(path: Path) -> None:
    FILES[path.name](path)


def measure(path: Path) -> tuple[float, float, str]:
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "env": os.environ | one_thread}
    with subprocess.Popen([sys.executable, "-c", READ, path], text=True, **options) as reader:
        said = reader.stdout.read().strip()
        usage = os.wait4(reader.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, said or "CRASHED, or hit a cap"


if __name__ == "__main__":
    usual = 0.0
    for name in ["sound.csv", *sys.argv[1:]] if sys.argv[1:] else FILES:
        with tempfile.TemporaryDirectory() as folder:
            # Apart, since the reader would inherit the peak memory of this process.
            maker = Process(target=make, args=[Path(folder) / name])
            maker.start()
            maker.join()
            seconds, megabytes, said = measure(Path(folder) / name)
        usual = usual or seconds
        print(f"{name:36} {seconds / usual:5.1f} times {megabytes:6.0f} MB  {said}", flush=True)
