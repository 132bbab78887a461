"""Files that the first release misread or refused, by every way in: command, Python, page, API and pull."""

import json
import shutil
import zipfile
from dataclasses import dataclass, field
from datetime import datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner

from monitoring.models import Dataset, Feed, Source
from monitoring.services import datasets, sources
from monitoring.tables import table_of
from tenure import Baseline, Client, Guard, diagnose
from tenure.client.rows import as_file
from tenure.commands.check import check
from tenure.commands.diagnose import diagnose as diagnose_command
from tenure.commands.send import send
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.tables import propose_schema, read_table
from tenure_core.services import issue_token
from tenure_core.uploads import Upload
from tests.support.places import Folder, pull
from tests.support.served import served

R = {"target": "y", "prediction": "p"}


@dataclass(frozen=True)
class Row:
    reference: str
    # Of the batch: each column's first values, as the table holds them.
    begins: dict
    roles: dict = field(default_factory=dict)
    # The columns that a signal must name. No other may be.
    changed: frozenset = frozenset()


AS_CUR = Row("ref.csv", {"income": [32068.24, 24122.51, 25204.42]})
NESTED = Row("nested_ref.jsonl", {"features.income": [3206824, 2412251]}, changed=frozenset({"features.income"}))
HALF_PAST_NINE = {"at": [datetime(2026, 2, 1, 9, 30), datetime(2026, 2, 1, 11, 30)]}  # noqa: DTZ001
ROWS = {
    "decimal_code.parquet": Row("code_ref.csv", {"code": ["0", "1", "2"]}, {"categorical": "code"}),
    "nested_cur.jsonl": NESTED,
    "structs.parquet": NESTED,
    "currency_code_cur.csv": Row("currency_code_ref.csv", {"income": [3206824]}, changed=frozenset({"income"})),
    "lab_cur.csv": Row("lab_ref.csv", {"troponin": [0.036, 0.018]}),
    "null_cur.csv": Row("null_ref.csv", {"region": [None, "North"]}),
    **dict.fromkeys(["cur.csv.gz", "spark.parquet", "cur.zip", "cur.json", "cur"], AS_CUR),
    "time_sas.csv": Row("time_oracle.csv", HALF_PAST_NINE, {"time": "at"}),
}


