import pytest

from tenure.formats import format_cell, format_interval, format_share, format_value, numeric_columns, one_line
from tenure.results import Listing, Metric


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, "–"),
        ("00012", "00012"),
        (1234567, "1,234,567"),
        (1234567.8, "1,234,568"),
        (0.86612, "0.866"),
        (0.99996, "1.00"),
        (-12.345, "-12.3"),
        (0.00123456, "0.00123"),
        (3.0, "3"),
        (-0.0, "0"),
        (2.5e-9, "2.5e-09"),
        (1e300, "1.0e+300"),
    ],
)
def test_a_cell_keeps_three_significant_digits(value, text):
    assert format_cell(value) == text


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0, "0%"),
        (1e-6, "<0.01%"),
        (0.0004, "0.04%"),
        (0.1, "10%"),
        (0.9996, "99.96%"),
        (1 - 1e-6, ">99.99%"),
        (1, "100%"),
    ],
)
def test_only_none_and_all_read_as_0_and_100_per_cent(share, text):
    assert format_share(share) == text


def test_a_metric_is_written_in_its_style():
    share = Metric(label="Missing", value=0.3124, low=0.27, high=0.356, style="share")
    assert (format_value(share), format_interval(share)) == ("31.2%", "27% to 35.6%")
    assert format_value(Metric(label="Rows", value=41188, style="count")) == "41,188"
    undefined = Metric(label="AUC", value=None, reason="One class")
    assert (format_value(undefined), format_interval(undefined)) == ("–", "–")


def test_a_narrow_interval_gains_digits_until_its_ends_differ():
    metric = Metric(label="Diameter", value=74.0012, low=73.9981, high=74.0043)
    assert (format_value(metric), format_interval(metric)) == ("74.001", "73.998 to 74.004")


def test_columns_of_numbers_shares_and_intervals_count_as_numeric():
    rows = [["1", 3, "5.9%", "-0.21 to 1.6", "Fail"], ["2", None, "–", "", "7"]]
    assert numeric_columns(Listing(title="", headers=list("abcde"), rows=rows)) == {1, 2, 3}


def test_one_line_drops_what_could_steer_a_terminal():
    assert one_line("a\x1b[2J\r\nb\u202ec\x9b é") == "a [2J b c é"
