"""The classes of a target. An outcome that is spelled in a new way must never pass for the negative class."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from tenure.formats import quoted, quoted_list
from tenure.schema import Schema
from tenure.tables.levels import Levels, plain_label
from tenure.tables.numbers import MISSING_WORDS, is_number
from tenure.tables.raw import BadCell

TRUTHS = dict.fromkeys(("1", "true", "yes", "y", "t"), True) | dict.fromkeys(("0", "false", "no", "n", "f"), False)
# "None" is too often a real outcome, as in None, Mild, Severe.
NOT_YET_KNOWN = frozenset(MISSING_WORDS) - {"none"}


def classes_of(levels: Levels) -> list[str]:
    """The classes in a reference's target, each under its commonest spelling."""
    labels = [levels.labels[code] for code in np.argsort(-levels.counts(), kind="stable")]
    known = [label for label in labels if label.casefold() not in NOT_YET_KNOWN]
    # Beside 0 and 1, "None" is Python's word for a missing value.
    if len(known) > 2 and all(label == "None" or label.casefold() in TRUTHS for label in known):
        known = [label for label in known if label != "None"]
    merged: list[str] = []
    for label in known:
        if same_class(label, merged) is None:
            merged.append(label)
        if len(merged) > 2:
            coded = is_number(pa.array(known)).all()
            return sorted(known if coded else [label for label in labels if label in known or label == "NA"])
    return sorted(merged)


def same_class(label: str, classes: Sequence[str]) -> str | None:
    """The class that a label stands for: itself, itself in other letters, or another way to say yes or no."""
    if label in classes:
        return label
    alike = [known for known in classes if known.casefold() == label.casefold()]
    if not alike and len(classes) <= 2 and label.casefold() in TRUTHS:
        alike = [known for known in classes if TRUTHS.get(known.casefold()) is TRUTHS[label.casefold()]]
    return alike[0] if len(alike) == 1 else None


def evident_positive(classes: Sequence[str]) -> str | None:
    """1 beside 0 or -1, true beside false, yes beside no. Not 1 beside 2, where either may be the event."""
    if len(classes) > 2:
        return None
    positive = same_class("1", classes)
    others = [label for label in classes if label != positive]
    return positive if all(label == "-1" or TRUTHS.get(label.casefold()) is False for label in others) else None


def counted_as_no(schema: Schema) -> list[str]:
    """A note where one of several grades is the positive outcome, since the higher ones are often meant too."""
    if schema.positive is None or len(schema.classes) <= 2:
        return []
    return [
        f"Only {quoted(schema.positive)} is the positive outcome, so the {len(schema.classes) - 1:,} other values of "
        f"{schema.named('target')} count as no. If several should count as yes, name them all."
    ]


def read_outcomes(levels: Levels, schema: Schema) -> Levels:
    """Labels under the reference's spelling. Where one class is the positive, an unknown label is refused."""
    if schema.yes_values:
        return _as_yes_or_no(levels, schema)
    positive = None if schema.positive is None else plain_label(schema.positive)
    classes = list(schema.classes or ([] if positive is None else [positive]))
    renamed: list[str | None] = [None] * levels.distinct
    for code in np.argsort(-levels.counts(), kind="stable"):
        label = levels.labels[code]
        renamed[code] = same_class(label, classes)
        if renamed[code] is not None or label.casefold() in NOT_YET_KNOWN:
            continue
        if positive is None:
            renamed[code] = label
        elif label == "None" and positive.casefold() in TRUTHS:
            continue
        elif len(classes) < 2 and _can_be_negative(label, positive):
            classes.append(label)
            renamed[code] = label
        else:
            raise _unknown(levels, code, quoted_list(classes))
    return levels.relabelled(pa.array(renamed, pa.string()))


def _as_yes_or_no(levels: Levels, schema: Schema) -> Levels:
    sides = {"yes": schema.yes_values, "no": schema.no_values}
    side_of = {plain_label(label).casefold(): side for side, labels in sides.items() for label in labels}
    for code, label in enumerate(levels.labels):
        if label.casefold() not in side_of and label.casefold() not in NOT_YET_KNOWN:
            raise _unknown(levels, code, " and ".join(f"{quoted_list(sides[side])} for {side}" for side in sides))
    return levels.relabelled(pa.array([side_of.get(label.casefold()) for label in levels.labels], pa.string()))


def _unknown(levels: Levels, code: int, known: str) -> BadCell:
    return BadCell(
        np.argmax(levels.codes == code),
        f"{quoted(levels.labels[code])} is not one of this model's outcomes, which are {known}. "
        "Use one of those, or leave the cell empty if the outcome is not yet known.",
    )


def _can_be_negative(label: str, positive: str) -> bool:
    """For a reference that showed only the positive class."""
    if label.lstrip("-").isdigit() and positive.isdigit():
        return True
    if positive.casefold() in TRUTHS:
        return label.casefold() in TRUTHS
    return not TRUTHS.get(label.casefold())