@pytest.fixture
def awkward(shared, tmp_path):
    folder = shutil.copytree(shared / "data/awkward", tmp_path / "awkward", copy_function=shutil.copyfile)
    folder.chmod(0o700)
    (folder / "spark.parquet").chmod(0o700)
    rows = pd.read_csv(folder / "cur.csv")
    rows.to_parquet(folder / "cur")
    rows.to_json(folder / "cur.json", orient="records")
    pl.read_ndjson(folder / "nested_cur.jsonl").write_parquet(folder / "structs.parquet")
    with zipfile.ZipFile(folder / "cur.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(folder / "cur.csv", "cur.csv")
    return folder


@pytest.fixture
def token(cast, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("TENURE_TOKEN", secret := issue_token(cast.owner, cast.owner))
    return secret


def assert_begins(table, row):
    for name, first in row.begins.items():
        kind = table.schema.column(name).kind
        if kind == "category":
            values = table.levels(name).to_arrow().to_pylist()
        else:
            values = (table.times(name) if kind == "time" else table.numbers(name)).tolist()
        assert (table.rows, values[: len(first)]) == (300, first)


@pytest.mark.parametrize("name", ROWS)
def test_the_command_names_what_changed_and_nothing_else(name, awkward):
    row = ROWS[name]
    options = [word for role, column in (R | row.roles).items() for word in (f"--{role}", column)]
    done = CliRunner().invoke(check, [str(awkward / row.reference), str(awkward / name), *options, "--json"])
    results = json.loads(done.stdout)["results"]
    assert {column for each in results for signal in each["signals"] for column in signal["columns"]} == row.changed
    assert not [left for each in results for left in each["unchecked"] if left["columns"]]
    assert_begins(read_table(awkward / name, propose_schema(awkward / row.reference, **R, **row.roles)), row)


@pytest.mark.parametrize("name", ROWS)
def test_page_command_and_pull_store_the_same_table(name, awkward, cast, version, browse, token, tmp_path):
    row = ROWS[name]
    reference = Upload(awkward / row.reference, row.reference)
    schema = propose_schema(reference.path, **R, **row.roles)
    datasets.set_reference(cast.owner, version, reference, schema, diagnose=False)

    drop = Folder(tmp_path / "drop").publish()
    (shutil.copytree if (awkward / name).is_dir() else shutil.copy)(awkward / name, drop.path / name)
    sources.add_source(cast.owner, version, "drop", {"starts_at": None})
    pull()
    assert (Source.objects.get().refused, Source.objects.get().passed_over) == ({}, [])
    batches = Dataset.objects.filter(kind="batch")
    assert_begins(table_of([batches.get()], schema), row)

    # Either would be stored as another batch if its rows were read differently.
    with as_file(awkward / name, name) as path, path.open("rb") as file:
        assert (
            browse(cast.owner).post(version.url("monitoring:upload"), {"kind": "batch", "file": file}).status_code
            == 302
        )
    with served() as server:
        done = CliRunner().invoke(send, ["loan-default/1", str(awkward / name), "--no-wait", "--url", server.url])
    assert (done.exit_code, batches.count()) == (0, 1)


def test_the_diagnostics_read_a_folder(awkward):
    options = ["--target", "y", "--prediction", "p", "--only", "performance", "--json"]
    parts, whole = (
        json.loads(CliRunner().invoke(diagnose_command, [str(awkward / name), *options]).stdout)["results"]
        for name in ("spark.parquet", "cur.csv")
    )
    assert parts[0]["metrics"] == whole[0]["metrics"]


def test_the_guard_answers_limits_and_nested_cases(awkward):
    guard = Guard.fit(awkward / "lab_ref.csv", **R)
    rows = pd.read_csv(awkward / "lab_cur.csv")
    beyond = rows[rows["troponin"] == "<0.01"]
    assert len(beyond) > 40 and guard.assess(beyond)["use"].mean() > 0.9

    guard = Guard.fit(awkward / "nested_ref.jsonl", **R)
    for name, used in (("nested_ref.jsonl", True), ("nested_cur.jsonl", False)):
        cases = [json.loads(line) for line in (awkward / name).read_text().splitlines()[:3]]
        for given in (cases, pd.DataFrame(cases), pl.DataFrame(cases)):
            assert guard.assess(given)["use"].tolist() == [used] * 3


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table])
def test_another_librarys_frame_is_as_a_pandas_one(convert, awkward, token):
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    reference, batch = (pd.read_csv(awkward / f"null_{name}.csv", na_values="\\N") for name in ("ref", "cur"))
    reference, batch = (rows.astype({"region": "category"}) for rows in (reference, batch))
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["region"])), LogisticRegression())
    model.fit(reference[["region"]], reference["y"])

    def figures(as_given):
        before, after = as_given(reference), as_given(batch)
        unscored = as_given(reference.drop(columns="p"))
        found = diagnose(unscored, model=model, target="y", diagnostics=[DIAGNOSTICS["performance"]()])
        return (
            [result.metrics for result in Baseline.fit(before, **R).check(after).results],
            found.metrics["auc"].value,
            Guard.fit(before, **R).assess(after)["use"].tolist(),
        )

    assert figures(convert) == figures(lambda rows: rows)
    with served() as server, Client(server.url, token) as client:
        client.register("Model", convert(reference), **R, outcome_days=0).send(convert(batch))
    stored = table_of(Dataset.objects.filter(kind="batch"), Feed.objects.get().schema)
    assert_begins(stored, ROWS["null_cur.csv"])
