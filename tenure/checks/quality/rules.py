"""Rules that every row must obey, such as `if smoker = "no" then packs = 0`. They are parsed, never executed."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tenure.checks.columns.timeline import DAY
from tenure.errors import Refused
from tenure.schema import Schema
from tenure.tables import Levels, Table

LONGEST_RULE = 300
_TOKEN = re.compile(
    r"""\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<text>"[^"]*"|'[^']*')"""
    r"|(?P<name>`[^`]+`|[^\W\d][\w.]*)|(?P<sign><=|>=|==|!=|<>|[-+*/<>=(),]))"
)
_WORDS = frozenset(["if", "then", "and", "or", "not", "in", "between", "is", "missing"])
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
# Each comparison, from the sign of left minus right.
_COMPARISONS = {"<": [-1], "<=": [-1, 0], "=": [0], "==": [0], ">=": [0, 1], ">": [1], "!=": [-1, 1], "<>": [-1, 1]}


@dataclass(frozen=True)
class Term:
    """A condition gives 1 for true, 0 for false and NaN where a missing value leaves it open."""

    kind: str
    value: Callable[[Table], np.ndarray | float | Levels]
    # A constant as it was written, which a category may be compared with.
    literal: str | None = None
    # The name of a column of categories or text.
    column: str | None = None


@dataclass(frozen=True)
class Rule:
    text: str
    columns: list[str]
    condition: Term
    # Each column that it compares with a written value, and that value.
    levels: list[tuple[str, str]]

    def outcomes(self, table: Table) -> tuple[int, int]:
        """How many rows break the rule, and how many could be judged."""
        with np.errstate(all="ignore"):
            truth = np.broadcast_to(np.asarray(self.condition.value(table)), table.rows)
        return int((truth == 0).sum()), int((~np.isnan(truth)).sum())


def parse_rule(text: str, schema: Schema) -> Rule:
    parser = _Parser(text, schema)
    try:
        condition = parser.rule()
    except RecursionError:
        raise parser.refusal("it has too many brackets") from None
    return Rule(text.strip(), list(dict.fromkeys(parser.columns)), condition, parser.levels)


