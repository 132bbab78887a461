"""Typing the plain numbers of a large CSV file as it is parsed changes nothing but the time that it takes."""

import multiprocessing
import random
import subprocess
import sys

import pytest

from tenure.errors import Refused
from tenure.schema import Column, Schema
from tenure.tables import load_tables, numbers, propose_schema, read_table
from tenure.tables import saved as saving
from tenure.tables.formats import delimited, open_source, plain, text
from tenure.tables.proposal import read_reference
from tenure.tables.raw import Wanted

NUMBERS = (
    lambda rng: repr(rng.gauss(0, 10 ** rng.randint(-7, 18))),
    lambda rng: f"{rng.uniform(-50, 50):.2f}",
    lambda rng: f"{rng.uniform(1, 50):.3f}",
    lambda rng: f"{rng.uniform(0, 5):.2f}".replace(".", ","),
    lambda rng: f"{rng.uniform(0.8, 9):.3f}".replace(".", ","),
    lambda rng: str(rng.randint(-9, 10 ** rng.randint(1, 18))),
    lambda rng: f"{rng.randrange(1000):05}",
)
LABELS = ("NA", "None", "null", "007", "1,0", "1.50", "", " Bern ", "Zürich", "a,b;c", 'say "x"', "x^y", "Total")
ODD_CELLS = (
    *("", " ", "NA", "NA ", "n/a", "None", "nan", "NaN", "-nan", ".", "-", "inf", "-Infinity", "1e999", "true", "x"),
    *(
        "1.234",
        "1,234",
        "1,5",
        "1.234,5",
        "1,234.5",
        "1 234",
        "12%",
        "$5",
        "<0.5",
        "EUR 5",
        "(5)",
        "1.",
        ".5",
        "+1",
        "1e3",
        "1E-3",
    ),
    *(" 1.5", "1.5 ", "\t2", "\xa02", "007", "9" * 25, "0x1", "1_0", "\uff11\uff12", "two\nlines"),
)
FILES = 100


def written(rng):
    """The bytes of a file that is plain but for a few rows and cells, and the schema to read it by."""
    delimiter = rng.choice(",,;\t")
    quotes_all = rng.random() < 0.2
    kinds = ["number", *rng.choices(["number", "number", "category"], k=rng.randint(1, 3))]
    rng.shuffle(kinds)
    names = [str(index) if quotes_all else f"c{index}" for index in range(len(kinds))]
    writers = rng.choice([NUMBERS, NUMBERS, NUMBERS[3:]])
    draws = [rng.choice(writers) if kind == "number" else lambda rng: rng.choice(LABELS) for kind in kinds]
    gaps = [rng.choice([None, None, "", "NA", "NaN"]) for _ in kinds]

    def line(cells):
        needs_quotes = {delimiter, '"', "\n"}
        quoted = (
            '"' + each.replace('"', '""') + '"' if quotes_all or needs_quotes & {*each} else each for each in cells
        )
        return delimiter.join(quoted)

    rows = [
        [draw(rng) if gap is None or rng.random() < 0.8 else gap for draw, gap in zip(draws, gaps, strict=True)]
        for _ in range(40)
    ]
    for _ in range(rng.choice([0, 1, 1, 2, 4])):
        rng.choice(rows)[rng.randrange(len(kinds))] = rng.choice(ODD_CELLS)
    lines = list(map(line, rows))
    row = rng.choice(rows)
    odd_lines = ["", " ", line([""] * len(kinds)), line(["NA"] * len(kinds)), line(names), line(row[:-1])]
    odd_lines += [line([*row, ""]), line([*row, "1"]), '"' + line(row), f'5" {line(row)}', "\nPage 1 of 2"]
    for _ in range(rng.choice([0, 0, 1, 2])):
        lines.insert(rng.randrange(len(lines)), rng.choice(odd_lines))
    title = rng.choice([[], [], ["Loans, by month", ""]])
    foot = rng.choice([[], [], ["", "Exported by the loan service"], [line(["Total", *row[1:]])]])
    ending = rng.choice(["\n", "\n", "\r\n", "\r"])
    content = ending.join([*title, line(names), *lines, *foot]) + rng.choice([ending, ending, ""])
    encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])
    columns = tuple(Column(name=name, kind=kind) for name, kind in zip(names, kinds, strict=True))
    return content.encode(encoding, "replace"), Schema(columns=columns, decimal=rng.choice([None, None, ".", ","]))


