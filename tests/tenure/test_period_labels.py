import random
from datetime import UTC, date, datetime, timedelta

import pytest

from tenure.period_labels import Doubt, Label, Span, read_label
from tenure.periods import Period

TODAY = date(2027, 1, 20)
READ = {
    "January 2026": [
        *("January 2026", "JANUARY 2026", "jan 2026", "Jan. 2026", "Jan-2026", "jan2026", "Jan '26", "January, 2026"),
        *("2026-01", "2026/1", "01/2026", "1.2026", "202601", "2026M01", "2026 Jan", "2026_01", "01 2026"),
        *("January 2026 corrected", "Loans for January 2026 (v2)", "part 2 January 2026", "January loans 2026"),
        *("January 2026, may be incomplete", "January 2026: 2000 rows", "1-31 January 2026", "month 1 of 2026"),
        *("2026-01-01/2026-01-31", "January 1-31, 2026", "January\u00a02026"),
    ],
    "May 2026": ["May", "may", "month 5", "M05", "May corrected"],
    "September 2026": ["Sept 2026", "sep"],
    "5 March 2026": [
        *("2026-03-05", "20260305", "5 March 2026", "5th of March 2026", "March 5, 2026", "Mar 5th", "5 Mar"),
        *(
            "05-Mar-26",
            "2026-03-05T10:30:00Z",
            "Thursday 5 March 2026",
            "2026-Mar-05",
            "scores_2026_Mar_5",
            "2026_03_05",
        ),
    ],
    "13 April 2026": ["13/04/2026", "4/13/2026", "13.4.2026"],
    "4 April 2026": ["04/04/2026"],
    "29 February 2024": ["29 February"],
    "Week of 2 March 2026": [
        *("2026-W10", "2026w10", "Week 10 2026", "week 10", "wk 10, 2026", "Week of 2 March 2026", "w/c 2 Mar"),
        "week ending 8 March 2026",
    ],
    "Week of 29 December 2025": ["2026-W01"],
    "Q1 2026": [
        *("Q1 2026", "2026-Q1", "2026Q1", "q1/26", "1Q2026", "First quarter of 2026", "Jan-Mar 2026", "2026 Jan–Mar"),
        *("January to March 2026", "2026-01 to 2026-03", "Jan, Feb and Mar 2026", "Jan 1 - Mar 31, 2026"),
        "from 1 Jan 2026 until 31 Mar 2026",
    ],
    "Q4 2026": ["Q4", "fourth quarter"],
    "H2 2026": ["H2 2026", "2026-H2", "second half of 2026", "Q3-Q4 2026"],
    "2026": ["2026", "Full year 2026", "2026 corrected"],
    "January 2025 to December 2026": ["2025-2026"],
    "November 2025 to February 2026": ["Nov to Feb 2026", "Nov 2025 - Feb", "November 2025 through February 2026"],
    "November 2026 to February 2027": ["Nov to Feb"],
    "December 2025 to January 2026": ["December and January 2026"],
}
DOUBTED = {
    Doubt.NO_PERIOD: ["", "wave 3", "batch 2031", "Spring 2026", "Febuary 2026", "marketing", "it may be late", "13"],
    Doubt.DAY_OR_MONTH: ["03/04/2026", "3.4.2026"],
    Doubt.DAY_OR_YEAR: ["Jan-26", "March 25", "13/04/26"],
    Doubt.BARE_NUMBER: ["3", "03"],
    Doubt.SEVERAL: ["January 2026, corrected on 5 March 2026", "January and March", "March 2026 against 2025"],
    Doubt.OPEN: ["since January 2026", "up to March", "January to Febuary", "March YTD", "March last year"],
    Doubt.FISCAL: ["FY26 Q1", "Q1 fiscal 2026"],
    Doubt.NO_SUCH: ["30 February", "2026-13", "Q5 2026", "2025-W53", "March 2026 to January 2026", "March 20026"],
}


@pytest.mark.parametrize(("text", "meant"), [(text, meant) for meant, texts in READ.items() for text in texts])
def test_a_label_is_read_as_people_write_it(text, meant):
    label = read_label(text)
    assert isinstance(label, Label)
    assert next(label.spans_begun_by(TODAY)).in_words == meant


@pytest.mark.parametrize(("text", "doubt"), [(text, doubt) for doubt, texts in DOUBTED.items() for text in texts])
def test_a_doubtful_label_is_not_guessed(text, doubt):
    assert read_label(text) == doubt


@pytest.mark.parametrize("unit", ["day", "week", "month", "quarter"])
def test_every_label_that_tenure_prints_reads_back(unit):
    for days in range(0, 800, 3):
        period = Period.holding(datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days), unit, "UTC")
        assert read_label(period.label).span == Span(period.first_day, period.following.first_day - timedelta(1))


def test_any_span_reads_back_from_its_words():
    rng = random.Random(0)
    for _ in range(500):
        first = date(2023, 1, 1) + timedelta(rng.randrange(1000))
        span = Span(first, first + timedelta(rng.randrange(500)))
        assert read_label(span.in_words).span == span


def test_no_text_raises_or_gives_a_span_that_runs_backwards():
    words = ["jan", "feb", "may", "2026", "1999", "0", "00", "1", "13", "29", "31", "53", "q", "w", "h", "week of "]
    words += ["-", "/", ".", " ", " ", " to ", ", ", "'", "٣", "²", "month ", "first half", "th"]
    rng = random.Random(0)
    for _ in range(5000):
        label = read_label("".join(rng.choices(words, k=rng.randint(1, 7))))
        if isinstance(label, Label):
            assert all(span.first_day <= span.last_day and span.in_words for span in label.spans_begun_by(TODAY))
