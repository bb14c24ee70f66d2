"""Rows and columns of whatever the user's inputs came in: frames, arrays, sparse matrices, lists."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from biasvar.core.arrays import Array, Rows
from biasvar.errors import InputError, suggestion


class SeveralInputs(list[Any]):
    """The inputs of a model that takes a list of arrays, as opposed to a list of rows."""


def _inputs(X: Any) -> Mapping[Any, Any] | None:
    """Each input by its name, if there are several."""
    if isinstance(X, SeveralInputs):
        return {f"input{position}": part for position, part in enumerate(X)}
    return dict(X.items()) if isinstance(X, Mapping) else None


def is_several(X: Any) -> bool:
    return isinstance(X, SeveralInputs | Mapping)


def _is_tensor(X: Any) -> bool:
    return hasattr(type(X), "detach")


def _foreign(X: Any) -> Any:
    """A narwhals view of a polars or Arrow table or column, else None."""
    if isinstance(X, np.ndarray | list | dict | pd.DataFrame | pd.Series) or sparse.issparse(X):
        return None
    if type(X).__module__.startswith("biasvar."):  # Asking narwhals takes longer than taking rows of ours.
        return None
    view = nw.from_native(X, allow_series=True, pass_through=True)
    return None if view is X else view


def indexable(X: Any, rows: int | None = None) -> Any:
    """`X` in a form whose rows can be taken, and of the same kind wherever that allows.

    `rows` is how many there should be, which tells a list of inputs from a list of rows.
    """
    if isinstance(X, Mapping):
        inputs = {name: indexable(part) for name, part in X.items()}
        if len(counts := {row_count(part) for part in inputs.values()}) != 1:
            raise InputError(f"The inputs in X must have the same number of rows, but they have {sorted(counts)}.")
        return X if hasattr(X, "shape") else inputs
    several = isinstance(X, list | tuple) and rows is not None and 0 < len(X) != rows
    if several and all(getattr(part, "shape", ())[:1] == (rows,) for part in X):
        return SeveralInputs(map(indexable, X))
    if sparse.issparse(X):
        return X.tocsr()
    if isinstance(X, list | pd.DataFrame | pd.Series) or _is_tensor(X):
        return X
    if isinstance(X, tuple | range):
        return list(X)
    if (view := _foreign(X)) is not None:
        return view.collect().to_native() if isinstance(view, nw.LazyFrame) else X
    if np.ndim(X) == 0:
        raise InputError(f"X must be a table, an array or a list of rows, not {type(X).__name__}.")
    return np.asarray(X)


def row_count(X: Any) -> int:
    if hasattr(X, "shape"):
        return int(X.shape[0])
    inputs = _inputs(X)
    return len(X) if inputs is None else row_count(next(iter(inputs.values())))


def take(X: Any, rows: Rows) -> Any:
    """A copy of those rows, in the same kind of container."""
    if isinstance(X, np.ndarray):
        return X.take(rows, axis=0) if X.flags.c_contiguous else X[rows]
    if isinstance(X, pd.DataFrame | pd.Series):
        return X.take(rows)
    if isinstance(X, SeveralInputs):
        return SeveralInputs(take(part, rows) for part in X)
    if type(X) is dict:
        return {name: take(part, rows) for name, part in X.items()}
    if isinstance(X, list):
        return [X[row] for row in rows]
    view = _foreign(X)
    return X[rows] if view is None else view[rows].to_native()


def as_frame(X: Any) -> Any:
    """The inputs as a pandas frame with text for column names, or as the sparse matrix that they are."""
    if sparse.issparse(X):
        return X
    if (inputs := _inputs(X)) is not None:
        return _side_by_side({name: as_frame(part) for name, part in inputs.items()})
    if _is_tensor(X):
        return as_frame(as_array(X))
    if (view := _foreign(X)) is not None:
        columns = [view] if isinstance(view, nw.Series) else view.iter_columns()
        return pd.DataFrame({column.name: column.to_numpy() for column in columns}).infer_objects()
    if isinstance(X, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(X).reset_index(drop=True)
        names = [str(name) for name in frame.columns]
        if len(set(names)) < len(names):
            names = [f"{name}[{position}]" for position, name in enumerate(names)]
        return frame.set_axis(names, axis=1)
    if isinstance(X, list) and X and isinstance(X[0], dict):
        return as_frame(pd.DataFrame(X))
    frame = pd.DataFrame(X.reshape(len(X), -1) if isinstance(X, np.ndarray) else X, copy=False)
    frame = frame.set_axis([f"x{position}" for position in range(frame.shape[1])], axis=1)
    return frame.infer_objects() if (frame.dtypes == "object").any() else frame


def _side_by_side(frames: Mapping[Any, Any]) -> Any:
    """One table of several inputs. Beside a sparse one, only the others' numeric columns have a place."""
    if any(map(sparse.issparse, frames.values())):
        numeric = (part if sparse.issparse(part) else part.select_dtypes("number") for part in frames.values())
        return sparse.hstack([sparse.csr_array(part) for part in numeric], format="csr")
    named = (
        frame.set_axis([str(name)], axis=1) if frame.shape[1] == 1 else frame.add_prefix(f"{name}.")
        for name, frame in frames.items()
    )
    return pd.concat(named, axis=1)