class _Parser:
    def __init__(self, text: str, schema: Schema) -> None:
        self.text = text.strip()
        self.kinds = {column.name: column.kind for column in schema.columns}
        self.columns: list[str] = []
        self.levels: list[tuple[str, str]] = []
        self.tokens: list[tuple[str, str]] = []
        if len(self.text) > LONGEST_RULE:
            raise self.refusal(f"it is longer than {LONGEST_RULE} characters")
        at = 0
        while at < len(self.text):
            if (match := _TOKEN.match(self.text, at)) is None:
                raise self.refusal(f"it cannot be read from {self.text[at:].strip()[:20]}")
            kind, word, at = match.lastgroup or "", match.group().strip(), match.end()
            self.tokens.append(("sign", word.lower()) if word.lower() in _WORDS else (kind, word))

    def refusal(self, cause: str) -> Refused:
        return Refused(f"The rule “{self.text[:80]}” cannot be used: {cause}.")

    def take(self, *signs: str) -> str | None:
        if self.tokens and self.tokens[0][0] == "sign" and self.tokens[0][1] in signs:
            return self.tokens.pop(0)[1]
        return None

    def expect(self, sign: str) -> None:
        if not self.take(sign):
            raise self.refusal(f"it needs “{sign}” " + (f"before {self.tokens[0][1]}" if self.tokens else "at the end"))

    def rule(self) -> Term:
        if self.take("if"):
            premise = self.either()
            self.expect("then")
            term = self.joined(self.negated(premise), self.either(), decisive=1)
        else:
            term = self.condition(self.either())
        if self.tokens:
            raise self.refusal(f"{self.tokens[0][1]} is out of place")
        if not self.columns:
            raise self.refusal("it names no column")
        return term

    def either(self) -> Term:
        term = self.both()
        while self.take("or"):
            term = self.joined(term, self.both(), decisive=1)
        return term

    def both(self) -> Term:
        term = self.comparison()
        while self.take("and"):
            term = self.joined(term, self.comparison(), decisive=0)
        return term

    def comparison(self) -> Term:
        if self.take("not"):
            return self.negated(self.comparison())
        left = self.sum()
        if sign := self.take(*_COMPARISONS):
            middle = self.sum()
            term = self.compared(left, sign, middle)
            if sign := self.take(*_COMPARISONS):
                return self.joined(term, self.compared(middle, sign, self.sum()), decisive=0)
            return term
        if self.take("is"):
            opposite = self.take("not")
            self.expect("missing")
            term = Term("condition", lambda table: _missing(left.value(table)))
        else:
            opposite = self.take("not")
            if self.take("between"):
                low = self.compared(left, ">=", self.sum())
                self.expect("and")
                term = self.joined(low, self.compared(left, "<=", self.sum()), decisive=0)
            elif opposite or (self.tokens and self.tokens[0] == ("sign", "in")):
                term = self.membership(left)
            else:
                return left
        return self.negated(term) if opposite else term

    def membership(self, left: Term) -> Term:
        self.expect("in")
        self.expect("(")
        term = self.compared(left, "=", self.sum())
        while self.take(","):
            term = self.joined(term, self.compared(left, "=", self.sum()), decisive=1)
        self.expect(")")
        return term

    def sum(self) -> Term:
        term = self.product()
        while sign := self.take("+", "-"):
            term = self.calculated(term, sign, self.product())
        return term

    def product(self) -> Term:
        term = self.single()
        while sign := self.take("*", "/"):
            term = self.calculated(term, sign, self.single())
        return term

    def single(self) -> Term:
        if self.take("("):
            term = self.either()
            self.expect(")")
            return term
        if self.take("-"):
            term = self.single()
            opposite = self.calculated(Term("number", lambda table: 0.0), "-", term)
            return Term("number", opposite.value, term.literal and f"-{term.literal}")
        if not self.tokens or self.tokens[0][0] == "sign":
            raise self.refusal(f"{self.tokens[0][1]} is out of place" if self.tokens else "it ends too soon")
        kind, word = self.tokens.pop(0)
        if kind == "number":
            return Term("number", lambda table: np.float64(word), word)
        if kind == "text":
            return Term("text", lambda table: Levels(np.zeros(1, np.int32), [word[1:-1]]), word[1:-1])
        return self.column(word.strip("`"))

    def column(self, name: str) -> Term:
        if name not in self.kinds:
            raise self.refusal(f"there is no column {name}. Put text in quotes, and a name with spaces in `backticks`")
        self.columns.append(name)
        if self.kinds[name] == "number":
            return Term("number", lambda table: np.where(np.isinf(values := table.numbers(name)), np.nan, values))
        if self.kinds[name] == "time":
            return Term(
                "number", lambda table: (table.times(name) - np.datetime64(0, "us")) / np.timedelta64(DAY, "us")
            )
        return Term("text", lambda table: table.levels(name), column=name)

    def condition(self, term: Term) -> Term:
        if term.kind != "condition":
            raise self.refusal("it needs a comparison, such as age >= 18")
        return term

    def negated(self, term: Term) -> Term:
        self.condition(term)
        return Term("condition", lambda table: 1 - np.asarray(term.value(table)))

    def joined(self, left: Term, right: Term, decisive: int) -> Term:
        """One true settles `or` and one false settles `and`, even where the other side is open."""
        sides = self.condition(left), self.condition(right)

        def value(table: Table) -> np.ndarray:
            first, second = (np.asarray(side.value(table)) for side in sides)
            return np.where((first == decisive) | (second == decisive), decisive, np.minimum(first, second))

        return Term("condition", value)

    def calculated(self, left: Term, sign: str, right: Term) -> Term:
        if left.kind != "number" or right.kind != "number":
            raise self.refusal(f"{sign} works only on numbers and times")
        return Term("number", lambda table: _ARITHMETIC[sign](left.value(table), right.value(table)))

    def compared(self, left: Term, sign: str, right: Term) -> Term:
        if left.kind == right.kind == "number":
            return Term("condition", lambda table: _holds(_order(left.value(table), right.value(table)), sign))
        if sign not in ("=", "==", "!=", "<>") or any(t.kind != "text" and t.literal is None for t in (left, right)):
            raise self.refusal("text can only be compared with text, by =, != or in")
        for one, other in ((left, right), (right, left)):
            if one.column and other.literal is not None:
                self.levels.append((one.column, other.literal))

        def levels(term: Term, table: Table) -> Levels:
            value = term.value(table)
            return value if isinstance(value, Levels) else Levels(np.zeros(1, np.int32), [term.literal or ""])

        def value(table: Table) -> np.ndarray:
            first, second = levels(left, table), levels(right, table)
            differ = first.positions_in(second) != second.codes
            return _holds(np.where((first.codes < 0) | (second.codes < 0), np.nan, differ), sign)

        return Term("condition", value)


def _missing(values: np.ndarray | float | Levels) -> np.ndarray:
    return np.asarray(values.codes < 0 if isinstance(values, Levels) else np.isnan(values), float)


def _order(left: np.ndarray | float | Levels, right: np.ndarray | float | Levels) -> np.ndarray:
    """The sign of left minus right, with rounding such as 0.1 + 0.2 against 0.3 taken as equal."""
    first, second = np.asarray(left), np.asarray(right)
    return np.where(np.isclose(first, second, rtol=1e-12, atol=1e-12), 0, np.sign(first - second))


def _holds(order: np.ndarray, sign: str) -> np.ndarray:
    return np.where(np.isnan(order), np.nan, np.isin(order, _COMPARISONS[sign]))
