import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import biasvar as bv
from biasvar.estimators.kernel import KernelRegressor


def test_compare_fits_the_references_once_for_each_set_of_features(line, monkeypatch):
    widths, fit = [], KernelRegressor.fit
    monkeypatch.setattr(KernelRegressor, "fit", lambda model, X, y: widths.append(X.shape[1]) or fit(model, X, y))
    on_two = make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), Ridge())
    X = pd.DataFrame(line[0], columns=list("abcd"))
    bv.compare({"all": Ridge(), "two": on_two, "all again": Ridge(9)}, X, line[1], cv=2)
    assert sorted(widths) == [2] * 4 + [4] * 4  # two folds, at full size and at a quarter