@pytest.fixture
def typing(monkeypatch):
    """Small files count as large ones. Gives the number of rows in each block that Polars has typed."""
    monkeypatch.setattr(plain, "TYPED_FROM_BYTES", 0)
    monkeypatch.setattr(numbers, "MANY_SPELLINGS", 0)
    monkeypatch.setattr(text, "BLOCK_BYTES", 200)
    typed, read_typed = [], delimited._Body._read_typed

    def counted(body, block, lines):
        if is_read := read_typed(body, block, lines):
            typed.append(len(lines))
        return is_read

    monkeypatch.setattr(delimited._Body, "_read_typed", counted)
    return typed


def test_the_quick_and_the_careful_way_give_the_same_table_or_the_same_refusal(saved, cells, typing, monkeypatch):
    def outcome(read):
        try:
            return read()
        except Refused as refusal:
            return str(refusal)

    def outcomes(path, schema, strict):
        table = outcome(lambda: cells(read_table(path, schema, strict=strict)))
        return table, outcome(lambda: ((reference := read_reference(path)).schema, cells(reference)))

    refusals = 0
    for seed in range(FILES):
        content, schema = written(random.Random(seed))
        path = saved(content)
        quick = outcomes(path, schema, strict=seed % 2)
        with monkeypatch.context() as careful:
            careful.setattr(plain, "TYPED_FROM_BYTES", 2**60)
            careful.setattr(numbers, "MANY_SPELLINGS", 2**60)
            careful.setattr(delimited._Body, "_read_text", lambda *_: False)
            assert quick == outcomes(path, schema, strict=seed % 2), (seed, content)
        refusals += isinstance(quick[0], str)
    assert sum(typing) > 15 * FILES
    assert 0.1 * FILES < refusals < 0.6 * FILES


def test_one_awkward_column_or_row_leaves_the_rest_typed(saved, typing):
    lines = [f"{row}.5,{row}.50,{row if row % 5 else 'n/a'},NA" for row in range(300)]
    lines[150] = "150.5,12%,150,NA"
    lines.insert(200, "")
    path = saved("\n".join(["a,b,c,d", *lines, ""]))
    raw = open_source(path, expected=Wanted("abcd", numbers="abc"))
    assert raw.numeric == {"a", "c"}
    assert raw.cells("b").to_pylist() == ["12%" if row == 150 else f"{row}.50" for row in range(300)]
    assert (raw.place(199), raw.place(200)) == ("line 201", "line 203")
    assert sum(typing) > 250


def test_any_rows_of_a_typed_file_are_those_of_the_whole_and_are_saved_alike(saved, typing, cells, monkeypatch):
    monkeypatch.setattr(saving, "CELLS_PER_ROW_GROUP", 70)
    path = saved("\n".join(["b,a", *(f"{'xyz'[row // 100]},{row}.5" for row in range(300)), "Total,1"]))
    table = read_reference(path)
    for rows in (range(3), range(17, 140), range(299, 200, -2), [0, 299], []):
        assert cells(table.take(list(rows)))["a"] == [row + 0.5 for row in rows]
    table.save(path.with_name("quick"))
    assert cells(load_tables([path.with_name("quick")], table.schema)) == cells(table)
    monkeypatch.setattr(plain, "TYPED_FROM_BYTES", 2**60)
    read_reference(path).save(path.with_name("careful"))
    assert path.with_name("quick").read_bytes() == path.with_name("careful").read_bytes()


def test_a_forked_process_reads_without_the_threads_that_it_lacks(saved, typing):
    path = saved("a,b\n" + "0.5,1.5\n" * 100)
    schema = propose_schema(path)
    assert typing
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(propose_schema, [path]).get(60) == schema


def test_a_small_file_is_read_without_loading_polars(saved):
    path = saved("a,b\n" + "0.5,1.5\n" * 100)
    script = "import sys, tenure.tables as t; t.propose_schema(sys.argv[1]); sys.exit('polars' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, path], check=True)
