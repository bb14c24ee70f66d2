import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import KFold, cross_val_score

import biasvar as bv
from biasvar.core.free_text import tokens
from biasvar.core.parsed import parsed
from biasvar.estimators.encoding import TableEncoder


def phrases(rng, rows, vocabulary=60):
    return [" ".join(f"Word{word}" for word in rng.integers(vocabulary, size=6)) for _ in range(rows)]


def mixed(rng, rows=120):
    """Each kind of column, with gaps; and two whose kind depends on which rows are looked at."""
    frame = pd.DataFrame(
        {
            "size": rng.normal(size=rows),
            "count": pd.array(rng.integers(5, size=rows), dtype="Int64"),
            "kind": rng.choice(list("abcdefg"), rows),
            "grade": pd.Categorical(rng.choice(list("xyz"), rows), categories=list("zyxw")),
            "day": (pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D")).astype(str),
            "notes": phrases(rng, rows),
            "town": [f"New Town{number}" for number in rng.integers(25, size=rows)],
            "due": ["never", *(f"2021-03-{day}" for day in rng.integers(10, 29, size=rows - 1))],
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.05)


def dense(matrix):
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def test_text_is_encoded_as_by_scikit_learn(rng):
    train, test = phrases(rng, 50), [*phrases(rng, 8, vocabulary=90), "", "unseen"]
    peer = TfidfVectorizer(sublinear_tf=True, tokenizer=tokens, token_pattern=None).fit(train)
    encoder = TableEncoder().fit(pd.DataFrame({"notes": train}))
    for texts in (train, test, ["", ""]):
        assert dense(encoder.transform(pd.DataFrame({"notes": texts}))) == pytest.approx(dense(peer.transform(texts)))


def test_only_the_commonest_words_are_read(rng):
    texts = [f"often often {'sometimes' * (row % 2)} rare{row}" for row in range(20)]
    encoder = TableEncoder(max_words=2).fit(pd.DataFrame({"notes": texts}))
    encoded = encoder.transform(pd.DataFrame({"notes": ["often", "sometimes", "rare1"]}))
    assert dense(encoded).tolist() == [[1, 0], [0, 1], [0, 0]]


@pytest.mark.parametrize("seed", range(12))
def test_rows_of_a_parsed_table_are_encoded_as_a_frame_of_those_rows_alone(seed):
    rng = np.random.default_rng(seed)
    frame = mixed(rng)
    table = parsed(frame) if seed % 2 else pickle.loads(pickle.dumps(parsed(frame)))
    train, test = np.split(rng.permutation(len(frame)), [rng.integers(8, 110)])
    alone, shared = TableEncoder().fit(frame.take(train)), TableEncoder().fit(table[train])
    expected = dense(alone.transform(frame.take(test)))
    assert dense(shared.transform(table[test])) == pytest.approx(expected)
    assert dense(shared.transform(frame.take(test))) == pytest.approx(expected)


def test_a_built_in_model_scores_as_in_a_plain_loop_and_a_scorer_gets_the_frame(rng):
    X = mixed(rng)
    y = X["size"].fillna(0) + rng.normal(size=len(X))
    model, folds = bv.model("knn", y), KFold(3)

    def error(fitted, rows, truth):
        return -np.mean((fitted.predict(rows[list(X)]) - truth) ** 2)

    expected = cross_val_score(model, X, y, cv=folds, scoring=error).mean()
    for scoring in ("neg_mean_squared_error", error):
        curve = bv.learning_curve(model, X, y, train_sizes=[1.0], cv=folds, scoring=scoring)
        assert abs(curve.to_frame()["test"].item()) == pytest.approx(abs(expected))
