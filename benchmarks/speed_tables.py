"""The tables of `benchmarks.speed`: 50 inputs, alone and with a target, prediction, id, time and group."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.shared import SHARED

DAYS = 30
FIRST_DAYS = {"reference": "2025-01-01", "current": "2025-02-01"}


def write_with_roles(source: Path, target: Path) -> None:
    """The rows come in order of time, and the model is well calibrated."""
    file = pq.ParquetFile(source)
    rows = file.metadata.num_rows
    rng = np.random.default_rng(rows)
    chance = 1 / (1 + np.exp(1.5 - 1.2 * file.read(["f0"])["f0"].to_numpy() - rng.normal(0, 0.5, rows)))
    seconds = np.sort(rng.integers(0, DAYS * 86_400, rows))
    roles = pa.table(
        {
            "case": pl.select(source.name[0] + pl.int_range(rows).cast(pl.String).str.zfill(10)).to_series().to_arrow(),
            "scored_at": (np.datetime64(FIRST_DAYS[source.stem], "s") + seconds).astype("datetime64[us]"),
            "site": rng.choice(["north", "south", "east", "west"], rows, p=[0.4, 0.3, 0.2, 0.1]),
            "score": chance,
            "outcome": rng.binomial(1, chance),
        }
    )
    layout = pa.schema([*file.schema_arrow, *roles.schema])
    with pq.ParquetWriter(target, layout) as writer:
        for inputs in map(file.read_row_group, range(file.num_row_groups)):
            writer.write_table(pa.table([*inputs.columns, *roles[: len(inputs)].columns], schema=layout))
            roles = roles[len(inputs) :]


def write_tables(folder: Path, rows: str, *formats: str) -> None:
    """A file that is there is kept, and none appears before it is whole."""
    if not (folder / "current.parquet").exists():
        subprocess.run([sys.executable, SHARED / "tools/synthetic.py", folder, rows], check=True)
    draft = folder / "draft"
    for name in FIRST_DAYS:
        if not (with_roles := folder / f"{name}_roles.parquet").exists():
            write_with_roles(folder / f"{name}.parquet", draft)
            draft.rename(with_roles)
        for path in (folder / f"{name}.parquet", with_roles):
            if "csv" in formats and not path.with_suffix(".csv").exists():
                pl.scan_parquet(path).sink_csv(draft, datetime_format="%Y-%m-%d %H:%M:%S")
                draft.rename(path.with_suffix(".csv"))


if __name__ == "__main__":
    write_tables(Path(sys.argv[1]), *sys.argv[2:])
    print(json.dumps(None))
