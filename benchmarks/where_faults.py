"""Faults planted in real tables, for where.py. Each gives the features, the target and what should be found."""

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_predict

import biasvar as bv

SEGMENT_SHARES = (0.08, 0.2)
SEGMENT_SIZE = 2.5
"""The root mean square of what is added in a segment, in the linear model's RMSEs."""
EFFECT_SIZE = 0.7
"""The same for a curve or an interaction, over all rows."""
FLIPPED = 0.05


def linear_fit(X, y):
    """Out-of-fold predictions. For classes they are of being the commonest."""
    values = y.to_numpy(float) if y.dtype.kind == "f" else (y == y.mode()[0]).to_numpy(float)
    model = bv.model("ridge", values, task="regression")
    predictions = cross_val_predict(model, X, values, cv=list(folds(len(y))))
    return predictions, np.sqrt(np.mean((values - predictions) ** 2))


def folds(rows):
    for fold in range(3):
        yield np.flatnonzero(np.arange(rows) % 3 != fold), np.arange(fold, rows, 3)


def varied_columns(X, rng, fewest=4):
    """The ranks of the numeric columns that no one value fills, standardised, in random order."""
    numeric = X.select_dtypes("number").dropna(axis=1)
    names = [name for name, cells in numeric.items() if cells.nunique() >= fewest and top_share(cells) < 0.6]
    ranks = numeric[list(rng.permutation(names))].rank()
    return (ranks - ranks.mean()) / ranks.std()


def top_share(cells):
    return cells.value_counts(normalize=True).iloc[0]


def random_segment(X, rng):
    """Rows by a rule on one or two columns."""
    while True:
        inside = np.ones(len(X), bool)
        names = rng.choice(X.columns, rng.integers(1, 3), replace=False)
        for name in names:
            cell = X[name].iloc[rng.integers(len(X))]
            if X[name].dtype.kind in "iuf":
                inside &= (X[name] >= cell if rng.random() < 0.5 else X[name] <= cell).to_numpy()
            else:
                inside &= (X[name] == cell).to_numpy()
        if SEGMENT_SHARES[0] <= inside.mean() <= SEGMENT_SHARES[1]:
            return inside, list(names)


def learnable_classes(X, y):
    """Two classes that a linear model can tell apart. Real ones are often so noisy that no segment could be worse."""
    score = linear_fit(X, y)[0]
    return score > np.median(score)


def noisy_segment(X, y, rng):
    inside, _ = random_segment(X, rng)
    if y.dtype.kind != "f":
        return X, np.where(inside, rng.random(len(y)) < 0.5, learnable_classes(X, y)), inside
    return X, y + inside * rng.normal(size=len(y)) * SEGMENT_SIZE * linear_fit(X, y)[1], inside


def biased_segment(X, y, rng):
    """In the segment, another column has an effect that it has nowhere else."""
    inside, names = random_segment(X, rng)
    within = varied_columns(X[inside].drop(columns=names), rng, fewest=2)
    if within.empty:
        return None
    effect = np.zeros(len(y))
    effect[inside] = within.iloc[:, 0]
    if y.dtype.kind != "f":
        return X, np.where(inside, effect > 0, learnable_classes(X, y)), inside
    return X, y + effect * SEGMENT_SIZE * linear_fit(X, y)[1], inside


def overfitted_segment(X, y, rng):
    """Useless columns that are zero outside the segment, nearly as many as it has training rows."""
    if y.dtype.kind != "f":
        return None
    inside, _ = random_segment(X, rng)
    useless = rng.normal(size=(len(y), int(0.57 * inside.sum()))) * inside[:, None]
    return X.join(pd.DataFrame(useless).add_prefix("useless")), y, inside


def even_error(X, y, rng):
    """The real residuals, shuffled, around a linear fit; or one threshold with 15% of the labels flipped."""
    if y.dtype.kind == "f":
        fitted = bv.model("ridge", y, task="regression").fit(X, y).predict(X)
        return X, fitted + rng.permutation(y - fitted), None
    side = (rng.random(len(y)) < 0.5).astype(int)
    return X.assign(side=side), side ^ (rng.random(len(y)) < 0.15), None


def with_effect(X, y, effect, columns, rng):
    """The effect joins a quantity as it is. With classes it decides the label of half the rows."""
    effect = ((effect - effect.mean()) / effect.std()).to_numpy()
    if y.dtype.kind == "f":
        return X, y + EFFECT_SIZE * linear_fit(X, y)[1] * effect, columns
    return X, np.where(rng.random(len(y)) < 0.5, effect > np.median(effect), y == y.mode()[0]), columns


def curve(X, y, rng):
    ranks = varied_columns(X, rng)
    if ranks.empty:
        return None
    column = ranks.iloc[:, 0]
    return with_effect(X, y, column**2 if rng.random() < 0.5 else np.cos(2.5 * column), {column.name}, rng)


def interaction(X, y, rng):
    """Of two columns that are not near copies, whose product would be a curve in either."""
    ranks = varied_columns(X, rng, fewest=2)
    others = [name for name in ranks.columns[1:] if abs(ranks[name].corr(ranks.iloc[:, 0])) < 0.5]
    if not others:
        return None
    return with_effect(X, y, ranks.iloc[:, 0] * ranks[others[0]], {ranks.columns[0], others[0]}, rng)


def flipped_labels(X, y, rng):
    """Each wrong label is another class at random, or the quantity of another row."""
    wrong = rng.random(len(y)) < FLIPPED
    if y.dtype.kind == "f":
        return X, y.where(~wrong, rng.permutation(y)), wrong
    codes, classes = pd.factorize(y, sort=True)
    return X, (codes + wrong * rng.integers(1, len(classes), len(y))) % len(classes), wrong


def drawn_labels(X, y, rng):
    """No wrong label, but uncertain ones: two classes from a logistic model."""
    if y.dtype.kind == "f":
        return None
    score = linear_fit(X, y)[0]
    return X, rng.logistic(size=len(y)) < 3 * (score - score.mean()) / score.std(), None


FAULTS = {
    "noise": noisy_segment,
    "bias": biased_segment,
    "variance": overfitted_segment,
    "even": even_error,
    "curve": curve,
    "interaction": interaction,
    "flipped": flipped_labels,
    "drawn": drawn_labels,
    "as given": lambda X, y, rng: (X, y, None),
}
