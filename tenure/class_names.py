"""Which column holds the probability of which class, where the columns' names say so."""

import re
from collections.abc import Callable, Sequence


def paired_by_name(columns: Sequence[str], classes: Sequence[str]) -> list[str] | None:
    """The column of each class, or None unless every one is named.

    The last is never found by elimination: p_0, p_1 and p_2 may well stand for the classes 1, 2 and 3.
    """
    if len(columns) != len(classes):
        return None
    return _by_pattern(columns, classes, str) or _by_pattern(columns, classes, _folded) or _by_words(columns, classes)


def _by_pattern(columns: Sequence[str], classes: Sequence[str], spelled: Callable[[str], str]) -> list[str] | None:
    """Names that differ only in their class, as low_prob and high_prob do, or p-1, p0 and p1."""
    column_named = {spelled(column): column for column in columns}
    labels = [spelled(label) for label in classes]
    for name in column_named:
        for found in re.finditer(f"(?={re.escape(labels[0])})", name):
            before = name[: found.start()]
            after = name[found.start() + len(labels[0]) :]
            expected = [f"{before}{label}{after}" for label in labels]
            if len(set(expected)) == len(columns) and set(expected) == column_named.keys():
                return [column_named[each] for each in expected]
    return None


def _by_words(columns: Sequence[str], classes: Sequence[str]) -> list[str] | None:
    """Names that each hold one class as a word, as prob_low and HighScore do."""
    column_of = {}
    for column in columns:
        named = [label for label in classes if _words(label) in _words(column)]
        # very_low names the class "very low", and not "low".
        fullest = [label for label in named if all(_words(other) in _words(label) for other in named)]
        if len(fullest) == 1:
            column_of[fullest[0]] = column
    return [column_of[label] for label in classes] if len(column_of) == len(classes) else None


def _folded(text: str) -> str:
    """Without the case and separators that a header may have lost. A minus sign stays."""
    return re.sub(r"[\s_]|-(?!\d)", "", text.casefold())


def _words(text: str) -> str:
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()
    words = re.findall(r"-?\d+(?:\.\d+)?|[^\W\d_]+|[+<>]", apart)
    return f" {' '.join(words)} "
