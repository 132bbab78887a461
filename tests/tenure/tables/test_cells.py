"""Cells as databases, laboratories and ledgers write them, and those that cannot be watched."""

from decimal import Decimal
from math import inf

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tenure import Baseline, Guard, diagnose
from tenure.checks.drift.check import Drift
from tenure.errors import Refused
from tenure.models.estimator import Estimator
from tenure.models.frames import inputs_of
from tenure.schema import Column, Schema
from tenure.tables import load_tables, preview, propose_schema, read_table

ROWS = 200
RANDOM = np.random.default_rng(0)
AMOUNTS = RANDOM.lognormal(7, 1, ROWS)
SCORED = pd.DataFrame({"p": RANDOM.uniform(size=ROWS)}).assign(y=lambda rows: RANDOM.binomial(1, rows["p"]))
TROPONIN = ["<0.01" if row % 7 == 0 else f"{amount / 20_000 + 0.01:.3f}" for row, amount in enumerate(AMOUNTS)]
MOMENTS = pd.date_range("2026-02-01", periods=ROWS, freq="7h")


def kind_of(cells):
    return propose_schema(pd.DataFrame({"x": cells})).column("x").kind


def test_a_decimal_is_the_label_that_its_number_is(cells):
    frame = pd.DataFrame({"code": [Decimal(text) for text in ("0.000000000", "10", "0.0000001", "2.50")]})
    table = read_table(frame, propose_schema(frame, categorical="code"))
    assert cells(table) == {"code": ["0", "10", "0.0000001", "2.5"]}


def test_a_databases_word_for_null_is_missing_and_other_words_are_labels(read, saved, cells):
    content = "region\nNorth\n\\N\nNULL\n(null)\nNA\nNone\nnull\n"
    assert cells(read(content))["region"] == ["North", None, None, None, "NA", "None", "null"]
    assert preview(saved(content)).missing == {"region": 3 / 7}


def test_a_model_that_was_fitted_on_such_a_word_gets_it_back():
    frame = SCORED.assign(region=["North", "\\N"] * (ROWS // 2)).drop(columns="p")
    model = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(frame[["region"]], frame["y"])
    schema = propose_schema(frame, target="y")
    predicted = Estimator(model, schema, frame).predict(inputs_of(read_table(frame, schema), ["region"]))
    assert predicted == pytest.approx(model.predict_proba(frame[["region"]])[:, 1])


def test_a_schema_that_the_first_release_stored_reads_cells_as_it_did(cells):
    kinds = {"region": "category", "code": "category", "x": "number"}
    stored = Schema.from_stored({"columns": [{"name": name, "kind": kind} for name, kind in kinds.items()]})
    frame = pd.DataFrame({"region": ["\\N", "NULL"], "code": [Decimal("0E-9")] * 2, "x": ["<5", "USD 5"]})
    assert cells(read_table(frame, stored)) == {"region": ["\\N", "NULL"], "code": ["0E-9"] * 2, "x": [inf, inf]}


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        (TROPONIN, "number"),
        (["<0.01"] * 190 + ["0.02", "0.5"] * 5, "number"),
        ([">90", *map(str, range(20, 90))], "number"),
        ([f"USD {amount:,.2f}" for amount in AMOUNTS], "number"),
        ([f"{amount:.0f} JPY" for amount in AMOUNTS], "number"),
        (["<=50", ">50"] * 20, "category"),
        (["<0.5", ">0.5"] * 20, "category"),
        (["1", "2", "3", ">3"] * 10, "category"),
        (["COP26", "TOP 10"] * 20, "category"),
        ([f"CAD{number}" for number in range(ROWS)], "text"),
    ],
)
def test_limits_and_currency_codes_are_numbers_only_among_amounts(written, kind):
    assert kind_of(written) == kind


def test_an_amount_in_another_currency_is_invalid_and_a_reference_says_why(cells):
    schema = Schema(columns=(Column(name="x", kind="number"),))
    frame = pd.DataFrame({"x": ["USD 1.50", "JPY 300", "USD 2.50", "4"]})
    assert cells(read_table(frame, schema)) == {"x": [1.5, inf, 2.5, 4]}
    with pytest.raises(Refused, match=r"row 2.*one currency"):
        read_table(frame, schema, strict=True)


