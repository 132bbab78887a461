import numpy as np
import pytest

from tenure.tables import propose_schema, read_table


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file."""

    def write(content, name="batch.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def cells():
    """A table as plain lists, with None for missing and times as ISO text."""

    def column(table, name, kind):
        if kind == "number":
            return [None if np.isnan(value) else value for value in table.numbers(name).tolist()]
        if kind == "time":
            return [moment and moment.isoformat(" ").removesuffix(" 00:00:00") for moment in table.times(name).tolist()]
        levels = table.levels(name)
        return [None if code < 0 else levels.labels[code] for code in levels.codes]

    return lambda table: {c.name: column(table, c.name, c.kind) for c in table.schema.columns if table.has(c.name)}


@pytest.fixture
def read(saved):
    """Read text as a reference, by the schema proposed for it."""

    def read_reference(content, name="batch.csv", **roles):
        path = saved(content, name)
        return read_table(path, propose_schema(path, **roles), strict=True)

    return read_reference
