import os
from pathlib import Path

# Tests run side by side, one to a core.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

import numpy as np  # noqa: E402
import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402
from sklearn.base import BaseEstimator, RegressorMixin  # noqa: E402

import biasvar as bv  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def line(rng):
    """300 rows of a linear truth in 4 inputs, with noise of variance 1."""
    X = rng.normal(size=(300, 4))
    return X, X @ [2, -1, 0.5, 0] + rng.normal(size=300)


@pytest.fixture
def two_classes(line):
    return line[0], (line[1] > 0).astype(int)


@pytest.fixture
def spy():
    """A model that records the first input and the weights of its training rows, and what it was asked about."""

    class Spy(RegressorMixin, BaseEstimator):
        fits = []  # noqa: RUF012

        def __init__(self, level=0):
            self.level = level

        def fit(self, X, y, sample_weight=None, **params):
            self.record_ = {"X": X, "train": np.asarray(X)[:, 0].copy(), "weights": sample_weight, **params}
            self.fits.append(self.record_)
            self.mean_ = np.mean(y)
            return self

        def predict(self, X):
            self.record_["unseen"] = np.setdiff1d(np.asarray(X)[:, 0], self.record_["train"])
            return np.full(len(X), self.mean_)

    return Spy()


@pytest.fixture
def shared_path():
    """Finds a public table that need not ship with the package, or skips."""

    def find(name):
        path = Path(os.environ.get("BIASVAR_TABLES", Path(__file__).parents[2] / "shared" / "data")) / f"{name}.csv"
        if not path.exists():
            pytest.skip(f"{name}.csv is not here; BIASVAR_TABLES names its folder")
        return path

    return find


@pytest.fixture
def shared_table(shared_path):
    return lambda name: bv.read_table(shared_path(name))
