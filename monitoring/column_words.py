"""A version's columns as people read them."""

from tenure.schema import Schema

KINDS = [("number", "Number"), ("category", "Category"), ("time", "Date or time"), ("text", "Text")]
ROLES = [
    ("input", "Input"),
    ("group", "Input and subgroup"),
    ("prediction", "Prediction"),
    ("target", "Outcome"),
    ("time", "Time of the case"),
    ("id", "Case id"),
    ("subject", "Person or subject id"),
    ("class_probability", "Probability of a class"),
    ("duration", "Follow-up time"),
    ("aside", "Keep, but not an input"),
    ("ignore", "Leave out"),
]
SETTINGS = {
    "positive": "Positive outcome",
    "yes_values": "Counted as yes",
    "no_values": "Counted as no",
    "zone": "Time zone",
    "day_first": "Dates begin with the day",
    "decimal": "Decimal mark",
    "classes": "Classes",
    "horizon": "Horizon",
    "band_order": "Order of bands",
}


def columns_in_words(schema: Schema) -> dict[str, str]:
    """Each column, and each setting that is given, by its name."""
    roles, kinds = dict(ROLES), dict(KINDS)
    said = {f"Column “{each.name}”": f"{roles[each.role]}, {kinds[each.kind].lower()}" for each in schema.columns}
    for name, value in schema:
        if name == "columns" or value is None or value == ():
            continue
        if isinstance(value, bool):
            value = "Yes" if value else "No"
        said[SETTINGS.get(name, name)] = ", ".join(value) if isinstance(value, tuple) else str(value)
    return said
