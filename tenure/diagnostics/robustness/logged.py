"""Logged predictions beside the model's own, in whatever form they were logged: numbers, classes, alerts or bands."""

from dataclasses import dataclass

import numpy as np

from tenure.evaluation.rows import has_predictions
from tenure.evaluation.study import Study
from tenure.formats import format_number
from tenure.stats.rounding import rounding_reach

NOTHING_LOGGED = "The data holds no logged predictions to compare with the model's."


@dataclass(frozen=True)
class Logged:
    # Where in the sample there is a logged prediction.
    places: np.ndarray
    theirs: np.ndarray
    ours: np.ndarray
    gaps: np.ndarray
    differs: np.ndarray
    # How they were compared.
    note: str
    # A clause on how the two are related, where that points to a cause.
    pattern: str = ""


def compare_with_log(study: Study, positions: np.ndarray, outputs: np.ndarray, allowed: np.ndarray) -> Logged | str:
    """The comparison, or why there is none."""
    table, schema = study.table.take(positions), study.schema
    if not study.predictions_logged or not has_predictions(table):
        return NOTHING_LOGGED
    name = schema.named("prediction") or ""
    if schema.class_columns and all(map(table.has, schema.class_columns)):
        logged = np.column_stack([table.numbers(column) for column in schema.class_columns]) / study.scale.top
    elif schema.column(name).kind == "number":
        logged = table.numbers(name)
    elif outputs.ndim == 2:
        levels = table.levels(name)
        labels = levels.spread(np.array(levels.labels, object), None)
        return _classes(labels, np.flatnonzero(levels.codes >= 0), np.array(schema.classes, object), outputs, allowed)
    else:
        return "The logged predictions are labels, which cannot be matched to the model's numbers."
    places = np.flatnonzero(np.isfinite(logged).reshape(len(logged), -1).all(axis=1))
    if not len(places):
        return NOTHING_LOGGED
    theirs, ours, allowed = logged[places], outputs[places], allowed[places]
    are_alerts = schema.task != "regression" and ours.ndim == 1 and np.isin(theirs, (0, 1)).mean() > 0.98
    if schema.band_order or (are_alerts and not np.isin(ours, (0, 1)).all()):
        return _bands(study, places, theirs, ours, allowed)
    return _numbers(places, theirs, ours, allowed)


def _numbers(places: np.ndarray, theirs: np.ndarray, ours: np.ndarray, allowed: np.ndarray) -> Logged:
    reach = rounding_reach(theirs.ravel()).reshape(theirs.shape)
    excess = (np.abs(theirs - ours) - reach - allowed).reshape(len(places), -1)
    worst = np.arange(len(places)), excess.argmax(axis=1)
    theirs, ours = (each.reshape(excess.shape)[worst] for each in (theirs, ours))
    note = "The logged predictions show no sign of rounding."
    if reach.any():
        note = f"The logged predictions look rounded, so up to {format_number(float(reach.max()))} is allowed for that."
    return Logged(places, theirs, ours, np.abs(theirs - ours), excess[worst] > 0, note, _pattern(theirs, ours, excess))


def _classes(
    labels: np.ndarray, places: np.ndarray, classes: np.ndarray, outputs: np.ndarray, allowed: np.ndarray
) -> Logged | str:
    if not len(places):
        return NOTHING_LOGGED
    theirs, outputs = labels[places], outputs[places]
    gaps = outputs.max(axis=1) - np.where(theirs[:, None] == classes, outputs, 0).max(axis=1)
    note = "Each logged class was compared with the model's likeliest, and either side of a tie is accepted."
    return Logged(places, theirs, classes[outputs.argmax(axis=1)], gaps, gaps > allowed[places].max(axis=1), note)


def _bands(study: Study, places: np.ndarray, theirs: np.ndarray, ours: np.ndarray, allowed: np.ndarray) -> Logged | str:
    """Alerts are bands numbered from 0, and named bands are numbered from 1."""
    if order := study.schema.band_order:
        cuts, bands = sorted(study.bands), theirs - 1
    else:
        cuts, bands = [] if study.threshold is None else [study.threshold], theirs
    if len(cuts) != max(len(order), 2) - 1:
        return "The log holds only alerts or bands. Give the version's threshold or cut points to compare them."
    edges, index = np.array([-np.inf, *cuts, np.inf]), bands.clip(0, len(cuts)).astype(int)
    gaps = np.maximum(np.maximum(edges[index] - ours, ours - edges[index + 1]), 0)
    differs = (np.digitize(ours, cuts) != bands) & ((gaps > allowed) | (gaps == 0))
    note = "The log holds only alerts or bands, so it was compared with the model's output at the version's cut points."
    return Logged(places, theirs, ours, gaps, differs, note)


def _pattern(theirs: np.ndarray, ours: np.ndarray, excess: np.ndarray) -> str:
    from scipy.stats import spearmanr

    if excess.shape[1] > 1 or (excess > 0).mean() < 0.5 or not np.ptp(theirs) or not np.ptp(ours):
        return ""
    likeness = spearmanr(theirs, ours).statistic
    if likeness < -0.99:
        return "; they run the opposite way, as if they were for the other outcome"
    return "; they rank cases alike, as after a recalibration or a change of scale" if likeness > 0.9999 else ""
