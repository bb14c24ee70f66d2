"""Tables of any shape for the timings. Each has a signal that is partly linear, and noise."""

import numpy as np
import pandas as pd

_VOCABULARY, _WORDS_IN_A_ROW, _TELLING_WORDS = 20_000, 25, 200


def table(rows, columns, classes=0, text=False, seed=0):
    """Numbers and one category, with a column of text beside them if asked. With no `classes`, y is a quantity."""
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(rows, columns - 1)).round(4)
    X = pd.DataFrame(numbers).add_prefix("c").assign(kind=rng.choice(list("abcde"), rows))
    signal = numbers[:, 0] + np.sin(2 * numbers[:, 1]) + (X["kind"] == "a").to_numpy()
    noise = rng.normal(size=rows)
    if text:
        X["notes"], effect = _phrases(rows, rng)
        signal += effect
    if classes <= 2:
        return X, pd.Series(np.where(signal + noise > 0, "high", "low") if classes else signal + noise, name="y")
    features = np.column_stack([signal, numbers[:, 2:8]])
    scores = features @ rng.normal(size=(features.shape[1], classes))
    scores = (scores - scores.mean(axis=0)) / scores.std(axis=0)
    return X, pd.Series((2 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1), name="y").map("class {}".format)


def _phrases(rows, rng):
    """Words by Zipf's law, and the summed effect of some common ones, whose spread is one."""
    chances = 1 / np.arange(1, _VOCABULARY + 1)
    words = rng.choice(_VOCABULARY, (rows, _WORDS_IN_A_ROW), p=chances / chances.sum())
    effects = np.zeros(_VOCABULARY)
    effects[20 : 20 + _TELLING_WORDS] = rng.normal(size=_TELLING_WORDS)
    effect = effects[words].sum(axis=1)
    return [" ".join(f"w{word}" for word in row) for row in words], effect / effect.std()
