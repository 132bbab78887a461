"""What was stated or inferred about a reference, in the same words on the page, in Python and in the terminal."""

from tenure.evaluation.rows import has_predictions
from tenure.evaluation.scale import Scale
from tenure.tables import Table
from tenure.tables.outcomes import counted_as_no


def readings(reference: Table) -> list[str]:
    schema = reference.schema
    return [*counted_as_no(schema), *schema.readings, *inferred_scale(reference)]


def inferred_scale(reference: Table) -> list[str]:
    """What only the rows show, and `Schema.in_words` therefore cannot say."""
    if reference.schema.class_question or not has_predictions(reference):
        return []
    return [note for note in Scale.of(reference).notes if note not in reference.schema.readings]