def with_columns(X: Any, replacements: dict[int, Array]) -> Any:
    """A copy of a dense table in which the columns at those positions hold other values."""
    if isinstance(X, pd.DataFrame):
        X = X.copy()
        for position, values in replacements.items():
            like = X.dtypes.iloc[position] if values.dtype.kind != "f" else None
            X.isetitem(position, pd.Series(values, index=X.index, dtype=like))
        return X
    if (view := _foreign(X)) is not None:
        backend = nw.get_native_namespace(view)
        new = [nw.new_series(view.columns[at], values, backend=backend) for at, values in replacements.items()]
        return view.with_columns(*new).to_native()
    array = np.array(X)
    array = array.astype(float) if array.dtype.kind in "iub" else array
    for position, values in replacements.items():
        array[:, position] = values
    return array


def is_table(X: Any) -> bool:
    """Whether `X` is dense, with rows and columns."""
    return not sparse.issparse(X) and not _is_tensor(X) and len(getattr(X, "shape", ())) == 2


def column(frame: pd.DataFrame, name: object) -> pd.Series:
    """The column of that name or position, or a message that suggests one."""
    if sparse.issparse(frame):
        raise InputError("A sparse matrix has no named columns. Pass the column's values.")
    if str(name) in frame.columns:
        return frame[str(name)]
    if isinstance(name, int) and 0 <= name < frame.shape[1]:
        return frame.iloc[:, name]
    raise InputError(f"Column {name!r} is not in X. {suggestion(name, frame.columns)}")


def category_order(values: Any) -> list[Any] | None:
    """The categories of a column whose order someone chose, as opposed to their sorting by default."""
    if isinstance(values, pd.DataFrame):
        values = values.iloc[:, 0]
    if isinstance(dtype := getattr(values, "dtype", None), pd.CategoricalDtype):
        return dtype.categories.tolist() if dtype.ordered or not dtype.categories.is_monotonic_increasing else None
    view = _foreign(values)
    return list(view.dtype.categories) if isinstance(view, nw.Series) and isinstance(view.dtype, nw.Enum) else None


def is_more_than_array(values: Any) -> bool:
    """Whether it is a column or table of pandas, polars or Arrow, or a tensor: more than an array of its values."""
    return isinstance(values, pd.Series | pd.DataFrame) or _is_tensor(values) or _foreign(values) is not None


def as_array(values: Any) -> Array:
    """One value or row of values per row, as NumPy holds it, with pandas' missing values kept."""
    if sparse.issparse(values):
        return np.asarray(values.toarray())
    if (view := _foreign(values)) is not None:
        return np.asarray(view.to_numpy())
    if _is_tensor(values):
        return np.asarray(values.detach().cpu())
    if isinstance(values, list | tuple) and any(isinstance(value, str) for value in values):
        # NumPy would turn a NaN among labels into the label 'nan'.
        return np.array(values, dtype=object)
    return np.asarray(values)
