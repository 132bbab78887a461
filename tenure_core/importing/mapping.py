"""Which column fills which field, and what the words in it mean. Tenure proposes, and a person's choice overrules."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from tenure.errors import Refused
from tenure.formats import quoted, quoted_list
from tenure.tables.formats.tiers import BETWEEN_TIERS
from tenure.tables.raw import folded, numbered

from .sheet import Sheet

MUST_CHOOSE = "Choose…"
MOST_OFFERED = 12


@dataclass(frozen=True)
class Target:
    """A field that a column can fill."""

    name: str
    label: str
    # A pattern for the `words` of its usual headers.
    usual: str = ""
    # Its header in one of Tenure's own exports, where the file is known to be one.
    exported: str = ""
    # Other names under which the meaning of its words may be typed.
    also: tuple[str, ...] = ()


@dataclass(frozen=True)
class Choices:
    # A header by the field that it fills. An empty one leaves the field unfilled.
    fields: Mapping[str, str] = field(default_factory=dict)
    # Headers that fill no field, whatever they look like.
    extra: Collection[str] = ()
    left_out: Collection[str] = ()
    # By field, and then by the text in the file.
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    day_first: bool | None = None
    # Whether a person wrote each out. A page sends back all that it showed, even what has since ceased to apply.
    are_typed: bool = False


def typed_choices(
    fields: Iterable[str], values: Iterable[str], left_out: Collection[str], first: str | None
) -> Choices:
    """From FIELD=HEADER and FIELD:TEXT=MEANING, as commands and the API take them. `first` is "day" or "month"."""
    headers: dict[str, str] = {}
    meanings = defaultdict[str, dict[str, str]](dict)
    for typed in fields:
        name, equals, header = typed.partition("=")
        if not equals:
            raise Refused(f"Write {quoted(typed)} as FIELD=HEADER.")
        if headers.setdefault(name.strip(), header.strip()) != header.strip():
            raise Refused(f"Two columns are given for {quoted(name)}. Choose one.")
    for typed in values:
        if not (parts := re.fullmatch(r"(\w+):(.+)=\s*(\S.*)", typed, re.DOTALL)):
            raise Refused(f"Write {quoted(typed)} as FIELD:TEXT=MEANING.")
        if meanings[parts[1].lower()].setdefault(folded(parts[2]), parts[3].strip()) != parts[3].strip():
            raise Refused(f"Two meanings are given for {quoted(parts[2])}. Choose one.")
    return Choices(headers, (), left_out, meanings, first == "day" if first else None, are_typed=True)


@dataclass(frozen=True)
class Columns:
    headers: list[str]
    fields: dict[str, str]
    left_out: list[str]

    @property
    def extra(self) -> list[str]:
        """In the file's order, so that a preview is the same whether Tenure or a person set them aside."""
        return [header for header in self.headers if header not in (*self.fields.values(), *self.left_out)]