def test_a_stored_table_remembers_its_limits(tmp_path):
    schema = Schema(columns=(Column(name="x", kind="number"),))
    for name, written in {"low": ["<0.01", "0.5"], "none": ["1.5"], "high": [">50", "<0.01"]}.items():
        read_table(pd.DataFrame({"x": written}), schema).save(tmp_path / name)
    table = load_tables([tmp_path / name for name in ("low", "none", "high")], schema)
    assert table.take([0]).reporting_limits == {"x": [0.01, 50]}


def test_results_say_where_cells_were_read_at_a_limit_and_the_guard_answers_them():
    written = SCORED.assign(troponin=TROPONIN)
    plain = written.assign(troponin=written["troponin"].str.lstrip("<").astype(float))
    baseline = Baseline.fit(plain, target="y", prediction="p")

    def said(notes):
        return any("troponin" in note and "limit" in note for note in notes)

    report = baseline.check(written)
    assert [said(result.notes) for result in report.results[:2]] == [True, True]
    assert said(report.notes)
    assert not report.signals
    assert not said(baseline.check(plain).notes)
    assert said(diagnose(written, target="y", prediction="p", diagnostics=[]).notes)
    assert list(preview(written).remarks) == ["troponin"]
    guard = Guard.fit(written, target="y", prediction="p")
    pd.testing.assert_frame_equal(guard.assess(written), guard.assess(plain))
    assert guard.assess({"p": 0.5, "troponin": "<0.01"})["use"].all()


UNWATCHED = {
    "lists": [[row, row + 1] for row in range(ROWS)],
    "maps": [f'{{"k{row}": {row}}}' for row in range(ROWS)],
    "binary": [RANDOM.bytes(16) for _ in range(ROWS)],
    "currencies": [f"{'USD' if row % 2 else 'EUR'} {amount:.2f}" for row, amount in enumerate(AMOUNTS)],
    "times": MOMENTS.strftime("%d janv. %Y"),
    "numbers": [f"{amount:.1f} kg" for amount in AMOUNTS],
    "mixed": [row if row % 2 else f"see note {row}" for row in range(ROWS)],
}
FREE = {
    "note": [f"The client rang about loan {row} at 10:30 and left no message" for row in range(ROWS)],
    "invoice": [f"INV-2026-{row:04}" for row in range(ROWS)],
    "mail": [f"{row}@example.org" for row in range(ROWS)],
    "host": [f"10.0.{row % 7}.{row}" for row in range(ROWS)],
    "account": [f"{row:08}" for row in range(ROWS)],
    "token": [RANDOM.bytes(6).hex() for _ in range(ROWS)],
}


def test_a_column_that_cannot_be_watched_is_named_with_its_cause_and_is_not_free_text():
    frame = SCORED.assign(**UNWATCHED, **FREE, empty=None)
    [result] = Baseline.fit(frame, target="y", prediction="p").check(frame, checks=[Drift()]).results
    assert {each.key: each.columns for each in result.unchecked} == {
        **{f"unwatched_{cause}": [cause] for cause in UNWATCHED},
        "free_text": list(FREE),
        "empty_reference": ["empty"],
    }
    assert list(preview(frame).remarks) == [*UNWATCHED, "empty"]
    notes = diagnose(frame, target="y", prediction="p", diagnostics=[]).notes
    assert [note.rsplit(": ")[-1] for note in notes if "watched" in note] == [f"{n}." for n in [*UNWATCHED, "empty"]]


@pytest.mark.parametrize(
    ("header", "written", "role"),
    [
        ("at", MOMENTS.strftime("%d%b%Y:%H:%M:%S"), "time"),
        ("at", MOMENTS.strftime("%Y%m%d%H%M%S").astype(int), "time"),
        ("event_date", MOMENTS.strftime("%Y%m%d"), "time"),
        ("timestamp", MOMENTS.as_unit("ms").asi8, "time"),
        ("balance", MOMENTS.as_unit("s").asi8, "input"),
        ("response_time", np.arange(ROWS) * 977 + 100_000, "input"),
    ],
)
def test_digits_are_guessed_to_be_the_time_only_under_such_a_heading(header, written, role):
    assert preview(SCORED.assign(**{header: written})).schema.column(header).role == role
