"""Numbers a dossier's sections, and keeps its summary to one page."""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count, zip_longest
from math import ceil
from typing import NamedTuple

from markupsafe import Markup

from registry.models import Concern
from tenure.formats import one_line

# Measured in the summary's own type and column, with room to spare for wide letters.
SUMMARY_LINES = 36
LINE_WIDTH = 92
ROW_PADDING_LINES = 0.65
MOST_LINES_EACH = 3
LEAD_WIDTH = 400
MOST_SUBHEADINGS = 8
# How much of what two texts share is kept before their difference.
LEAD_IN = 20


class Tile(NamedTuple):
    label: str
    value: str
    detail: str = ""
    # A status, if the value is to be a badge.
    tone: str = ""


@dataclass
class DossierSection:
    anchor: str
    number: int
    title: str
    body: Markup
    # Anchor, number and text.
    subheadings: list[tuple[str, str, str]] = field(default_factory=list)

    @classmethod
    def of(cls, anchor: str, number: int, title: str, body: str) -> "DossierSection":
        """`body` is rendered HTML, in which people's text is escaped and so can hold no heading."""
        numbers = count(1)
        subheadings = []

        def numbered(found: re.Match[str]) -> str:
            label = f"{number}.{next(numbers)}"
            text = one_line(html.unescape(re.sub(r'<span class="badge.*?</span>|<[^>]+>', "", found[1], flags=re.S)))
            subheadings.append((f"part-{label}", label, text))
            bookmark = html.escape(f"{label} {text}")
            return f'<h2 id="part-{label}" title="{bookmark}"><span class="numeral">{label}</span> {found[1]}</h2>'

        body = re.sub(r"<h2[^>]*>(.*?)</h2>", numbered, body, flags=re.S)
        return cls(anchor, number, title, Markup(body), subheadings if len(subheadings) <= MOST_SUBHEADINGS else [])


def width_of(text: str) -> float:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1.35 if char.isupper() else 1 for char in text)


def cut_to(text: str, width: int) -> str:
    """For the summary alone. The whole text is always in its section."""
    text = one_line(text)
    if width_of(text) <= width:
        return text
    text = text[:width]
    while width_of(text) > width - 1:
        text = text[:-1]
    return f"{text.rstrip()}…"


def where_they_differ(before: str, after: str) -> tuple[str, str]:
    """Two long texts that begin alike would look the same once both are cut."""
    alike = next((at for at, (old, new) in enumerate(zip_longest(before, after)) if old != new), 0)
    start = before.rfind(" ", 0, max(0, alike - LEAD_IN)) + 1
    return (f"…{before[start:]}", f"…{after[start:]}") if start else (before, after)


def _lines_for(text: str) -> float:
    return ceil(width_of(text) / LINE_WIDTH) + ROW_PADDING_LINES


def on_one_page(concerns: Sequence[Concern], *paragraphs: str) -> list[Concern]:
    """As many as the summary has room for below those paragraphs."""
    shown = []
    room = SUMMARY_LINES - sum(map(_lines_for, filter(None, paragraphs)))
    for concern in concerns:
        text = cut_to(concern.text, MOST_LINES_EACH * LINE_WIDTH)
        room -= _lines_for(text)
        if room < 0:
            break
        shown.append(concern.reworded(text))
    return shown
