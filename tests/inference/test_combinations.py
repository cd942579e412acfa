"""Every combination of a probe's options gives the score that pandas finds in its predictions.

Scan length goes with the target, so that rows and groups have different means and spreads.
"""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score

import spectral

RNG = np.random.default_rng(0)
SIZE = RNG.normal(30, 5, 72)
PATIENT = np.repeat(np.arange(72), np.where(SIZE > 33, 9, 2))
SITE, SEX = PATIENT % 3, PATIENT // 3 % 2
A = SIZE[PATIENT, None] / 5 + SITE[:, None] / 2 + 2 * RNG.standard_normal((len(PATIENT), 3))
TARGETS = {
    "quantity": SIZE[PATIENT],
    "two classes": (SIZE[PATIENT] > 30).astype(int),
    "three classes": np.digitize(SIZE[PATIENT], [28, 32]),
}
WEIGHTS = {
    "groups": 1 / np.bincount(PATIENT)[PATIENT],
    "rows": np.ones(len(PATIENT)),
    "some zero": RNG.lognormal(size=len(PATIENT)) * (RNG.random(len(PATIENT)) > 0.2),
}


def scored_rows(found, y, weights, pool, within):
    """A table with one line for each thing that is scored, and the names of its predictions."""
    table = pd.DataFrame(found.predictions.reshape(len(y), -1))
    columns = list(table)
    table = table.assign(y=y, w=weights, fold=found.fold, patient=PATIENT)[weights > 0]
    table["cell"] = 2 * table.fold + (0 if within is None else within[weights > 0])
    if pool is None:
        return table, columns
    patients = table.groupby("patient")
    pooled = patients.agg({"y": "first", "w": "sum", "fold": "first", "cell": "first"})
    sums = table[columns].mul(table.w, axis=0).groupby(table.patient).sum()
    pooled[columns] = patients[columns].max() if pool == "max" else sums.div(pooled.w, axis=0)
    return pooled, columns


def r_squared(table, is_conditional):
    pair = table[["y", 0]]
    if is_conditional:
        table = table[table.groupby("cell").y.transform("nunique") > 1]
        sums = table[["y", 0]].mul(table.w, axis=0).groupby(table.cell).transform("sum")
        pair = table[["y", 0]] - sums.div(table.w.groupby(table.cell).transform("sum"), axis=0)
    return r2_score(pair.y, pair[0], sample_weight=table.w)


def auc(table, column, code):
    """The mean of the cells' AUCs, each weighted by n₁n₀/(n₁ + n₀)."""
    scores, weights = [], []
    for _, cell in table.groupby("cell"):
        if (is_class := cell.y == code).nunique() == 2:
            scores.append(roc_auc_score(is_class, cell[column], sample_weight=cell.w))
            weights.append(cell.w[is_class].sum() * cell.w[~is_class].sum() / cell.w.sum())
    return np.average(scores, weights=weights)


@pytest.mark.parametrize(
    ("target", "weighting", "pool", "holds_fixed", "holds_out"),
    list(product(TARGETS, WEIGHTS, [None, "mean", "max"], [False, True], [False, True])),
)
def test_the_score_is_that_of_the_predictions(target, weighting, pool, holds_fixed, holds_out):
    y, weights, within = TARGETS[target], WEIGHTS[weighting], SEX if holds_fixed else None
    options = {"weights": weights, "pool": pool, "within": within, "repeats": 1}
    found = spectral.probe(A, y, groups=PATIENT, hold_out=SITE if holds_out else None, **options)
    table, columns = scored_rows(found, y, weights, pool, within)
    if target == "quantity":
        expected = r_squared(table, holds_fixed or holds_out)
    else:
        codes = [1] if len(columns) == 1 else columns
        expected = np.mean([auc(table, column, code) for column, code in zip(columns, codes)])
    assert found.score == pytest.approx(expected)
    if target == "quantity" and holds_out:
        assert found.with_shifts["score"] == pytest.approx(r_squared(table, False))
