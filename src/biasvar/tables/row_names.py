"""What a row is called: in the user's own frames, and in a report that may be shared."""

import numpy as np
import pandas as pd

from biasvar.core.arrays import Array, Rows
from biasvar.core.dataset import Dataset


def user_index(dataset: Dataset, rows: Rows) -> pd.Index:
    """Those rows' entries in the index of X or y. Without one, their positions among the rows that were given."""
    for given in (dataset.X, dataset.user_y):
        if isinstance(given, pd.DataFrame | pd.Series):
            return given.index[rows]
    return pd.Index(np.flatnonzero(dataset.kept)[rows], name="row")


def row_numbers(dataset: Dataset, rows: Rows) -> tuple[Array, str]:
    """Their numbers, and whether those are a file's "row", the user's "index" or the "position" among the rows given.

    An index of text, or one with a name of its own such as a patient's number, is a value and is not shared.
    """
    index = getattr(dataset.X, "index", None)
    if isinstance(index, pd.Index) and index.dtype.kind in "iu" and index.is_unique and index.name in (None, "row"):
        return index[rows].to_numpy(np.int64), str(index.name or "index")
    return np.flatnonzero(dataset.kept)[rows], "position"
