"""A version's columns as people read them."""

from tenure.roles import KEYWORDS, in_words
from tenure.schema import Schema

KINDS = [("number", "Number"), ("category", "Category"), ("time", "Date or time"), ("text", "Text")]
ROLES = [
    ("input", "Input"),
    ("group", "Input and subgroup"),
    ("protected", "Protected, not an input"),
    ("prediction", "Prediction"),
    ("target", "Outcome"),
    ("time", "Time of the case"),
    ("id", "Case id"),
    ("subject", "Person or subject id"),
    ("class_probability", "Probability of a class"),
    ("duration", "Follow-up time"),
    ("weight", "Sampling weight"),
    ("aside", "Keep, but not an input"),
    ("ignore", "Leave out"),
]
SETTINGS = {name: keyword.label for name, keyword in KEYWORDS.items()} | {
    "yes_values": "Counted as yes",
    "no_values": "Counted as no",
    "classes": "Classes",
    "class_pairs": "Class of each probability",
    "predicts_labels": "The prediction is a label",
    "literal_cells": "Null words are labels, and limits and currency codes invalid",
}


def columns_in_words(schema: Schema) -> dict[str, str]:
    """Each column, and each setting that is given, by its name."""
    roles = dict(ROLES)
    kinds = dict(KINDS)
    said = {f"Column “{each.name}”": f"{roles[each.role]}, {kinds[each.kind].lower()}" for each in schema.columns}
    settings = dict(schema) | {
        "class_pairs": dict(schema.class_pairs),
        "predicts_labels": schema.predicts_labels or None,
        "literal_cells": schema.literal_cells or None,
    }
    del settings["columns"]
    return said | {SETTINGS.get(name, name): words for name, value in settings.items() if (words := in_words(value))}
