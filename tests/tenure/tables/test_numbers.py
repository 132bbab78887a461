from math import inf

import pandas as pd
import pytest

from tenure.errors import Refused
from tenure.schema import Column, Schema
from tenure.tables import propose_schema, read_table

SCHEMA = Schema(columns=(Column(name="x", kind="number"), Column(name="z", kind="number")))


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1.234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("1 234,5", 1234.5),
        ("1\u202f234", 1234),
        ("1'234.5", 1234.5),
        ("12,34,567", 1234567),
        ("1.234.567", 1234567),
        ("0,125", 0.125),
        ("1,5E-3", 0.0015),
        (" +.5 ", 0.5),
        ("−3", -3),
        ("\uff11\uff12.5", 12.5),
        ("(1,200.50)", -1200.5),
        ("12.5-", -12.5),
        ("-£1,200.50", -1200.5),
        ("12,5 €", 12.5),
        ("12.5%", 0.125),
        ("TRUE", 1),
        ("-Infinity", -inf),
        *((word, None) for word in ("", "NA", "NaN", "null", "None", "#N/A", "-", "?")),
        *((word, None) for word in ("\\N", "(null)", "[NULL]")),
        *((text, 0.01) for text in ("<0.01", "< 0,01", "<=0.01", "≤.01", ">0.01", "≥ 1%", ">=1e-2")),
        *((text, 1234.5) for text in ("USD 1,234.50", "1.234,50 EUR", "CHF1'234.50", "1 234,50\xa0kr", "Rs. 1,234.5")),
        *((text, 1234.5) for text in ("US$1,234.50", "R$ 1.234,50", "1234.5₽", "> GBP 1,234.50")),
        *((text, -12.5) for text in ("-USD 12.5", "USD -12.5", "(USD 12.5)", "USD (12.5)", "(12.5 USD)", "12,5- EUR")),
        *((text, inf) for text in ("<", "<true", "ABC 5", "USD", "top 5", "USD 5 EUR", "50¢")),
        *((text, inf) for text in ("inf", "lots", "1.2.3", "12,34,5", "0x10", "5 kg", "#DIV/0!", "2026-03-02")),
    ],
)
def test_a_number_is_read_as_written_and_other_text_is_invalid(written, value, saved, cells):
    assert cells(read_table(saved(f"x;z\n{written};1\n7;1\n"), SCHEMA))["x"] == [value, 7]


def test_text_among_numbers_is_refused_in_a_reference_but_infinity_is_not(saved):
    assert read_table(saved("x,z\ninf,1\n"), SCHEMA, strict=True).numbers("x").tolist() == [inf]
    with pytest.raises(Refused, match=r'batch\.csv, line 3, column x: "lots" is not a number'):
        read_table(saved("x,z\n1,1\nlots,1\n"), SCHEMA, strict=True)


@pytest.mark.parametrize("role", ["prediction", "target"])
def test_an_unreadable_prediction_or_target_is_refused_even_in_a_batch(role):
    schema = Schema(columns=(Column(name="x", kind="number", role=role),))
    with pytest.raises(Refused, match='row 2, column x: "error" is not a number'):
        read_table(pd.DataFrame({"x": [0.5, "error"]}), schema)


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("x;z\n1.234;1\n5,5;1", 1234),
        ("x;z\n1.234;0,5", 1234),
        ("x;z\n1.234;0.5", 1.234),
        ("x;z\n1,234;0,5", 1.234),
        ('x,z\n"1,234",0.5', 1234),
        ('x,z\n1.234,"0,5"', 1234),
        ("x,z\n1.234,1", 1.234),
        ("x\tz\n1.234\t1", 1.234),
    ],
)
def test_three_decimals_are_settled_by_the_rest_of_the_file(content, value, saved):
    assert read_table(saved(content), SCHEMA).numbers("x")[0] == value


@pytest.mark.parametrize("content", ["x;z\n1.234;1", "x;z\n1,234;1", 'x,z\n"1,234",1'])
def test_a_number_that_nothing_settles_is_refused_with_the_fix(content, saved):
    with pytest.raises(Refused, match=r"line 2, column x: .* could be a fraction or a number of thousands.*Save"):
        read_table(saved(content), SCHEMA)


def test_the_decimal_comma_of_the_reference_is_remembered(saved):
    schema = propose_schema(saved("x;z\n1.234,5;1"))
    assert read_table(saved("x;z\n1.234;1"), schema).numbers("x")[0] == 1234
    assert read_table(saved("x,z\n1.234,1"), schema).numbers("x")[0] == 1.234
    assert read_table(saved("x;z\n1.25;1"), schema).numbers("x")[0] == 1.25


def test_a_plain_reference_does_not_vouch_for_a_semicolon_file(saved):
    schema = propose_schema(saved("x,z\n1234.5,1"))
    with pytest.raises(Refused, match="could be a fraction"):
        read_table(saved("x;z\n1.234;1"), schema)


def test_thousands_separators_in_the_reference_are_remembered(saved):
    schema = propose_schema(saved('x,z\n"1,234.5",1'))
    assert read_table(saved('x,z\n"1,234",1'), schema).numbers("x")[0] == 1234


def test_a_stray_comma_among_points_is_invalid_and_changes_no_other_value(saved):
    assert read_table(saved("x;z\n1.5;1\n2.125;1\n2.5;1\n3,5;1"), SCHEMA).numbers("x").tolist() == [
        1.5,
        2.125,
        2.5,
        inf,
    ]
