"""The real tables that ship with the package. bundled/CREDITS.md gives their licences."""

import gzip
from dataclasses import dataclass
from importlib.resources import as_file, files
from importlib.resources.abc import Traversable

import pandas as pd

from biasvar.errors import InputError, suggestion
from biasvar.io import read_table


@dataclass(frozen=True)
class _Bundled:
    target: str
    credit: str


SOURCES = {
    "spam": _Bundled("type", "Spambase: Hopkins, Reeber, Forman and Suermondt (1999), UCI, CC BY 4.0"),
    "houses": _Bundled("Sale_Price", "Ames housing: De Cock (2011), from R's modeldata, MIT"),
    "penguins": _Bundled("species", "Palmer penguins: Gorman, Williams and Fraser (2014), CC0"),
}


def table(name: str) -> pd.DataFrame:
    """A bundled table, with its target among the columns.

    Parameters
    ----------
    name : {"houses", "penguins", "spam"}

    Returns
    -------
    pandas.DataFrame
        Its `attrs` have the name of the `target`, and the `credit`.

    Examples
    --------
    >>> import biasvar as bv
    >>> bv.datasets.table("houses").attrs["target"]
    'Sale_Price'
    """
    with as_file(_file(name)) as path:
        frame = read_table(path)
    frame.attrs = vars(SOURCES[name]).copy()
    return frame


def load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """The features and the target of a bundled table.

    Parameters
    ----------
    name : {"houses", "penguins", "spam"}
        The prices of 2,930 houses, the species of 344 penguins, or whether each of 4,601 emails is spam.

    Returns
    -------
    X : pandas.DataFrame
    y : pandas.Series

    Examples
    --------
    >>> import biasvar as bv
    >>> X, y = bv.datasets.load("penguins")
    >>> len(X), y.name
    (344, 'species')
    """
    frame = table(name)
    return frame, frame.pop(SOURCES[name].target)


def csv_content(name: str) -> bytes:
    """A bundled table as a CSV file holds it."""
    return gzip.decompress(_file(name).read_bytes())


def _file(name: str) -> Traversable:
    if name not in SOURCES:
        raise InputError(f"There is no bundled table named {name!r}. {suggestion(name, SOURCES)}")
    return files("biasvar.datasets") / "bundled" / f"{name}.csv.gz"
