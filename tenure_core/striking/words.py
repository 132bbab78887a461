"""Finds a name however it was typed: in any letter case, with or without accents and apostrophes, in either order."""

import json
import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from django.core.exceptions import ValidationError

STRUCK = "[struck out]"
# For a field that has no room for the longer mark.
STRUCK_IN_BRIEF = "█"
MOST_NAMES = 20
APOSTROPHES = str.maketrans(dict.fromkeys("‘’‛ʼʻ`´′", "'"))  # noqa: RUF001
# Letters that Unicode does not take apart, and that people type without their stroke.
STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})  # noqa: RUF001
PART = re.compile(r"[^\W_]+")
NOT_PARTS = re.compile(r"[\W_]+")
BETWEEN_PARTS = r"\s*(?:[^\w\s]|_){0,2}\s*"
# "Ada" and "Dee" turn up in hexadecimal.
DIGEST = re.compile(r"[0-9a-f]{20,}")


@cache
def _folded_character(character: str) -> str:
    plain = unicodedata.normalize("NFKD", character.translate(APOSTROPHES)).casefold().translate(STROKED)
    return "".join(each for each in plain if unicodedata.category(each) not in ("Mn", "Cf"))


def folded(text: str) -> str:
    return text.lower().replace("`", "'") if text.isascii() else "".join(map(_folded_character, text))


class Words:
    """One name to a line."""

    def __init__(self, lines: str) -> None:
        self.names = [name for line in lines.splitlines() if (name := " ".join(line.split()))]
        if not 0 < len(self.names) <= MOST_NAMES:
            raise ValidationError({"words": f"Give from 1 to {MOST_NAMES} names, one to a line."})
        if any(len("".join(PART.findall(name.translate(APOSTROPHES)))) < 2 for name in self.names):
            raise ValidationError({"words": "Each name needs at least two letters or digits."})
        forms = {form for name in self.names for form in _orders_of(name)}
        self._pattern = re.compile("|".join(map(_pattern_of, sorted(forms, key=len, reverse=True))))
        self._clues = [max(PART.findall(folded(name)), key=len) for name in self.names]
        if self.are_in(STRUCK):
            raise ValidationError({"words": f"These words are in “{STRUCK}” itself."})

    def may_be_in(self, encoded: str) -> bool:
        """A quick first look at some JSON. It errs only towards yes."""
        text = json.dumps(json.loads(encoded), ensure_ascii=False) if "\\u" in encoded else encoded
        squeezed = folded(text).replace("'", "")
        return any(clue in squeezed for clue in self._clues)

    def are_in(self, text: str) -> bool:
        return next(self.spans_in(text), None) is not None

    def spans_in(self, text: str) -> Iterator[tuple[int, int]]:
        matches = list(self._pattern.finditer(folded(text)))
        if not matches:
            return
        places = [place for place, character in enumerate(text) for _ in _folded_character(character)]
        digests = [digest.span() for digest in DIGEST.finditer(text)]
        for match in matches:
            start = places[match.start()]
            # Up to the next character that counts, so that a last letter takes its accents with it.
            end = max(places[match.end() - 1] + 1, places[match.end()] if match.end() < len(places) else len(text))
            if not any(first <= start and end <= last and last - first > end - start for first, last in digests):
                yield start, end

    def struck_from(self, text: str, room: int | None = None) -> str:
        edges = [0, *(edge for span in self.spans_in(text) for edge in span), len(text)]
        kept = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        struck = STRUCK.join(kept)
        return struck if room is None or len(struck) <= room else STRUCK_IN_BRIEF.join(kept)

    def parts(self) -> list[str]:
        """Those of the names' single words that could still identify someone."""
        given = {folded(name) for name in self.names}
        parts = (part.strip(",.") for name in self.names for part in name.split())
        return [part for part in dict.fromkeys(parts) if _is_telling(part) and folded(part) not in given]


def _is_telling(part: str) -> bool:
    return len(NOT_PARTS.sub("", part)) > 2 and folded(part) not in STRUCK


def _orders_of(name: str) -> set[str]:
    """With the family name first, and last."""
    words = name.split()
    return {" ".join(order) for order in (words, words[-1:] + words[:-1], words[1:] + words[:1])}


def _pattern_of(name: str) -> str:
    parts = ("'?".join(map(re.escape, part)) for part in PART.findall(folded(name)))
    letters = NOT_PARTS.sub("", name)
    return f"(?<!{_would_continue(letters[0])}){BETWEEN_PARTS.join(parts)}(?!{_would_continue(letters[-1])})"


def _would_continue(edge: str) -> str:
    """What, beside this character, makes it part of a longer word."""
    if unicodedata.east_asian_width(edge) == "W" or unicodedata.name(edge, "").startswith("THAI"):
        # These scripts put no space between words.
        return r"\d"
    return r"[^\W_]" if edge.isdigit() else r"[^\W\d_]"
