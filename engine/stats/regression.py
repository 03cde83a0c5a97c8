"""Ridge regression that predicts each row without having seen its subject."""

import numpy as np
from numpy.typing import NDArray

from ageaudit.engine.stats.arrays import Floats, Integers, Mask

FOLDS = 10


def held_out_predictions(
    features: NDArray[np.floating], outcome: Floats, subject: Integers, *, penalty: float, train_on: Mask
) -> Floats:
    """Cross-validated by subject, with an intercept that is not penalised. The work is linear in the rows."""
    fold = np.unique(subject, return_inverse=True)[1] % FOLDS
    size = features.shape[1] + 1
    grams, moments = np.zeros((FOLDS, size, size)), np.zeros((FOLDS, size))
    for number in range(FOLDS):
        rows = (fold == number) & train_on
        design = _with_intercept(features[rows])
        grams[number], moments[number] = design.T @ design, design.T @ outcome[rows]

    ridge = np.diag(np.append(np.full(size - 1, penalty), 0))
    all_grams, all_moments = grams.sum(axis=0), moments.sum(axis=0)
    predictions = np.empty(len(outcome))
    for number in range(FOLDS):
        weights = np.linalg.solve(all_grams - grams[number] + ridge, all_moments - moments[number])
        predictions[fold == number] = _with_intercept(features[fold == number]) @ weights
    return predictions


def _with_intercept(features: NDArray[np.floating]) -> Floats:
    return np.column_stack([features, np.ones(len(features))])
