"""A threshold or cut point must be on the scale of the predictions, or it would sort no case."""

import math
from collections.abc import Iterable

from tenure.errors import Refused
from tenure.evaluation.scale import Scale
from tenure.tables import Table


def refuse_unusable_threshold(reference: Table, threshold: float | None, bands: Iterable[float] = ()) -> None:
    """Rows without predictions show no scale, so any finite number passes."""
    cuts = [("threshold", threshold)] if threshold is not None else []
    cuts += [("cut point between bands", cut) for cut in bands]
    for what, cut in cuts:
        if not math.isfinite(cut):
            raise Refused(f"The {what} must be a finite number.")
    schema = reference.schema
    predictions = [column for column in schema.having("prediction") if reference.has(column.name)]
    if not cuts or not predictions:
        return
    if predictions[0].kind != "number":
        if threshold is not None:
            raise Refused(f"A threshold divides a column of numbers, and {predictions[0].name} holds classes.")
        return
    scale = Scale.of(reference)
    if scale.kind == "score":
        return
    for what, cut in cuts:
        # The lowest band may be said to start at 0.
        if not 0 <= cut <= scale.top or threshold == 0:
            hint = f" For {cut:g}%, write {cut / 100:g}." if scale.top < cut <= 100 else ""
            raise Refused(
                f"Each prediction is a {scale.kind}, so the {what} must be above 0 and at most {scale.top:g}.{hint}"
            )