def words(text: str) -> str:
    """Without case or punctuation."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


# The ways in which a header can name a field, the surest first.
FITS: Sequence[Callable[[Target, Any], object]] = (
    lambda target, header: header == target.name,
    lambda target, header: header.casefold() == target.exported.casefold(),
    lambda target, header: folded(header) == folded(target.name),
    lambda target, header: not target.usual and folded(header) == folded(target.label),
    lambda target, header: words(header) in (words(target.name), words(target.label)) and target.usual,
    lambda target, header: target.usual and re.fullmatch(target.usual, words(header)),
)


def map_columns(sheet: Sheet, targets: Sequence[Target], choices: Choices) -> Columns:
    fields = {_target(targets, name): header and _header(sheet, header) for name, header in choices.fields.items()}
    left_out = [_header(sheet, header) for header in choices.left_out]
    if both := [header for header in left_out if header in fields.values()]:
        raise Refused(f"The column {quoted(both[0])} cannot both fill a field and be left out.")
    chosen = {*fields.values(), *left_out, *choices.extra}
    left_out += [header for header in (*sheet.nameless, *sheet.side_table) if header not in chosen]
    taken = {*chosen, *left_out}
    # A header in tiers is tried whole, and then by its lowest tier.
    whole = {header: header for header in sheet.headers}
    lowest = zip(whole, numbered([header.rpartition(BETWEEN_TIERS)[2] for header in whole]), strict=True)
    for spellings, fits in product((whole, {header: name for header, name in lowest if name != header}), FITS):
        for target in (each for each in targets if each.name not in fields):
            if found := next((each for each in spellings if each not in taken and fits(target, spellings[each])), None):
                fields[target.name] = found
                taken.add(found)
    left_out = [header for header in sheet.headers if header in left_out]
    return Columns(sheet.headers, {name: header for name, header in fields.items() if header}, left_out)


def _target(targets: Sequence[Target], name: str) -> str:
    for spelling in (lambda target: target.name, lambda target: target.label):
        if found := next((each for each in targets if folded(spelling(each)) == folded(name)), None):
            return found.name
    names = ", ".join(each.name for each in targets if each.usual)
    raise Refused(f"There is no field named {quoted(name)}. Choose among {names}.")


def _header(sheet: Sheet, name: str) -> str:
    alike = [header for header in sheet.headers if folded(header) == folded(name)]
    if not alike:
        raise Refused(f"{sheet.name} has no column named {quoted(name)}. It has {quoted_list(sheet.headers)}.")
    return name if name in alike else alike[0]


@dataclass
class ValueQuestion:
    """What one text in a column stands for."""

    field: str
    topic: str
    text: str
    # Labels by value.
    options: Mapping[str, str]
    answer: str
    # What happens without an answer.
    otherwise: str
    rows: int = 0

    @property
    def is_open(self) -> bool:
        return not self.answer and self.otherwise == MUST_CHOOSE

    @property
    def remedy(self) -> str:
        typed = shlex.quote(f"{self.field}:{self.text}=MEANING")
        return f"Choose it in the preview, or give --value {typed}."


class ValueQuestions:
    """Collects each distinct text that needed interpreting, so that the preview can show it and take a correction."""

    def __init__(self, choices: Choices, fields: Collection[str] = ()) -> None:
        """`fields` are those whose words can be given a meaning."""
        if others := choices.values.keys() - set(fields):
            raise Refused(f"Values can be mapped for {', '.join(fields)}, not for {min(others)}.")
        self.asked: dict[tuple[str, str], ValueQuestion] = {}
        self._are_typed = choices.are_typed
        self._chosen = {
            (name, folded(text)): answer
            for name, answers in choices.values.items()
            for text, answer in answers.items()
            if answer
        }
        self._unused = dict(self._chosen) if choices.are_typed else {}

    def is_chosen(self, target: Target, text: str) -> bool:
        """A person's choice holds even for a text that Tenure would read without asking."""
        return self._key_of_choice(target, text) is not None

    def answer(
        self, target: Target, text: str, options: Mapping[str, str], proposed: str = "", otherwise: str = MUST_CHOOSE
    ) -> str:
        """Empty if nothing on offer was chosen or proposed."""
        key = (target.name, folded(text))
        if key not in self.asked:
            answer = self._choice(target, text, options) or (proposed if proposed in options else "")
            self.asked[key] = ValueQuestion(target.name, target.label, text, options, answer, otherwise)
        self.asked[key].rows += 1
        return self.asked[key].answer

    def about(self, target: Target, text: str) -> ValueQuestion:
        return self.asked[target.name, folded(text)]

    def unused_notes(self) -> list[str]:
        typed = [f"{name}:{text}={answer}" for (name, text), answer in self._unused.items()]
        return [f"Not used, as no row that is read has the word: {quoted_list(typed, len(typed))}."] if typed else []

    def _key_of_choice(self, target: Target, text: str) -> tuple[str, str] | None:
        names = (target.name, *target.also) if self._are_typed else (target.name,)
        keys = ((name, folded(text)) for name in names)
        return next((key for key in keys if key in self._chosen), None) if self._chosen else None

    def _choice(self, target: Target, text: str, options: Mapping[str, str]) -> str:
        if (key := self._key_of_choice(target, text)) is None:
            return ""
        chosen = self._chosen[key]
        self._unused.pop(key, None)
        alike = (value for value, label in options.items() if folded(chosen) in (folded(value), folded(label)))
        answer = chosen if chosen in options else next(alike, "")
        if not answer and self._are_typed:
            raise Refused(
                f"{target.label}: {quoted(text)} cannot mean {quoted(chosen)}. "
                f"Choose among {quoted_list(list(options), MOST_OFFERED)}."
            )
        return answer


def meaning_of(text: str, vocabulary: Mapping[str, str]) -> str:
    """`vocabulary` has a pattern of `words` for each value."""
    return next((value for value, pattern in vocabulary.items() if re.fullmatch(pattern, words(text))), "")
