"""Linear discriminant analysis on spam: the curves meet early, so more rows will not help."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import biasvar as bv


def run(**execution):
    X, y = bv.datasets.load("spam")
    lda, sizes = LinearDiscriminantAnalysis(), np.linspace(0.1, 1, 10)
    curve = bv.learning_curve(lda, X, y, train_sizes=sizes, scoring="roc_auc", holdout=0.2, **execution)
    return {"spam-learning-curve": curve, "spam-diagnosis": bv.diagnose(lda, X, y, **execution)}


if __name__ == "__main__":
    for name, result in run().items():
        print(result)
        result.save(f"{name}.html")
