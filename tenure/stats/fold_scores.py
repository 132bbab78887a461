"""Scores of cross-validated predictions."""

import numpy as np

from tenure.stats.held_out import Score
from tenure.stats.influence import auc_score, mean_class_auc, mean_score, skill_score


def auc_within_folds(classes: np.ndarray, predictions: np.ndarray, folds: np.ndarray) -> Score:
    """The mean over folds of the AUC, or with a column for each class, of each class's AUC against the rest.

    Rows are ranked only within a fold, since each fold's fit has a scale of its own. A fold without two cases of two
    classes is passed over, and with no other the score is that of chance.
    """
    values, influences = [], np.zeros(len(classes))
    for fold in np.unique(folds):
        rows = folds == fold
        own, scores = classes[rows], predictions[rows]
        if score := auc_score(own == 1, scores) if scores.ndim == 1 else mean_class_auc(own, scores):
            values.append(score.value)
            influences[rows] = score.influences
    return Score(float(np.mean(values)), influences / len(values)) if values else Score(0.5, influences)


def r_squared(observed: np.ndarray, predicted: np.ndarray) -> Score:
    """1 − Σ error² / Σ (distance from the mean)², over all folds together. 0 where the outcome is constant."""
    errors, distances = (mean_score(np.square(observed - guess)) for guess in (predicted, observed.mean()))
    return skill_score(errors, distances) or Score(0.0, np.zeros(len(observed)))
