import base64
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import pytest

from tenure.charts import chart_svg, chart_uri
from tenure.results import Chart, Series


def chart(*series, x_kind="number", label="Rows"):
    return Chart(title="The caption", x_label=label, y_label=label, x_kind=x_kind, series=list(series))


def elements(svg, tag):
    return list(ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}" + tag))


def words(svg):
    return [text.text for text in elements(svg, "text")]


LINE = Series(name="Mean", style="line", x=[1, 2, 3], y=[1500, None, 3000], low=[1, None, 2], high=[2000, None, 4000])


def test_a_chart_gives_the_same_bytes_from_any_thread_and_leaves_matplotlib_as_it_was():
    before = dict(matplotlib.rcParams.find_all("svg|text"))
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(chart_svg, [chart(LINE)] * 4))) == 1
    assert dict(matplotlib.rcParams.find_all("svg|text")) == before


def test_the_uri_holds_the_svg_without_its_title():
    kind, _, body = chart_uri(chart(LINE)).partition(",")
    shown = words(base64.b64decode(body).decode())
    assert kind == "data:image/svg+xml;base64"
    assert "3,000" in shown
    assert "The caption" not in shown


def test_text_from_users_stays_text():
    names = ["$5 to $\\bad{", "<script>x</script>", "two\nlines\x00", "_hidden"]
    series = [Series(name=name, style="bars", x=names, y=[1, 2, 3, 4]) for name in names]
    svg = chart_svg(chart(*series, x_kind="category", label="$a^$ & b"))
    assert not elements(svg, "script")
    for name in ["$5 to $\\bad{", "<script>x</script>", "two lines", "_hidden", "$a^$ & b"]:
        assert words(svg).count(name) == 2


def test_long_category_names_are_all_shown_and_can_be_told_apart():
    names = [f"Department of cardiology and thoracic surgery, ward {ward}" for ward in range(20)]
    svg = chart_svg(chart(Series(name="Share", style="bars", x=names, y=[0.05] * 20), x_kind="category"))
    assert len({word for word in words(svg) if word.startswith("Department")}) == 20


@pytest.mark.parametrize("style", ["line", "points", "bars", "guide", "alarms"])
def test_a_single_dated_point_is_drawn_at_its_date(style):
    svg = chart_svg(chart(Series(name="AUC", style=style, x=["2026-03-02"], y=[0.8]), x_kind="date"))
    assert "2 Mar" in words(svg)


@pytest.mark.parametrize("series", [[], [Series(name="AUC", style="line", x=[1, 2], y=[None, None])]])
def test_a_chart_with_no_values_says_so(series):
    assert words(chart_svg(chart(*series))) == ["No values to show"]
