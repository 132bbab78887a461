"""Results as a notebook shows them."""

from collections.abc import Sequence
from importlib.util import find_spec

from jinja2 import Environment

from tenure import formats
from tenure.overview import by_check
from tenure.results import WORST_FIRST, Result

# Drawing takes a while, so only the gravest results get theirs.
MOST_CHARTS = 8
TONES = {"pass": "#166534", "warn": "#92400e", "fail": "#b91c1c", "error": "#b91c1c"}
# Styles are inline, and text keeps the notebook's colour, so that it suits any theme.
TEMPLATE = """
{% macro badge(verdict) -%}
<span style="background: {{ tones.get(verdict, '#475569') }}; color: #fff; border-radius: 4px; padding: 1px 7px;
  font-size: 12px; font-weight: 600; white-space: nowrap">{{ labels.get(verdict, verdict.capitalize()) }}</span>
{%- endmacro %}
<div style="max-width: 60em; line-height: 1.5">
  <p><b>{{ title }}</b> {{ badge(verdict) }}</p>
  {% for track in tracks %}{% set result = track.telling %}
  <details{{ " open" if loop.first and track.verdict != "pass" }} style="border-top: 1px solid #8884; padding: 6px 0">
    <summary style="cursor: pointer">{{ badge(track.verdict) }} <b>{{ track.title }}</b>
      {%- if result.period %}, from {{ result.period }}{% endif %}. {{ result.summary }}</summary>
    <div style="padding: 4px 0 4px 1.2em">
      {% if track.results | length > 1 %}
      <p>{% for each in track.results %}{{ each.period }} {{ badge(each.verdict) }} {% endfor %}</p>
      {% endif %}
      {% for signal in result.further_signals %}<p>{{ badge(signal.verdict) }} {{ signal.message }}</p>{% endfor %}
      {% if result.advice %}<p><b>What to do.</b> {{ result.advice }}</p>{% endif %}
      {% for each in result.unchecked %}<p><b>Not checked.</b> {{ each.reason }}</p>{% endfor %}
      {% if result.metrics %}
      {% set cell = "text-align: left; padding: 2px 16px 2px 4px" %}
      {% set table = metrics_table(result) %}
      <table style="margin: 8px 0">
        <tr><th style="{{ cell }}">Measure</th>{% for header in table.headers %}
          <th style="{{ cell }}">{{ header }}</th><th style="{{ cell }}">95% interval</th>{% endfor %}</tr>
        {% for metric, figures in table.rows %}
        <tr><td style="{{ cell }}">{{ metric.label }}</td>{% for each in figures %}
          <td style="{{ cell }}">{{ value(each) if each }}</td>
          <td style="{{ cell }}">{{ each.reason or interval(each) if each }}</td>{% endfor %}</tr>
        {% endfor %}
      </table>
      {% endif %}
      {% for chart, address in charts.get(track.title, ()) %}
      <figure style="display: inline-block; margin: 8px 8px 0 0; width: 440px; max-width: 100%; vertical-align: top">
        <figcaption>{{ chart.title }}</figcaption>
        <img src="{{ address }}" alt="{{ described(chart) }}" style="width: 100%; background: #fff">
      </figure>
      {% endfor %}
      {% for note in result.notes %}<p style="opacity: 0.75">{{ note }}</p>{% endfor %}
    </div>
  </details>
  {% endfor %}
  {% for note in notes %}<p style="opacity: 0.75">{{ note }}</p>{% endfor %}
</div>
"""


def report_html(title: str, verdict: str, results: Sequence[Result], notes: Sequence[str] = ()) -> str:
    """Gravest first. There are charts only if matplotlib is installed."""
    tracks = sorted(by_check(results), key=lambda track: WORST_FIRST.index(track.verdict))
    charts: dict[str, list[tuple[object, str]]] = {}
    if find_spec("matplotlib"):
        from tenure.charts import chart_uri

        for name, chart in [(track.title, each) for track in tracks for each in track.telling.charts[:2]][:MOST_CHARTS]:
            charts.setdefault(name, []).append((chart, chart_uri(chart)))
    helpers = {"labels": formats.STATUS_LABELS, "value": formats.format_value, "interval": formats.format_interval}
    template = Environment(autoescape=True).from_string(
        TEMPLATE, {"tones": TONES, "described": formats.described, "metrics_table": formats.metrics_table, **helpers}
    )
    return template.render(title=title, verdict=verdict, tracks=tracks, charts=charts, notes=notes)
