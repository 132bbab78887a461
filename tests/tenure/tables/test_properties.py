"""Whatever table is saved is read back, and whatever is done to its bytes ends in a table or a refusal."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tenure.errors import Refused
from tenure.schema import Column, Schema
from tenure.tables import propose_schema, read_table

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=40)
SCHEMA = Schema(columns=(Column(name="amount", kind="number"), Column(name="label", kind="category")))
WRITERS = {
    "comma.csv": lambda rows, path: rows.to_csv(path, index=False),
    "semicolon.csv": lambda rows, path: rows.to_csv(path, index=False, sep=";", decimal=",", encoding="utf-8-sig"),
    "tabs.txt": lambda rows, path: rows.to_csv(path, index=False, sep="\t", encoding="utf-16", lineterminator="\r\n"),
    "book.xlsx": lambda rows, path: rows.to_excel(path, index=False, engine="xlsxwriter"),
    "columns.parquet": lambda rows, path: rows.to_parquet(path),
    "lines.jsonl": lambda rows, path: rows.to_json(path, orient="records", lines=True),
}
amounts = st.one_of(st.none(), st.integers(-(10**7), 10**7).map(lambda cents: cents / 100))
labels = st.one_of(
    st.sampled_from(["NA", "None", "00012", "1e5"]), st.text('aé€,;"\t 7', max_size=5).map("x{}x".format)
)
rows_of_cells = st.lists(st.tuples(amounts, labels), min_size=2, max_size=12)


def saved(cells, folder, name):
    rows = pd.DataFrame(cells, columns=["amount", "label"]).astype({"amount": float})
    WRITERS[name](rows, folder / name)
    return rows, folder / name


@pytest.mark.parametrize("name", WRITERS)
@SEEDED
@given(rows_of_cells)
def test_a_table_comes_back_as_it_was_saved(tmp_path_factory, name, cells):
    rows, path = saved(cells, tmp_path_factory.getbasetemp(), name)
    table = read_table(path, SCHEMA)
    levels = table.levels("label")
    assert [levels.labels[code] for code in levels.codes] == list(rows["label"])
    np.testing.assert_allclose(table.numbers("amount"), rows["amount"])


@pytest.mark.parametrize("name", WRITERS)
@SEEDED
@given(rows_of_cells, st.floats(0, 1), st.integers(0, 40), st.binary(max_size=8))
def test_a_damaged_file_is_read_whole_or_refused_in_words(tmp_path_factory, name, cells, where, cut, put):
    _, path = saved(cells, tmp_path_factory.getbasetemp(), name)
    content = path.read_bytes()
    at = int(where * len(content))
    path.write_bytes(content[:at] + put + content[at + cut :])
    with suppress(Refused):
        table = read_table(path, propose_schema(path))
        table.save(path.with_name("typed.parquet"))
        assert len(pd.read_parquet(path.with_name("typed.parquet"))) == table.rows
